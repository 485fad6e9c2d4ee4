#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

namespace kstage {
namespace {

constexpr size_t kLargestFile = size_t{2} << 30;

// Fails with the value of errno.
std::expected<std::string, int> ReadAll(int fd) {
  std::string text;
  if (struct stat status{}; fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    if (std::cmp_greater(status.st_size, kLargestFile)) return std::unexpected(EFBIG);
    text.reserve(status.st_size);
  }
  std::array<char, 65536> buffer;
  while (const ssize_t count = read(fd, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return std::unexpected(errno);
    const size_t size = text.size() + count;
    if (size > kLargestFile) return std::unexpected(EFBIG);
    text.append(buffer.data(), count);
  }
  return text;
}

// Closes the file. On failure, errno tells why.
bool WriteAll(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(fd, text.data(), text.size());
    if (count < 0 && errno != EINTR) break;
    if (count > 0) text.remove_prefix(count);
  }
  const int cause = errno;
  if (close(fd) != 0) return false;
  errno = cause;
  return text.empty();
}

}  // namespace

Result<std::string> ReadFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return Fail("cannot read {}: {}", path, std::strerror(errno));
  std::expected<std::string, int> text = ReadAll(fd);
  close(fd);
  if (text) return *std::move(text);
  if (text.error() != EFBIG) return Fail("cannot read {}: {}", path, std::strerror(text.error()));
  return Fail("cannot read {}: it is larger than {} GiB; split it", path, kLargestFile >> 30);
}

Result<> WriteFile(const std::string& path, std::string_view text, int mode) {
  const auto failure = [&] { return Fail("cannot write {}: {}", path, std::strerror(errno)); };
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    const int fd = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    return fd >= 0 && WriteAll(fd, text) ? Result<>() : failure();
  }
  std::error_code ignored;
  const std::string target = exists ? std::filesystem::canonical(path, ignored).string() : path;
  const std::string draft = fmt::format("{}.{}.tmp", target, getpid());
  const int fd = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : mode);
  if (fd < 0) return failure();
  if (exists) fchmod(fd, old.st_mode & 0777);
  if (WriteAll(fd, text) && rename(draft.c_str(), target.c_str()) == 0) return {};
  const Result<> result = failure();
  unlink(draft.c_str());
  return result;
}

}  // namespace kstage
