#include "net/child_process.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/environment.h"

namespace kstage {
namespace {

// The C library that we build against is older than this call. Its number is the same everywhere.
constexpr long kCloseRange = 436;
constexpr unsigned kCloseRangeOnExec = 4;

Result<std::string> PathOfProgram(const std::string& name) {
  if (name.contains('/')) return std::filesystem::absolute(name);
  if (auto found = FindProgram(name, EnvironmentVariable("PATH"))) return *std::move(found);
  return Fail("cannot run {}: it is not on PATH", name);
}

std::vector<std::string> ChildEnvironment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; options.inherits_environment && *entry != nullptr; ++entry) {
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

// The functions from here on run between fork and exec, where another thread may hold the
// allocator's lock. They fail by setting errno.

void ResetSignals() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

bool TakeStreams(const ProcessOptions& options) {
  std::array streams = {options.input, options.output, options.errors};
  // Moving them out of the way first lets any of ours become any of the child's.
  for (int& fd : streams) {
    fd = fcntl(fd >= 0 ? fd : open("/dev/null", O_RDWR | O_CLOEXEC), F_DUPFD_CLOEXEC, 3);
  }
  for (int target = 0; target < 3; ++target) {
    if (dup2(streams[target], target) < 0) return false;
  }
  return true;
}

bool LeadSession() {
  if (setsid() < 0) return false;
  ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  return true;
}

bool ChangeUser(const ProcessOptions& options) {
  const bool changes = options.user || options.group;
  if (changes && geteuid() == 0 && setgroups(0, nullptr) != 0) return false;
  return (!options.group || setgid(*options.group) == 0) &&
         (!options.user || setuid(*options.user) == 0);
}

// A script may be waiting for the end of a pipe that it gave us.
void CloseOthersOnExec() {
  if (syscall(kCloseRange, 3, ~0U, kCloseRangeOnExec) == 0) return;
  for (int fd = 3; fd < 1024; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

// Without a parent, it is detached.
bool PrepareChild(const ProcessOptions& options, std::optional<pid_t> parent) {
  ResetSignals();
  if (!TakeStreams(options) || (options.own_session && !LeadSession()) || !ChangeUser(options))
    return false;
  if (!parent) CloseOthersOnExec();
  // A change of user would have cleared this.
  if (parent && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != *parent)) return false;
  return options.folder.empty() || chdir(options.folder.c_str()) == 0;
}

}  // namespace

std::optional<std::string> FindProgram(const std::string& name, const std::string& folders) {
  for (const std::string_view folder : absl::StrSplit(folders, ':', absl::SkipEmpty())) {
    const std::filesystem::path file = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file, ignored))
      return std::filesystem::absolute(file);
  }
  return std::nullopt;
}

void CloseFilesFrom(int first) {
  if (syscall(kCloseRange, first, ~0U, 0) == 0) return;
  for (int fd = first; fd < 1024; ++fd) close(fd);
}

Result<std::pair<UniqueFd, UniqueFd>> SocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return Fail("cannot make a socket: {}", SystemMessage());
  return std::pair(UniqueFd(ends[0]), UniqueFd(ends[1]));
}

Error ReplaceProcess(const ProcessOptions& options) {
  const Result<std::string> program = PathOfProgram(options.command.at(0));
  if (!program) return program.error();
  const std::vector<std::string> environment = ChildEnvironment(options);
  execve(program->c_str(), Pointers(options.command).data(), Pointers(environment).data());
  return {fmt::format("cannot run {}: {}", *program, SystemMessage())};
}

Result<std::unique_ptr<ChildProcess>> ChildProcess::Fork(const std::function<void()>& work) {
  const pid_t pid = fork();
  if (pid < 0) return Fail("cannot start a process: {}", SystemMessage());
  if (pid > 0) return std::make_unique<ChildProcess>(pid);
  // An exception must not carry the copy back into its caller's work.
  [&]() noexcept { work(); }();
  _exit(0);
}

Result<std::unique_ptr<ChildProcess>> ChildProcess::Launch(
    const ProcessOptions& options, const std::function<Result<>(pid_t)>& record) {
  const std::string& name = options.command.at(0);
  KSTAGE_ASSIGN(const std::string program, PathOfProgram(name));
  const std::vector<std::string> environment = ChildEnvironment(options);
  const std::vector<char*> envp = Pointers(environment);
  std::vector<char*> argv = Pointers(options.command);
  if (!options.alias.empty()) argv[0] = const_cast<char*>(options.alias.c_str());

  // The child waits there for its cue, and reports a failure. A successful exec closes its end.
  KSTAGE_ASSIGN(auto ends, SocketPair());
  auto& [ours, theirs] = ends;
  const std::optional<pid_t> parent = record ? std::nullopt : std::optional(getpid());
  const auto become_program = [&] {
    close(ours.get());
    if (char cue = 0; record && TEMP_FAILURE_RETRY(read(theirs.get(), &cue, 1)) != 1) return;
    if (PrepareChild(options, parent)) execve(program.c_str(), argv.data(), envp.data());
    const int error = errno;
    send(theirs.get(), &error, sizeof error, MSG_NOSIGNAL);
  };
  KSTAGE_ASSIGN(std::unique_ptr<ChildProcess> child, Fork(become_program));
  theirs = UniqueFd();
  if (record) {
    KSTAGE_TRY(record(child->pid()));
    send(ours.get(), "", 1, MSG_NOSIGNAL);
  }
  if (int error = 0; TEMP_FAILURE_RETRY(read(ours.get(), &error, sizeof error)) > 0)
    return Fail("cannot run {}: {}", name, SystemMessage(error));
  return child;
}

Result<std::unique_ptr<ChildProcess>> ChildProcess::Start(const ProcessOptions& options) {
  return Launch(options, nullptr);
}

Result<> ChildProcess::StartDetached(const ProcessOptions& options,
                                     const std::function<Result<>(pid_t)>& record) {
  KSTAGE_ASSIGN(const std::unique_ptr<ChildProcess> child, Launch(options, record));
  child->exit_code_ = 0;  // So that it is left alone.
  return {};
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
