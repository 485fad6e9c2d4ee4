#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "local_cluster/local_cluster.h"
#include "value/document.h"

// What the commands of local clusters share.
namespace kstage::cli {

// One run of such a command.
struct ClusterCall {
  const Arguments& arguments;
  // The one of --name.
  ClusterFolder folder;
  bool dry_run = false;

  // Those of KWOK's default file and of -c. What is wrong with them has been printed.
  Result<std::vector<Document>> Documents() const;
};

// Adds --name, --dry-run, -c and -v to the command, and makes it run `body`. An error without a
// message stands for diagnostics that have been printed.
Command OnCluster(Command command, std::function<Result<>(const ClusterCall&)> body);

// Prints them, and fails without a message if one is an error.
Result<> Report(const Diagnostics& diagnostics);
// To standard output.
Result<> Show(std::string_view text);

// Each is in the file of its name, or of its subject.
Command CreateClusterCommand();
std::vector<Command> ClusterLifeCommands();
std::vector<Command> GetCommands();
Command ScaleCommand();
std::vector<Command> SnapshotCommands();
Command LogsCommand();
Command ExportLogsCommand();
Command ConfigViewCommand();
std::vector<Command> ClusterToolCommands();

}  // namespace kstage::cli
