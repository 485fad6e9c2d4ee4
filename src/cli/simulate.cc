#include <optional>
#include <utility>

#include "base/file.h"
#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "results/report.h"
#include "results/timeline.h"
#include "scenario/simulation.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::cli {
namespace {

// Tells the timeline, and the report if there is one.
struct Audience final : stage::Observer {
  explicit Audience(Timeline timeline) : timeline(std::move(timeline)) {}

  void OnFiring(const stage::Firing& firing) override {
    timeline.OnFiring(firing);
    if (report) report->OnFiring(firing);
  }
  void OnProblem(const stage::Problem& problem) override { timeline.OnProblem(problem); }

  Timeline timeline;
  std::optional<kstage::Report> report;
};

std::string FinalObjects(const EmbeddedCluster& cluster, std::string_view format) {
  const Value list = Value::Object(
      {{"apiVersion", "v1"}, {"kind", "List"}, {"items", Value::Array(cluster.Objects())}});
  return format == "json" ? ToPrettyJson(list) + "\n" : ToYaml(list);
}

ExitCode Simulate(const Arguments& arguments) {
  LogWithoutTimes();
  OutliveOutput();
  Diagnostics diagnostics;
  const auto [simulation, configuration] = PrepareSimulation(arguments, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;

  const Duration length = arguments.duration("for", 10min);
  Audience audience({simulation->executor(), length, arguments["all"].boolean()});
  auto& [timeline, report] = audience;
  if (arguments["report"].is_string())
    report.emplace(simulation->executor(), simulation->cluster());
  simulation->Start(configuration, &audience);
  simulation->executor().RunFor(length);

  const std::string format = arguments.text("output");
  const ExitCode printed =
      Print(format.empty() || format == "timeline" ? timeline.Render(configuration.stages)
                                                   : FinalObjects(simulation->cluster(), format));
  if (report) {
    const Result<> written =
        WriteFile(arguments.text("report"), report->Html(timeline.Summary(configuration.stages)));
    if (!written) return PrintError(written.error().message);
  }
  return timeline.failed() ? kFailure : printed;
}

}  // namespace

Command SimulateCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"-f,--filename", "filename", kList, "PATH",
       "The cluster's objects, and any Stages and rules", true},
      {"--for", "for", kDuration, "DURATION", "How much virtual time to run (default 10m)"},
      {"-o,--output",
       "output",
       kText,
       "FORMAT",
       "timeline (the default), or the final objects as json or yaml",
       false,
       {"timeline", "json", "yaml"}},
      {"--report", "report", kText, "FILE", "Also write the timeline as one HTML page"},
      {"--all", "all", kSwitch, "", "List every firing, however long the timeline gets"},
  };
  flags.append_range(SimulationFlags());
  flags.append_range(EngineFlags());
  return {.name = "simulate",
          .summary = "Run Stages on an embedded cluster, on virtual time",
          .example = "kstage simulate -f cluster.yaml -c stages.yaml --pack fast --for 1h",
          .flags = std::move(flags),
          .run = Simulate};
}

}  // namespace kstage::cli
