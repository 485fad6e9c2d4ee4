#include "local_cluster/envtest.h"

#include <algorithm>
#include <filesystem>

#include "base/environment.h"
#include "cli/cluster_commands.h"
#include "cli/engine_flags.h"
#include "cli/fault_flags.h"
#include "cli/output.h"
#include "local_cluster/serving.h"
#include "value/json.h"

namespace kstage::cli {
namespace {

// It carries the flags of `kstage envtest`, as JSON, to the server that a test suite starts.
constexpr const char* kEnvtestVariable = "KSTAGE_ENVTEST";
constexpr std::string_view kCollector = "garbage-collector";

ExitCode Ending(const Result<>& result) {
  if (result) return kSuccess;
  return result.error().message.empty() ? kFailure : PrintError(result.error().message);
}

// A suite runs in a folder of its own.
Result<Value> WithAbsolutePaths(const Arguments& arguments) {
  Value paths;
  for (const std::string& path : arguments.list("config")) {
    if (path == "-")
      return Fail("-c must name a file or a folder, as each test suite reads it again");
    paths = paths.Appended(std::filesystem::absolute(path).string());
  }
  return paths.is_null() ? arguments.all() : arguments.all().With("config", paths);
}

// Nothing unless some flag asks for faults.
Result<std::optional<gateway::Odds>> EnvtestOdds(const Arguments& arguments) {
  const auto given = [&](const Flag& flag) { return arguments.all().has(flag.key); };
  if (std::ranges::none_of(FaultFlags(), given)) return std::nullopt;
  KSTAGE_ASSIGN(gateway::Odds odds, ReadOdds(arguments));
  if (odds.kinds.contains(gateway::FaultKind::kCrash))
    return Fail(
        "--faults: under envtest there is no program to crash; use \"kstage test\" or \"kstage "
        "faults\"");
  // envtest itself needs these to start, and does not try again.
  odds.spared.insert({"customresourcedefinitions", "namespaces", "mutatingwebhookconfigurations",
                      "validatingwebhookconfigurations"});
  return odds;
}

Result<> PrintVariables(const Arguments& arguments) {
  KSTAGE_ASSIGN(const Value flags, WithAbsolutePaths(arguments));
  // Now is when the user sees mistakes: envtest hides what its programs print.
  Diagnostics diagnostics;
  ReadClusterInput(arguments, diagnostics);
  KSTAGE_TRY(Report(diagnostics));
  KSTAGE_ASSIGN(const std::filesystem::path folder, LinkForEnvtest());
  std::string text;
  for (const auto& [name, value] :
       {std::pair<std::string_view, std::string>("TEST_ASSET_ETCD", folder / kEtcd),
        {"TEST_ASSET_KUBE_APISERVER", folder / kApiServer},
        {"KUBEBUILDER_ASSETS", folder},
        {kEnvtestVariable, flags.empty() ? "{}" : ToJson(flags)}}) {
    text += fmt::format("export {}={}\n", name, ShellWords({&value, 1}));
  }
  return Show(text);
}

ExitCode Envtest(const Arguments& arguments) {
  for (const std::string& name : arguments.list("enable")) {
    if (name == kCollector || name == kScheduler || name == kControllerManager) continue;
    PrintError(fmt::format("--enable: \"{}\" is not {}, {} or {}", name, kCollector, kScheduler,
                           kControllerManager));
    return kBadUsage;
  }
  if (const auto odds = EnvtestOdds(arguments); !odds) {
    PrintError(odds.error().message);
    return kBadUsage;
  }
  return Ending(PrintVariables(arguments));
}

Result<> PlayApiServer(std::span<const std::string> flags) {
  KSTAGE_ASSIGN(const apiserver::Settings settings, SettingsFromFlags(flags));
  const std::string variable = EnvironmentVariable(kEnvtestVariable);
  const Result<Value> given = ParseJson(variable.empty() ? "{}" : variable);
  if (!given) return Fail("{} is not as `kstage envtest` prints it", kEnvtestVariable);
  const Arguments arguments(*given);
  const auto enabled = [&](std::string_view name) {
    return std::ranges::contains(arguments["enable"].items(), Value(name));
  };
  ServeOrder order{
      .scheduler = enabled(kScheduler) ? Filled::kByStandIns : Filled::kByNobody,
      .controller_manager = enabled(kControllerManager) ? Filled::kByStandIns : Filled::kByNobody,
      .cleans_up = enabled(kCollector)};
  ScratchOrder scratch{.nodes = static_cast<int>(arguments["nodes"].integer()), .report = Report};
  const auto asks_for_engine = [&](const Flag& flag) {
    return flag.key != "v" && given->has(flag.key);
  };
  if (given->has("nodes") || std::ranges::any_of(StageFlags(), asks_for_engine)) {
    Diagnostics diagnostics;
    auto [objects, configuration] = ReadClusterInput(arguments, diagnostics);
    KSTAGE_TRY(Report(diagnostics));
    DefaultToLeases(configuration);
    order.engine = std::move(configuration);
    scratch.objects = std::move(objects);
  }
  KSTAGE_ASSIGN(const auto odds, EnvtestOdds(arguments));
  return ServeAsApiServer(settings, std::move(order), std::move(scratch), odds);
}

}  // namespace

std::optional<ExitCode> PlayForEnvtest(std::string_view called_as,
                                       std::span<const std::string> flags) {
  const std::string name = std::filesystem::path(called_as).filename();
  if (name != kEtcd && name != kApiServer) return std::nullopt;
  if (std::ranges::contains(flags, "--help"))
    return Print(
        fmt::format("This is kstage in the place of {}; see \"kstage envtest --help\".\n", name));
  return Ending(name == kEtcd ? PlayEtcd(flags) : PlayApiServer(flags));
}

Command EnvtestCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"--nodes", "nodes", kCount, "N", "Add this many nodes, and a kubelet for them"},
      {"--enable", "enable", kList, "NAME",
       "Add garbage-collector, or the stand-ins for kube-scheduler or kube-controller-manager"},
  };
  flags.append_range(StageFlags());
  flags.append_range(FaultFlags());
  return {
      .name = "envtest",
      .summary = "Print the variables that make controller-runtime's envtest run on kstage",
      .example =
          "eval \"$(kstage envtest)\" && go test ./...\n"
          "eval \"$(kstage envtest --nodes 3 --enable kube-scheduler,kube-controller-manager)\"",
      .flags = std::move(flags),
      .run = Envtest};
}

}  // namespace kstage::cli
