#include "local_cluster/daemon.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <vector>

#include "base/file.h"

namespace kstage {
namespace {

// The C library that we build against is older than these calls. Their numbers are the same on
// every architecture.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;
constexpr long kCloseRange = 436;

// What tells a living process from every other that has had, or will have, its pid.
std::optional<std::string> BirthOf(pid_t pid) {
  // Places among the fields after the program's name: see proc_pid_stat(5).
  constexpr size_t kState = 0;
  constexpr size_t kThreads = 17;
  constexpr size_t kStartTime = 19;
  const std::string stat = ReadFile(fmt::format("/proc/{}/stat", pid)).value_or("");
  const std::vector<std::string> fields =
      absl::StrSplit(std::string_view(stat).substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
  if (fields.size() <= kStartTime) return std::nullopt;
  // A zombie's other threads may still hold its ports and files.
  if ((fields[kState] == "Z" || fields[kState] == "X") && fields[kThreads].size() == 1 &&
      fields[kThreads] <= "1") {
    return std::nullopt;
  }
  return fmt::format("{} {} {}", pid, fields[kStartTime],
                     ReadFile("/proc/sys/kernel/random/boot_id").value_or(""));
}

// Runs in the child of a fork. Nothing of the caller's stays open: a script may be waiting for the
// end of a pipe that it gave us.
[[noreturn]] void Become(const ProcessOptions& process, int log) {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  const int kept = fcntl(log, F_DUPFD, 3);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(kept, STDOUT_FILENO);
  dup2(kept, STDERR_FILENO);
  if (syscall(kCloseRange, 3, ~0U, 0) != 0) {
    for (int fd = 3; fd < 1024; ++fd) close(fd);
  }
  for (const auto& [name, value] : process.environment)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  std::vector<char*> argv;
  argv.reserve(process.command.size() + 1);
  for (const std::string& word : process.command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  if (chdir(process.folder.c_str()) == 0) execv(argv[0], argv.data());
  const std::string message = fmt::format("Error: cannot run {}: {}\n", argv[0], SystemMessage());
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(127);
}

}  // namespace

Result<> Daemon::Start(const ProcessOptions& process, const std::string& log) const {
  const UniqueFd output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!output) return Fail("cannot write {}: {}", log, SystemMessage());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return Fail("cannot make a pipe: {}", SystemMessage());
  const UniqueFd cue(ends[0]);
  const UniqueFd prompter(ends[1]);
  const pid_t child = fork();
  if (child < 0) return Fail("cannot run {}: {}", process.command.at(0), SystemMessage());
  char go = 0;
  if (child == 0) {
    close(prompter.get());
    if (setsid() < 0 || TEMP_FAILURE_RETRY(read(cue.get(), &go, 1)) != 1) _exit(127);
    Become(process, output.get());
  }
  const std::optional<std::string> birth = BirthOf(child);
  if (!birth) return Fail("cannot keep track of {}: /proc does not show it", process.command.at(0));
  KSTAGE_TRY(WriteFile(birth_file(), *birth, 0600));
  KSTAGE_TRY(WriteFile(pid_file_, fmt::format("{}\n", child), 0600));
  if (write(prompter.get(), &go, 1) != 1) return Fail("cannot run {}", process.command.at(0));
  return {};
}

std::optional<pid_t> Daemon::pid() const {
  const std::string birth = ReadFile(birth_file()).value_or("");
  pid_t pid = 0;
  if (!absl::SimpleAtoi(birth.substr(0, birth.find(' ')), &pid) || pid <= 0) return std::nullopt;
  return BirthOf(pid) == birth ? std::optional(pid) : std::nullopt;
}

bool Daemon::crashed() const { return access(birth_file().c_str(), F_OK) == 0 && !pid(); }

void Daemon::Signal(int signal) const {
  const std::optional<pid_t> before = pid();
  if (!before) return;
  // The handle stays with the process, so once that is checked, no other can be hit.
  const UniqueFd handle(static_cast<int>(syscall(kPidfdOpen, *before, 0)));
  if (pid() != before) return;
  if (!handle || syscall(kPidfdSendSignal, handle.get(), signal, nullptr, 0) != 0) {
    if (pid() == before) kill(*before, signal);
  }
}

bool Daemon::EndsWithin(Duration time) const {
  const auto deadline = std::chrono::steady_clock::now() + time;
  while (pid() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(5ms);
  return !pid();
}

Result<> Daemon::Stop(Duration grace) const {
  if (grace > 0s) Signal(SIGTERM);
  if (!EndsWithin(grace)) Signal(SIGKILL);
  if (!EndsWithin(30s)) return Fail("the process of {} does not end", pid_file_.string());
  unlink(pid_file_.c_str());
  unlink(birth_file().c_str());
  return {};
}

}  // namespace kstage
