#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <set>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connection.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/document_loader.h"
#include "results/timeline.h"
#include "scenario/junit.h"
#include "scenario/runner.h"
#include "scenario/scenario_files.h"

namespace kstage::cli {
namespace {

using enum TestCase::Verdict;

bool NamesRealCluster(const Arguments& arguments) {
  return arguments.all().has("kubeconfig") || arguments.all().has("context") ||
         arguments.all().has("master");
}

std::string MisuseOf(const Arguments& arguments) {
  // An unset shell variable must not stand for the user's current cluster.
  for (const std::string_view flag : {"kubeconfig", "context", "master"}) {
    if (arguments[flag].is_string() && arguments.text(flag).empty())
      return fmt::format("--{} is empty", flag);
  }
  if (arguments["repeat"] == 0) return "--repeat must be at least 1";
  if (arguments["faults"].boolean() && NamesRealCluster(arguments)) {
    return "--faults needs the embedded cluster, so it cannot go with --kubeconfig";
  }
  return "";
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

// Runs Scenarios one by one, and prints how each went.
class Suite {
 public:
  // Without a runner, they run on the embedded cluster.
  Suite(const Arguments& arguments, ConfigurationSources shared, RealRunner* real = nullptr,
        std::vector<KindRef> served = {})
      : arguments_(arguments),
        shared_(std::move(shared)),
        real_(real),
        served_(std::move(served)),
        venue_(real != nullptr                 ? Venue::kReal
               : arguments["faults"].boolean() ? Venue::kUnderFaults
                                               : Venue::kEmbedded) {}

  // Returns whether it ran and failed.
  bool Add(const Document& document) {
    const auto start = std::chrono::steady_clock::now();
    TestCase& test =
        cases_.emplace_back(std::string(document.name()), std::string(document.file_name()));
    const std::optional<Scenario> scenario = Read(document, test);
    if (scenario) test.message = WhyNotAt(venue_, document);
    if (!scenario) {
      Show("FAIL", test, "it is not valid");
    } else if (!test.message.empty()) {
      test.verdict = kSkipped;
      Show("skip", test, test.message);
    } else {
      Repeat(*scenario, test);
    }
    test.time = std::chrono::steady_clock::now() - start;
    return test.verdict == kFailed;
  }

  ExitCode Conclude() const {
    const auto count = [&](auto verdict) {
      return std::ranges::count(cases_, verdict, &TestCase::verdict);
    };
    const auto failed = count(kFailed) + count(kInvalid);
    ExitCode code =
        Print(fmt::format("{} passed, {} failed{}\n", count(kPassed), failed,
                          count(kSkipped) > 0 ? fmt::format(", {} skipped", count(kSkipped)) : ""));
    if (arguments_["junit"].is_string()) {
      const Result<> written = WriteFile(arguments_.text("junit"), JunitXml(cases_));
      if (!written) code = PrintError(written.error().message);
    }
    if (failed > 0) return kFailure;
    return count(kPassed) > 0 ? code : PrintError("every Scenario was skipped");
  }

 private:
  std::optional<Scenario> Read(const Document& document, TestCase& test) {
    Diagnostics diagnostics;
    std::optional<Scenario> scenario = ReadScenario(document, diagnostics, shared_, served_);
    for (const Diagnostic& diagnostic : Readable(diagnostics)) {
      PrintOnce(diagnostic);
      if (diagnostic.severity != Diagnostic::Severity::kError) continue;
      if (std::exchange(test.verdict, kInvalid) != kInvalid) test.message = diagnostic.Summary();
      test.details += diagnostic.Render();
    }
    return scenario;
  }

  // Scenarios share files.
  void PrintOnce(const Diagnostic& diagnostic) {
    if (printed_.insert(diagnostic.Render()).second) PrintDiagnostics({diagnostic});
  }

  Outcome RunOnce(const Scenario& scenario, uint64_t seed) {
    if (real_ != nullptr) return real_->Run(scenario, seed);
    if (venue_ == Venue::kEmbedded) return RunEmbedded(scenario, {.seed = seed});
    return RunEmbedded(scenario, {.seed = seed, .faults = DrawFaults(seed, scenario.kinds)});
  }

  void Repeat(const Scenario& scenario, TestCase& test) {
    const uint64_t first = arguments_["seed"].integer();
    const uint64_t runs = std::max<int64_t>(arguments_["repeat"].integer(), 1);
    Outcome outcome;
    int relaxed = 0;
    uint64_t seed = first;
    for (;; ++seed) {
      outcome = RunOnce(scenario, seed);
      if (seed == first) {
        for (const Diagnostic& warning : outcome.warnings) PrintOnce(warning);
      }
      relaxed = std::max(relaxed, outcome.relaxed);
      if (!outcome.passed() || seed + 1 == first + runs) break;
    }
    const std::string elapsed =
        FormatElapsed(outcome.elapsed) + (real_ != nullptr ? "" : " virtual");
    if (outcome.passed()) {
      return Show("ok", test,
                  fmt::format("{}{}", runs > 1 ? fmt::format("{} seeds", runs) : elapsed,
                              relaxed > 0 ? fmt::format(", checks relaxed: {}", relaxed) : ""));
    }
    test.verdict = kFailed;
    test.message = outcome.failure;
    test.details =
        fmt::format("{}  To run it again: --run {} --seed {}{}\n", outcome.report,
                    Printable(test.name), seed, venue_ == Venue::kUnderFaults ? " --faults" : "");
    Show("FAIL", test, fmt::format("{}, seed {}", elapsed, seed));
    Print(test.details);
  }

  static void Show(std::string_view verdict, const TestCase& test, std::string_view note) {
    Print(fmt::format("{:<4}  {} ({})\n", verdict, Printable(test.name), note));
  }

  const Arguments& arguments_;
  ConfigurationSources shared_;
  RealRunner* real_;
  std::vector<KindRef> served_;
  Venue venue_;
  std::vector<TestCase> cases_;
  std::set<std::string> printed_;
};

ExitCode TestOnRealCluster(const Arguments& arguments, const std::vector<Document>& scenarios,
                           ConfigurationSources shared) {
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
  Suite suite(arguments, std::move(shared), &runner, *std::move(served));
  const bool keep = arguments["keep"].boolean();
  for (const Document& scenario : scenarios) {
    const bool failed = suite.Add(scenario);
    if (interrupted || (failed && keep)) break;
  }
  const Result<> cleaned = keep ? Result<>() : runner.Finish();
  const ExitCode code = suite.Conclude();
  if (!cleaned) return PrintError(cleaned.error().message);
  return interrupted ? PrintError("interrupted") : code;
}

ExitCode Test(const Arguments& arguments) {
  if (const std::string misuse = MisuseOf(arguments); !misuse.empty()) {
    PrintError(misuse);
    return kBadUsage;
  }
  LogWithoutTimes();
  OutliveOutput();
  Diagnostics diagnostics;
  // The engine warns of each fault that it meets.
  if (arguments["faults"].boolean()) SetLogLevel(LogLevel::kError);
  ApplyLogLevel(arguments.text("v"), diagnostics);
  const std::vector<Document> scenarios = ChosenScenarios(arguments, diagnostics);
  ConfigurationSources shared{.documents = LoadDocuments(arguments.list("config"), diagnostics),
                              .packs = arguments.list("pack"),
                              .controllers = arguments.list("controller")};
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  if (NamesRealCluster(arguments))
    return TestOnRealCluster(arguments, scenarios, std::move(shared));
  Suite suite(arguments, std::move(shared));
  for (const Document& scenario : scenarios) suite.Add(scenario);
  return suite.Conclude();
}

}  // namespace

Command TestCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"PATH", "paths", kList, "", "Scenario files, or folders to search", true},
      {"--run", "run", kList, "NAME", "Run only the Scenarios of this name"},
      {"--seed", "seed", kCount, "N", "The seed of the first run (default 0)"},
      {"--repeat", "repeat", kCount, "N", "Run each Scenario with this many seeds (default 1)"},
      {"--faults", "faults", kSwitch, "", "Let the engine's requests lag and fail, and crash it"},
      {"--junit", "junit", kText, "FILE", "Also write the results as JUnit XML"},
      {"--keep", "keep", kSwitch, "",
       "On a real cluster, stop at the first failure and leave the last Scenario's objects"},
  };
  flags.append_range(ConnectionFlags());
  flags.append_range(StageFlags());
  return {.name = "test",
          .summary = "Run Scenarios on virtual time, or with --kubeconfig on a real cluster",
          .example = "kstage test scenarios/ --faults --repeat 20",
          .flags = std::move(flags),
          .run = Test};
}

}  // namespace kstage::cli
