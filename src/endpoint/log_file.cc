#include "endpoint/log_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

namespace kstage::endpoint {
namespace {

constexpr off_t kPiece = off_t{256} << 10;

// A rule names it for a container that says nothing. Other devices may never end.
bool IsNullDevice(const struct stat& file) {
  struct stat null{};
  return S_ISCHR(file.st_mode) && stat("/dev/null", &null) == 0 && file.st_rdev == null.st_rdev;
}

}  // namespace

Result<> LogFile::Open() {
  // Opening a named pipe would otherwise wait for its writer.
  UniqueFd fd(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (!fd || fstat(fd.get(), &status) != 0) {
    return Fail("cannot read {}: {}", path_, SystemMessage());
  }
  if (!S_ISREG(status.st_mode) && !IsNullDevice(status))
    return Fail("{} is not a regular file", path_);
  fd_ = std::move(fd);
  inode_ = status.st_ino;
  offset_ = 0;
  if (const std::optional<int64_t> lines = std::exchange(last_lines_, std::nullopt)) {
    KSTAGE_ASSIGN(offset_, StartOfLast(*lines, status.st_size));
  }
  return {};
}

Result<std::string> LogFile::ReadAt(off_t offset, off_t size) const {
  std::string bytes(size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(pread(fd_.get(), bytes.data(), size, offset));
  if (count < 0) return Fail("cannot read {}: {}", path_, SystemMessage());
  bytes.resize(count);
  return bytes;
}

// An unfinished last line does not count.
Result<off_t> LogFile::StartOfLast(int64_t lines, off_t size) const {
  for (off_t end = size; end > 0; end -= kPiece) {
    const off_t begin = std::max<off_t>(end - kPiece, 0);
    KSTAGE_ASSIGN(const std::string bytes, ReadAt(begin, end - begin));
    for (off_t at = std::ssize(bytes); at > 0; --at) {
      if (bytes[at - 1] == '\n' && lines-- == 0) return begin + at;
    }
  }
  return 0;
}

Result<std::string> LogFile::ReadSome() {
  if (!fd_) KSTAGE_TRY(Open());
  KSTAGE_ASSIGN(std::string bytes, ReadAt(offset_, kPiece));
  offset_ += std::ssize(bytes);
  struct stat status{};
  if (bytes.empty() && stat(path_.c_str(), &status) == 0 &&
      (status.st_ino != inode_ || status.st_size < offset_)) {
    KSTAGE_TRY(Open());
  }
  return bytes;
}

std::string HostPath(std::string_view path) {
  const char* home = std::getenv("HOME");
  if (home == nullptr || (path != "~" && !path.starts_with("~/"))) return std::string(path);
  return std::string(home).append(path.substr(1));
}

}  // namespace kstage::endpoint
