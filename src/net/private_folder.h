#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "net/janitor.h"

namespace kstage {

// A new folder under $TMPDIR that only its owner can enter. It is removed when this object is
// destroyed, or when this process ends in any way.
class PrivateFolder {
 public:
  // Runs just before that, in a copy of this process as it was when the folder was made.
  using LastLook = std::function<void(const std::filesystem::path&)>;

  static Result<PrivateFolder> Create(std::string_view prefix, const LastLook& last_look = {});

  const std::filesystem::path& path() const { return path_; }

 private:
  PrivateFolder() = default;

  std::filesystem::path path_;
  std::unique_ptr<Janitor> janitor_;
};

}  // namespace kstage
