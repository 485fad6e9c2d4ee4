#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connection.h"
#include "cli/engine_flags.h"
#include "cli/fault_flags.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "cli/suite.h"
#include "engine/document_loader.h"
#include "results/watch_feed.h"
#include "scenario/runner.h"
#include "scenario/scenario_files.h"

namespace kstage::cli {
namespace {

bool NamesRealCluster(const Arguments& arguments) {
  return arguments.all().has("kubeconfig") || arguments.all().has("context") ||
         arguments.all().has("master");
}

Result<gateway::Odds> CheckTestFlags(const Arguments& arguments) {
  KSTAGE_TRY(RefuseEmptyConnectionFlags(arguments));
  if (arguments["repeat"] == 0) return Fail("--repeat must be at least 1");
  const bool faults = arguments["faults"].boolean();
  const bool crash_points = arguments["crashPoints"].boolean();
  const bool plan = arguments.all().has("faultPlan");
  if ((faults && crash_points) || ((faults || crash_points) && plan))
    return Fail("give only one of --faults, --crash-points and --fault-plan");
  if (plan && arguments.text("faultPlan").empty()) return Fail("--fault-plan is empty");
  if (plan && arguments.all().has("seed"))
    return Fail("--seed cannot go with --fault-plan, which has its own");
  if (crash_points && arguments.all().has("repeat"))
    return Fail("--repeat cannot go with --crash-points");
  if (arguments.all().has("faultRate") && !faults) return Fail("--fault-rate needs --faults");
  if (arguments.all().has("only") && !faults && !crash_points)
    return Fail("--only needs --faults or --crash-points");
  return ReadOdds(Arguments(arguments.all().Without("faults")));
}

std::vector<Document> ChosenScenarios(const Arguments& arguments, Diagnostics& diagnostics) {
  std::vector<Document> documents = FindScenarios(arguments.list("paths"), diagnostics);
  if (documents.empty() && !HasErrors(diagnostics)) {
    diagnostics.push_back({.message = "no Scenario was found"});
  }
  const std::vector<std::string> wanted = arguments.list("run");
  if (wanted.empty() || documents.empty()) return documents;
  std::vector<std::string_view> names;
  std::ranges::transform(documents, std::back_inserter(names), &Document::name);
  for (const std::string& name : wanted) {
    if (std::ranges::contains(names, name)) continue;
    diagnostics.push_back({.message = fmt::format("no Scenario is named \"{}\"", name),
                           .hint = DidYouMean(name, names)});
  }
  std::erase_if(documents,
                [&](auto& found) { return !std::ranges::contains(wanted, found.name()); });
  return documents;
}

// A plan is for one Scenario, so the others are left out.
std::optional<gateway::PlanFile> ReadPlan(const std::string& path, std::vector<Document>& scenarios,
                                          Diagnostics& diagnostics) {
  const std::vector<Document> documents = LoadDocuments({&path, 1}, diagnostics);
  if (HasErrors(diagnostics)) return std::nullopt;
  if (documents.size() != 1) {
    diagnostics.push_back({.location = {path}, .message = "this must hold exactly one FaultPlan"});
    return std::nullopt;
  }
  std::optional<gateway::PlanFile> plan = gateway::PlanFile::Read(documents[0], diagnostics);
  if (!plan) return plan;
  const Cursor root(documents[0], diagnostics);
  std::erase_if(scenarios,
                [&](const Document& scenario) { return scenario.name() != plan->scenario; });
  if (scenarios.empty()) root["metadata"]["name"].Error("none of the Scenarios has this name,");
  for (const Document& scenario : scenarios) {
    const auto programs = scenario.value()["spec"]["programs"].items();
    for (const Cursor& fault : root["spec"]["faults"].items()) {
      if (std::ranges::any_of(programs, [&](const Value& program) {
            return program["name"] == fault["program"].value();
          }))
        continue;
      fault["program"].Error("the Scenario has no such program,");
    }
  }
  return plan;
}

ExitCode TestOnRealCluster(const Arguments& arguments, const std::vector<Document>& scenarios,
                           Suite::Setting setting) {
  EventLoop loop;
  bool interrupted = false;
  for (const int signal : {SIGTERM, SIGINT}) {
    loop.OnSignal(signal, [&interrupted, signal] {
      if (std::exchange(interrupted, true)) std::_Exit(128 + signal);
    });
  }
  const auto cluster = Connect(loop, arguments, [&] { return interrupted; });
  if (!cluster) return PrintError(cluster.error().message);
  RealRunner runner(loop, **cluster, [&] { return interrupted; });
  Result<std::vector<KindRef>> served = runner.ServedKinds();
  if (!served) return PrintError(served.error().message);
  Result<ClientConfig> config = ClientConfigOf(arguments);
  if (!config) return PrintError(config.error().message);
  runner.AdmitPrograms(loop, *std::move(config));
  std::optional<results::WatchFeed> feed;
  if (setting.record) {
    feed.emplace(loop, **cluster, std::span<const KindRef>(), setting.record);
    if (const Result<> begun = feed->Begin([&] { return interrupted; }); !begun)
      return PrintError(begun.error().message);
  }
  setting.real = &runner;
  setting.served = *std::move(served);
  setting.interrupted = [&] { return interrupted; };
  Suite suite(arguments, std::move(setting));
  const bool keep = arguments["keep"].boolean();
  for (const Document& scenario : scenarios) {
    const bool failed = suite.Add(scenario);
    if (interrupted || (failed && keep)) break;
  }
  if (feed) feed->Settle();
  feed.reset();
  const Result<> cleaned = keep ? Result<>() : runner.Finish();
  const ExitCode code = suite.Conclude();
  if (!cleaned) return PrintError(cleaned.error().message);
  return interrupted ? PrintError("interrupted") : code;
}

ExitCode TestAll(const Arguments& arguments, const std::vector<Document>& scenarios,
                 Suite::Setting setting) {
  if (NamesRealCluster(arguments))
    return TestOnRealCluster(arguments, scenarios, std::move(setting));
  Suite suite(arguments, std::move(setting));
  for (const Document& scenario : scenarios) suite.Add(scenario);
  return suite.Conclude();
}

ExitCode Test(const Arguments& arguments) {
  const Result<gateway::Odds> odds = CheckTestFlags(arguments);
  if (!odds) {
    PrintError(odds.error().message);
    return kBadUsage;
  }
  LogWithoutTimes();
  OutliveOutput();
  Diagnostics diagnostics;
  ApplyLogLevel(arguments.text("v"), diagnostics);
  std::vector<Document> scenarios = ChosenScenarios(arguments, diagnostics);
  const auto has_programs = [](const Document& scenario) {
    return !scenario.value()["spec"]["programs"].empty();
  };
  if (arguments["faults"].boolean() && NamesRealCluster(arguments) &&
      std::ranges::none_of(scenarios, has_programs)) {
    PrintError(
        "--faults needs the embedded cluster, so it cannot go with --kubeconfig unless a Scenario "
        "has programs");
    return kBadUsage;
  }
  Suite::Setting setting{
      .shared = {.documents = LoadDocuments(arguments.list("config"), diagnostics),
                 .packs = arguments.list("pack"),
                 .controllers = arguments.list("controller")},
      .odds = *odds};
  if (arguments.all().has("faultPlan"))
    setting.plan = ReadPlan(arguments.text("faultPlan"), scenarios, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  const auto recording = RecordingOf(arguments);
  if (!recording) return PrintError(recording.error().message);
  if (*recording) setting.record = (*recording)->SinkOfUsualKinds();
  const ExitCode code = TestAll(arguments, scenarios, std::move(setting));
  const Result<> recorded = *recording ? (*recording)->Finish() : Result<>();
  return recorded ? code : PrintError(recorded.error().message);
}

}  // namespace

Command TestCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"PATH", "paths", kList, "", "Scenario files, or folders to search", true},
      {"--run", "run", kList, "NAME", "Run only the Scenarios of this name"},
      {"--seed", "seed", kCount, "N", "The seed of the first run (default 0)"},
      {"--repeat", "repeat", kCount, "N", "Run each Scenario with this many seeds (default 1)"},
      {"--faults", "faults", kSwitch, "",
       "Let the requests of the programs, or else the engine, lag and fail; and crash them"},
      {"--crash-points", "crashPoints", kSwitch, "",
       "Run once for each write of a program, and kill the program just after it"},
      {"--fault-plan", "faultPlan", kText, "FILE",
       "Play the faults that an earlier failure has saved"},
      {"--strict", "strict", kSwitch, "",
       "Fail a Scenario that uses anything that is not simulated"},
      {"--junit", "junit", kText, "FILE", "Also write the results as JUnit XML"},
      RecordFlag(),
      {"--keep", "keep", kSwitch, "",
       "On a real cluster, stop at the first failure and leave the last Scenario's objects"},
  };
  flags.append_range(FaultSteeringFlags("0.05 to 0.4, by seed"));
  flags.append_range(ConnectionFlags());
  flags.append_range(StageFlags());
  return {.name = "test",
          .summary = "Run Scenarios on virtual time, or with --kubeconfig on a real cluster",
          .example = "kstage test scenarios/ --faults --repeat 20",
          .flags = std::move(flags),
          .run = Test};
}

}  // namespace kstage::cli
