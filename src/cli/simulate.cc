#include <utility>

#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "cli/simulated_run.h"
#include "results/timeline.h"
#include "scenario/simulation.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::cli {
namespace {

// Tells the timeline, and the run.
struct Audience final : stage::Observer {
  Audience(Timeline timeline, SimulatedRun& run) : timeline(std::move(timeline)), run(run) {}

  void OnFiring(const stage::Firing& firing) override {
    timeline.OnFiring(firing);
    run.OnFiring(firing);
  }
  void OnProblem(const stage::Problem& problem) override { timeline.OnProblem(problem); }

  Timeline timeline;
  SimulatedRun& run;
};

std::string FinalObjects(const EmbeddedCluster& cluster, std::string_view format) {
  const Value list = Value::Object(
      {{"apiVersion", "v1"}, {"kind", "List"}, {"items", Value::Array(cluster.Objects())}});
  return format == "json" ? ToPrettyJson(list) + "\n" : ToYaml(list);
}

ExitCode Simulate(const Arguments& given) {
  LogWithoutTimes();
  OutliveOutput();
  auto order = ReadSimulationOrder(given);
  if (!order) return order.error();
  const Arguments arguments = order->arguments;
  Diagnostics diagnostics;
  const auto [simulation, configuration] = PrepareSimulation(arguments, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  const auto run = SimulatedRun::Begin(*simulation, *std::move(order));
  if (!run) return PrintError(run.error().message);

  const Duration length = arguments.duration("for", 10min);
  Audience audience({simulation->executor(), length, arguments["all"].boolean()}, **run);
  const Timeline& timeline = audience.timeline;
  simulation->Start(configuration, &audience);
  simulation->executor().RunFor(length);
  const std::string gist = (*run)->End();

  const std::string format = arguments.text("output");
  const ExitCode printed =
      Print(format.empty() || format == "timeline" ? timeline.Render(configuration.stages) + gist
                                                   : FinalObjects(simulation->cluster(), format));
  if ((*run)->Conclude(timeline.Summary(configuration.stages)) != kSuccess) return kFailure;
  return timeline.failed() ? kFailure : printed;
}

}  // namespace

Command SimulateCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"-f,--filename", "filename", kList, "PATH",
       "The cluster's objects, and any Stages and rules"},
      {"--for", "for", kDuration, "DURATION", "How much virtual time to run (default 10m)"},
      {"-o,--output",
       "output",
       kText,
       "FORMAT",
       "timeline (the default), or the final objects as json or yaml",
       false,
       {"timeline", "json", "yaml"}},
      {"--report", "report", kText, "FILE",
       "Also write the outcome and the timeline as one HTML page"},
      RecordFlag(),
      {"--replay", "replay", kText, "RUN", "Play the workloads of this recording again"},
      {"--all", "all", kSwitch, "", "List every firing, however long the timeline gets"},
  };
  flags.append_range(ReplayFlags());
  flags.append_range(SimulationFlags());
  flags.append_range(EngineFlags());
  return {.name = "simulate",
          .summary = "Run Stages on an embedded cluster, on virtual time",
          .example = "kstage simulate -f cluster.yaml -c stages.yaml --pack fast --for 1h",
          .flags = std::move(flags),
          .run = Simulate};
}

}  // namespace kstage::cli
