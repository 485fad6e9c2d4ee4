#include <utility>

#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "scenario/simulation.h"
#include "scenario/timeline.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::cli {
namespace {

std::string FinalObjects(const EmbeddedCluster& cluster, std::string_view format) {
  const Value list = Value::Object(
      {{"apiVersion", "v1"}, {"kind", "List"}, {"items", Value::Array(cluster.Objects())}});
  return format == "json" ? ToPrettyJson(list) + "\n" : ToYaml(list);
}

ExitCode Simulate(const Arguments& arguments) {
  LogWithoutTimes();
  Diagnostics diagnostics;
  Manifests manifests = ReadManifests(arguments, diagnostics);
  Simulation simulation(
      arguments["seed"].integer(),
      ParseTime(arguments.text("start")).value_or(VirtualExecutor::kDefaultStart));
  if (!HasErrors(diagnostics)) simulation.Load(std::exchange(manifests.objects, {}), diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;

  const Duration length = arguments.duration("for", 10min);
  Timeline timeline(simulation.executor(), length, arguments["all"].boolean());
  simulation.Start(manifests.configuration, &timeline);
  simulation.executor().RunFor(length);

  const std::string format = arguments.text("output");
  const ExitCode printed =
      Print(format.empty() || format == "timeline" ? timeline.Render(manifests.configuration.stages)
                                                   : FinalObjects(simulation.cluster(), format));
  return timeline.failed() ? kFailure : printed;
}

}  // namespace

Command SimulateCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"-f,--filename", "filename", kList, "PATH",
       "The cluster's objects, and any Stages and rules", true},
      {"--for", "for", kDuration, "DURATION", "How much virtual time to run (default 10m)"},
      {"--start", "start", kTime, "TIME", "The time at the start (default 2025-01-01T00:00:00Z)"},
      {"--seed", "seed", kCount, "N", "The same seed gives the same output (default 0)"},
      {"-o,--output",
       "output",
       kText,
       "FORMAT",
       "timeline (the default), or the final objects as json or yaml",
       false,
       {"timeline", "json", "yaml"}},
      {"--all", "all", kSwitch, "", "List every firing, however long the timeline gets"},
  };
  flags.append_range(EngineFlags());
  return {.name = "simulate",
          .summary = "Run Stages on an embedded cluster, on virtual time",
          .example = "kstage simulate -f cluster.yaml -c stages.yaml --pack fast --for 1h",
          .flags = std::move(flags),
          .run = Simulate};
}

}  // namespace kstage::cli
