#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/result.h"
#include "net/unique_fd.h"

namespace kstage::endpoint {

// A regular file that is read in pieces while it grows, is cut, or is replaced.
class LogFile {
 public:
  // With `last_lines`, reading starts that many lines before the end.
  LogFile(std::string path, std::optional<int64_t> last_lines)
      : path_(std::move(path)), last_lines_(last_lines) {}

  // Blocks. Empty at the end.
  Result<std::string> ReadSome();

 private:
  Result<> Open();
  Result<std::string> ReadAt(off_t offset, off_t size) const;
  Result<off_t> StartOfLast(int64_t lines, off_t size) const;

  std::string path_;
  std::optional<int64_t> last_lines_;
  UniqueFd fd_;
  ino_t inode_ = 0;
  off_t offset_ = 0;
};

// A rule's path, with a leading "~" as our home folder.
std::string HostPath(std::string_view path);

}  // namespace kstage::endpoint
