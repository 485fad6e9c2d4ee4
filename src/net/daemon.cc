#include "net/daemon.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <csignal>
#include <thread>
#include <vector>

#include "base/file.h"

namespace kstage {
namespace {

// The C library that we build against is older than these calls. Their numbers are the same on
// every architecture.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;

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

}  // namespace

Result<> Daemon::Start(ProcessOptions process, const std::string& log) const {
  const UniqueFd output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!output) return Fail("cannot write {}: {}", log, SystemMessage());
  process.output = process.errors = output.get();
  process.own_session = true;
  return ChildProcess::StartDetached(process, [&](pid_t child) -> Result<> {
    const std::optional<std::string> birth = BirthOf(child);
    if (!birth) return Fail("cannot keep track of {}: /proc does not show it", process.command[0]);
    KSTAGE_TRY(WriteFile(birth_file(), *birth, 0600));
    return WriteFile(pid_file_, fmt::format("{}\n", child), 0600);
  });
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
