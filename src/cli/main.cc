#include <mimalloc-new-delete.h>

#include <string>
#include <vector>

#include "cli/command.h"

int main(int argc, char** argv) {
  namespace cli = kstage::cli;
  const std::vector<cli::Command> commands{
      cli::SimulateCommand(),  cli::TestCommand(),       cli::ExplainCommand(),
      cli::CheckCommand(),     cli::RunCommand(),        cli::PacksCommand(),
      cli::ManifestsCommand(), cli::ProbeAgentCommand(),
  };
  return cli::Dispatch(commands, "run", std::vector<std::string>(argv + 1, argv + argc));
}
