#include <tuple>
#include <utility>

#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "cli/simulated_run.h"
#include "gaps/survey.h"
#include "results/timeline.h"
#include "scenario/outages.h"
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

Result<std::vector<Outage>> ReadOutages(const Arguments& arguments, Duration length) {
  std::vector<Outage> outages;
  for (const auto& [kind, flag, key] :
       {std::tuple(Outage::Kind::kLoss, "--lose-nodes", "loseNodes"),
        std::tuple(Outage::Kind::kDrain, "--drain-nodes", "drainNodes")}) {
    for (const std::string& text : arguments.list(key)) {
      Result<Outage> outage = Outage::Parse(kind, text, length);
      if (!outage) return Fail("{}: {}", flag, outage.error().message);
      outages.push_back(*std::move(outage));
    }
  }
  return outages;
}

Coverage CoverageOf(const Arguments& arguments, const Configuration& configuration) {
  const bool stand_ins = !arguments["noStandIns"].boolean();
  Coverage coverage{.scheduler = stand_ins, .controller_manager = stand_ins};
  coverage.Add(configuration);
  return coverage;
}

ExitCode Simulate(const Arguments& given) {
  LogWithoutTimes();
  OutliveOutput();
  auto order = ReadSimulationOrder(given);
  if (!order) return order.error();
  const Arguments arguments = order->arguments;
  const Duration length = arguments.duration("for", 10min);
  const Result<std::vector<Outage>> planned = ReadOutages(arguments, length);
  if (!planned) {
    PrintError(planned.error().message);
    return kBadUsage;
  }
  Diagnostics diagnostics;
  // It is left for the end of the process, as freeing a large cluster object by object takes time.
  static const auto& prepared = *new PreparedSimulation(PrepareSimulation(arguments, diagnostics));
  const auto& [simulation, configuration] = prepared;
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  const auto run = SimulatedRun::Begin(*simulation, *std::move(order));
  if (!run) return PrintError(run.error().message);

  const GapSurvey survey(simulation->cluster(), CoverageOf(arguments, configuration));
  const Outages outages(simulation->executor(), simulation->cluster(), *planned);
  Audience audience({simulation->executor(), length, arguments["all"].boolean()}, **run);
  const Timeline& timeline = audience.timeline;
  simulation->Start(configuration, &audience);
  simulation->executor().RunFor(length);
  const std::string gist = (*run)->End();

  const std::string format = arguments.text("output");
  const ExitCode printed =
      Print(format.empty() || format == "timeline" ? timeline.Render(configuration.stages) + gist
                                                   : FinalObjects(simulation->cluster(), format));
  const bool has_gaps = LogGaps(survey.Gaps());
  const bool as_planned = PrintDiagnostics(outages.Conclude());
  if ((*run)->Conclude(timeline.Summary(configuration.stages)) != kSuccess) return kFailure;
  if (has_gaps && arguments["strict"].boolean())
    return PrintError("--strict: not all of the input is simulated");
  return timeline.failed() || !as_planned ? kFailure : printed;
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
      {"--lose-nodes", "loseNodes", kRepeated, "SELECTOR@TIME",
       "At that time, let the kubelets of the nodes with these labels die"},
      {"--drain-nodes", "drainNodes", kRepeated, "SELECTOR@TIME",
       "At that time, drain those nodes as far as disruption budgets allow"},
      {"--strict", "strict", kSwitch, "", "Fail if the input uses anything that is not simulated"},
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
