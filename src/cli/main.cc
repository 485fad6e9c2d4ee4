#include <mimalloc-new-delete.h>
#include <sys/prctl.h>

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/run_commands.h"

int main(int argc, char** argv) {
  namespace cli = kstage::cli;
  // Huge pages speed up a large simulation or report, and only swell a small heap.
  const std::string_view command = argc < 2 ? "" : argv[1];
  if (command != "simulate" && command != "report") {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    mi_option_set(mi_option_minimal_purge_size, 64);  // KiB; the default is a huge page.
  }
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (const auto code = cli::PlayForEnvtest(argv[0], arguments)) return *code;
  std::vector<cli::Command> commands{
      cli::SimulateCommand(),  cli::ServeCommand(),      cli::EnvtestCommand(),
      cli::TestCommand(),      cli::FaultsCommand(),     cli::RecordCommand(),
      cli::ReportCommand(),    cli::ReplayCommand(),     cli::ExplainCommand(),
      cli::CheckCommand(),     cli::RunCommand(),        cli::PacksCommand(),
      cli::ManifestsCommand(), cli::ProbeAgentCommand(),
  };
  commands.append_range(cli::ClusterCommands());
  commands.push_back(cli::CompletionCommand(commands));
  return cli::Dispatch(commands, "run", arguments);
}
