#include "net/child_process.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace kstage {
namespace {

Result<std::string> FindProgram(const std::string& name) {
  if (name.contains('/')) return std::filesystem::absolute(name);
  const char* path = std::getenv("PATH");
  for (const std::string_view folder :
       absl::StrSplit(path != nullptr ? path : "", ':', absl::SkipEmpty())) {
    const std::filesystem::path file = std::filesystem::path(folder) / name;
    if (access(file.c_str(), X_OK) == 0 && !std::filesystem::is_directory(file)) {
      return std::filesystem::absolute(file);
    }
  }
  return Fail("cannot run {}: it is not on PATH", name);
}

std::vector<std::string> ChildEnvironment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!options.environment.contains(std::string(text.substr(0, text.find('='))))) {
      entries.emplace_back(text);
    }
  }
  for (const auto& [name, value] : options.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

// Runs between fork and exec, where another thread may hold the allocator's lock.
bool PrepareChild(const ProcessOptions& options, pid_t parent) {
  std::signal(SIGPIPE, SIG_DFL);
  std::array streams = {options.input, options.output, options.errors};
  // Moving them out of the way first lets any of ours become any of the child's.
  for (int& fd : streams) {
    fd = fcntl(fd >= 0 ? fd : open("/dev/null", O_RDWR | O_CLOEXEC), F_DUPFD_CLOEXEC, 3);
  }
  for (int target = 0; target < 3; ++target) {
    if (dup2(streams[target], target) < 0) return false;
  }
  if (options.prepare && !options.prepare()) return false;
  // A change of user would have cleared this.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return false;
  return options.folder.empty() || chdir(options.folder.c_str()) == 0;
}

}  // namespace

Result<std::unique_ptr<ChildProcess>> ChildProcess::Start(const ProcessOptions& options) {
  const std::string& name = options.command.at(0);
  KSTAGE_ASSIGN(const std::string program, FindProgram(name));
  const std::vector<std::string> environment = ChildEnvironment(options);
  const std::vector<char*> argv = Pointers(options.command);
  const std::vector<char*> envp = Pointers(environment);

  // The child reports a failure through this pipe, which a successful exec closes.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return Fail("cannot run {}: {}", name, SystemMessage());
  const UniqueFd reports(ends[0]);
  UniqueFd reporter(ends[1]);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return Fail("cannot run {}: {}", name, SystemMessage());
  if (pid == 0) {
    if (PrepareChild(options, parent)) execve(program.c_str(), argv.data(), envp.data());
    const int error = errno;
    std::ignore = write(reporter.get(), &error, sizeof error);
    _exit(127);
  }
  reporter = UniqueFd();
  auto child = std::make_unique<ChildProcess>(pid);
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(reports.get(), &error, sizeof error)) > 0) {
    return Fail("cannot run {}: {}", name, SystemMessage(error));
  }
  return child;
}

ChildProcess::~ChildProcess() {
  if (exit_code_) return;
  Signal(SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void ChildProcess::Signal(int signal) const {
  if (!exit_code_) kill(pid_, signal);
}

std::optional<int> ChildProcess::Wait(Duration timeout) {
  const auto start = std::chrono::steady_clock::now();
  for (Duration pause = 500us; !exit_code_; pause = std::min<Duration>(2 * pause, 10ms)) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      exit_code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (std::chrono::steady_clock::now() - start >= timeout) {
      break;
    } else {
      std::this_thread::sleep_for(pause);
    }
  }
  return exit_code_;
}

MemoryFile::MemoryFile(std::string_view contents) : fd_(memfd_create("kstage", MFD_CLOEXEC)) {
  if (!fd_ || pwrite(fd(), contents.data(), contents.size(), 0) != std::ssize(contents) ||
      fcntl(fd(), F_SETFL, O_APPEND) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
}

std::string MemoryFile::Contents() const {
  std::string contents;
  std::array<char, 16384> buffer;
  for (ssize_t size = 0;
       (size = pread(fd(), buffer.data(), buffer.size(), std::ssize(contents))) > 0;) {
    contents.append(buffer.data(), size);
  }
  return contents;
}

}  // namespace kstage
