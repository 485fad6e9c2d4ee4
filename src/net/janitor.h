#pragma once

#include <functional>
#include <memory>

#include "base/result.h"
#include "net/child_process.h"
#include "net/unique_fd.h"

namespace kstage {

// A copy of this process that waits to clean up after it. Unless dismissed, it does so when this
// object is destroyed, which waits for it, or when this process ends in any way, even by SIGKILL.
class Janitor {
 public:
  enum class Files {
    // It keeps the locks that we held until it is done, but also our connections open.
    kShared,
    kOnlyOutput,
  };

  static Result<std::unique_ptr<Janitor>> Hire(const std::function<void()>& clean_up,
                                               Files files = Files::kShared);
  Janitor(std::unique_ptr<ChildProcess> copy, UniqueFd lifeline)
      : copy_(std::move(copy)), lifeline_(std::move(lifeline)) {}
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

  void Dismiss() const;

 private:
  std::unique_ptr<ChildProcess> copy_;
  UniqueFd lifeline_;
};

}  // namespace kstage
