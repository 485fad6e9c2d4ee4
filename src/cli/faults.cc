#include "cli/connection.h"
#include "cli/fault_flags.h"
#include "cli/output.h"
#include "gateway/command.h"

namespace kstage::cli {
namespace {

Result<int> RunBehindGateway(const Arguments& arguments, const gateway::Odds& odds) {
  EventLoop loop;
  KSTAGE_ASSIGN(const ClientConfig cluster, ClientConfigOf(arguments));
  KSTAGE_TRY(Connect(loop, arguments));
  return gateway::RunUnderFaults(loop, cluster, odds, arguments.list("rest"));
}

ExitCode InjectFaults(const Arguments& arguments) {
  Result<gateway::Odds> odds = ReadOdds(arguments);
  if (arguments["rest"].empty()) odds = Fail("a command must follow \"--\"");
  if (const Result<> named = RefuseEmptyConnectionFlags(arguments); !named)
    odds = std::unexpected(named.error());
  if (!odds) {
    PrintError(odds.error().message);
    return kBadUsage;
  }
  const Result<int> code = RunBehindGateway(arguments, *odds);
  return code ? static_cast<ExitCode>(*code) : PrintError(code.error().message);
}

}  // namespace

Command FaultsCommand() {
  std::vector<Flag> flags = FaultFlags();
  flags.append_range(ConnectionFlags());
  return {
      .name = "faults",
      .summary = "Run a program with seeded faults between it and its cluster",
      .example = "kstage faults --kubeconfig dev.yaml --seed 7 -- ./operator --leader-elect=false",
      .flags = std::move(flags),
      .run = InjectFaults,
      .runs_command = true};
}

}  // namespace kstage::cli
