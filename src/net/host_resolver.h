#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <utility>

#include "base/result.h"
#include "base/time.h"

namespace kstage {

// The first address of a host. Blocks for as long as the system's resolver does.
Result<std::string> LookUpHost(const std::string& name);

// Looks names up on other threads, so that a slow resolver holds up its caller only briefly.
class HostResolver {
 public:
  using LookUp = std::function<Result<std::string>(const std::string&)>;

  explicit HostResolver(LookUp look_up = LookUpHost, Duration patience = 1s)
      : look_up_(std::move(look_up)), patience_(patience) {}

  // Waits for new names only, and for at most `patience` in any period of ten times that.
  // Without an answer it fails, and the lookup goes on for a later call. An answer, good or bad, is
  // kept for 30 seconds from when it is first given out.
  Result<std::string> Resolve(const std::string& name, Time now);

 private:
  struct Entry {
    std::shared_future<Result<std::string>> answer;
    Time expiry;
    bool given_out = false;
  };

  void Await(const Entry& entry);

  LookUp look_up_;
  Duration patience_;
  Duration waited_{};
  std::chrono::steady_clock::time_point period_end_;
  std::map<std::string, Entry> entries_;
};

}  // namespace kstage
