#include "cli/cluster_commands.h"

#include <algorithm>

#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/document_loader.h"
#include "net/loopback_gate.h"

namespace kstage::cli {
namespace {

// One of kwokctl's that we lack.
Command Refused(const std::string& name, const std::string& advice) {
  return OnCluster({.name = name, .passes_on = true}, [=](const ClusterCall&) -> Result<> {
    return Fail("kwokctl's \"{}\" is not supported: {}", name, advice);
  });
}

}  // namespace

Result<> Report(const Diagnostics& diagnostics) {
  return PrintDiagnostics(diagnostics) ? Result<>() : std::unexpected(Error());
}

Result<> Show(std::string_view text) {
  return Print(text) == kSuccess ? Result<>() : std::unexpected(Error());
}

Result<std::vector<Document>> ClusterCall::Documents() const {
  std::vector<std::string> paths = arguments.list("config");
  if (const auto file = DefaultConfigFile(); file && !std::ranges::contains(paths, *file))
    paths.insert(paths.begin(), *file);
  Diagnostics diagnostics;
  std::vector<Document> documents = LoadDocuments(paths, diagnostics);
  KSTAGE_TRY(Report(diagnostics));
  return documents;
}

Command OnCluster(Command command, std::function<Result<>(const ClusterCall&)> body) {
  using enum Flag::Type;
  command.flags.insert_range(
      command.flags.begin(),
      std::vector<Flag>{
          {"--name", "name", kText, "NAME", "The cluster (default kwok)"},
          {"--dry-run", "dryRun", kSwitch, "", "Change nothing, and print what would be done"},
          {"-c,--config", "config", kList, "PATH",
           "Stages, rules, KwokctlConfigurations and KwokctlResources"},
          {"-v,--v", "v", kText, "LEVEL", "DEBUG, INFO (the default), WARN or ERROR"}});
  command.run = [body = std::move(body)](const Arguments& arguments) {
    LogWithoutTimes();
    Diagnostics diagnostics;
    ApplyLogLevel(arguments.text("v"), diagnostics);
    if (!PrintDiagnostics(diagnostics)) return kBadUsage;
    const Result<> result =
        ClusterFolder::Named(arguments["name"].is_null() ? "kwok" : arguments.text("name"))
            .and_then([&](const ClusterFolder& folder) {
              return body({arguments, folder, arguments["dryRun"].boolean()});
            });
    if (result) return kSuccess;
    return result.error().message.empty() ? kFailure : PrintError(result.error().message);
  };
  return command;
}

std::vector<Command> ClusterCommands() {
  std::vector<Command> commands{CreateClusterCommand()};
  commands.append_range(ClusterLifeCommands());
  commands.append_range(GetCommands());
  commands.push_back(ScaleCommand());
  commands.append_range(SnapshotCommands());
  commands.push_back(LogsCommand());
  commands.push_back(ExportLogsCommand());
  commands.push_back(ConfigViewCommand());
  commands.append_range(ClusterToolCommands());
  commands.append_range(std::vector<Command>{
      Refused("config convert", "older forms of a Stage are read as they are"),
      Refused("config reset", "remove ~/.kwok/kwok.yaml yourself"),
      Refused("config tidy", "\"kstage config view\" prints the merged configuration"),
      Refused("get artifacts", "\"kstage create cluster --dry-run\" shows the programs"),
      Refused("kectl", "use \"kstage etcdctl\" or \"kstage snapshot\""),
      Refused("port-forward", "every component listens on loopback already"),
      {.name = std::string(kGate),
       .run = [](const Arguments&) { return PrintError(RunLoopbackGate().error().message); }}});
  return commands;
}

}  // namespace kstage::cli
