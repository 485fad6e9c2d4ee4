#include "gateway/command.h"

#include <csignal>
#include <utility>

#include "base/log.h"
#include "gateway/gateway.h"
#include "net/process_group.h"

namespace kstage::gateway {

Result<int> RunUnderFaults(EventLoop& loop, const ClientConfig& cluster, const Odds& odds,
                           const std::vector<std::string>& command) {
  std::unique_ptr<ProcessGroup> process;
  int64_t calls = 0;
  int64_t faults = 0;
  const auto on_fault = [&](const Fault& fault) {
    ++faults;
    LogFault(fault);
    if (InfoOf(fault.effect).kind == FaultKind::kCrash) process.reset();
  };
  KSTAGE_ASSIGN(const auto gateway,
                Gateway::Open(loop, cluster, odds,
                              {.on_call = [&](const Call&) { ++calls; }, .on_fault = on_fault}));
  KSTAGE_ASSIGN(const std::string kubeconfig, gateway->Admit(""));
  int ending = 0;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    loop.OnSignal(signal, [&, signal] {
      const bool again = std::exchange(ending, signal) != 0;
      if (process) process->Signal(again ? SIGKILL : signal);
    });
  }
  // It wakes the loop.
  loop.OnSignal(SIGCHLD, [] {});
  while (!process && ending == 0) {
    KSTAGE_ASSIGN(process, ProcessGroup::Start({.command = command,
                                                .environment = {{"KUBECONFIG", kubeconfig}},
                                                .input = STDIN_FILENO,
                                                .output = STDOUT_FILENO,
                                                .errors = STDERR_FILENO}));
    loop.RunUntil([&] { return !process || process->ExitCode(); }, Time::max());
  }
  const int code = process ? *process->ExitCode() : 128 + ending;
  // A conflict's label must not stay.
  loop.RunUntil([&] { return !gateway->injector().busy(); }, loop.Now() + 5s);
  if (calls == 0) {
    Log(LogLevel::kWarning, "no request came through the gateway: does {} read $KUBECONFIG?",
        command[0]);
    return code;
  }
  for (const std::string& rule : gateway->injector().dealer().Unused())
    Log(LogLevel::kWarning, "--only {} matched no request", rule);
  Log(LogLevel::kInfo, "requests: {}, faults: {}, seed: {}", calls, faults, odds.seed);
  return code;
}

}  // namespace kstage::gateway
