#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace kstage {

Result<std::string> ReadFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return Fail("cannot read {}: {}", path, std::strerror(errno));
  std::string text;
  if (struct stat status{}; fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    text.reserve(status.st_size);
  }
  std::array<char, 65536> buffer;
  ssize_t count = 0;
  while ((count = read(fd, buffer.data(), buffer.size())) != 0) {
    if (count > 0) text.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  const int cause = errno;
  close(fd);
  if (count < 0) return Fail("cannot read {}: {}", path, std::strerror(cause));
  return text;
}

}  // namespace kstage
