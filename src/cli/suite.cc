#include "cli/suite.h"

#include <algorithm>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/output.h"
#include "results/timeline.h"

namespace kstage::cli {
namespace {

using enum TestCase::Verdict;

void ShowVerdict(std::string_view verdict, const TestCase& test, std::string_view note) {
  Print(fmt::format("{:<4}  {} ({})\n", verdict, Printable(test.name), note));
}

std::string DescribeCause(const FaultHunt::Cause& cause, const std::string& scenario,
                          uint64_t seed) {
  if (cause.faults.empty()) return "  It also fails without any fault.\n";
  std::string text;
  if (cause.tried > 0) {
    text = fmt::format("  With only {}, it failed in {} of {} more runs:\n",
                       cause.faults.size() == 1 ? "this fault" : "these faults", cause.failed,
                       cause.tried);
    for (const gateway::Fault& fault : cause.faults)
      text += fmt::format("    {}\n", fault.ToString());
  }
  const Result<std::string> file = SavePlan({scenario, seed, cause.faults});
  if (!file) return text + fmt::format("  The plan was not saved: {}\n", file.error().message);
  return text + fmt::format("  To play {} again: --fault-plan {}\n",
                            cause.faults.size() == 1 ? "it" : "them", *file);
}

}  // namespace

bool AimsAtPrograms(const Arguments& arguments) {
  return arguments["crashPoints"].boolean() || arguments.all().has("faultPlan") ||
         arguments.all().has("faultRate") || arguments.all().has("only");
}

bool Suite::injects() const { return arguments_["faults"].boolean() || AimsAtPrograms(arguments_); }

uint64_t Suite::runs() const { return std::max<int64_t>(arguments_["repeat"].integer(), 1); }

bool Suite::Add(const Document& document) {
  const auto start = std::chrono::steady_clock::now();
  TestCase& test =
      cases_.emplace_back(std::string(document.name()), std::string(document.file_name()));
  const std::optional<Scenario> scenario = Read(document, test);
  if (scenario) test.message = WhySkipped(*scenario);
  if (!scenario) {
    ShowVerdict("FAIL", test, "it is not valid");
  } else if (!test.message.empty()) {
    test.verdict = kSkipped;
    ShowVerdict("skip", test, test.message);
  } else if (injects() && scenario->has_commands()) {
    Hunt(*scenario, test);
  } else {
    Tell(*scenario, Repeat(*scenario), test);
  }
  test.time = std::chrono::steady_clock::now() - start;
  return test.verdict == kFailed;
}

ExitCode Suite::Conclude() const {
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

std::optional<Scenario> Suite::Read(const Document& document, TestCase& test) {
  Diagnostics diagnostics;
  std::optional<Scenario> scenario =
      ReadScenario(document, diagnostics, setting_.shared, setting_.served);
  if (scenario && WhySkipped(*scenario).empty()) scenario->FindCommands(diagnostics);
  for (const Diagnostic& diagnostic : Readable(diagnostics)) {
    PrintOnce(diagnostic);
    if (diagnostic.severity != Diagnostic::Severity::kError) continue;
    if (std::exchange(test.verdict, kInvalid) != kInvalid) test.message = diagnostic.Summary();
    test.details += diagnostic.Render();
  }
  if (test.verdict == kInvalid) scenario.reset();
  return scenario;
}

std::string Suite::WhySkipped(const Scenario& scenario) const {
  const bool real = setting_.real != nullptr;
  std::string why = WhyNotAt(real ? Venue::kReal : Venue::kEmbedded, scenario.document);
  if (!why.empty() || !injects()) return why;
  if (scenario.document.value()["spec"]["faults"] == false) return "faults: false";
  // The engine gets faults only on virtual time.
  const bool needs_programs = real || scenario.has_commands() || AimsAtPrograms(arguments_);
  return needs_programs && scenario.programs.empty() ? "no program to give faults to" : "";
}

// Scenarios share files.
void Suite::PrintOnce(const Diagnostic& diagnostic) {
  if (printed_.insert(diagnostic.Render()).second) PrintDiagnostics({diagnostic});
}

Outcome Suite::RunOnce(const Scenario& scenario, uint64_t seed, const gateway::Orders& orders) {
  Outcome outcome;
  if (setting_.real != nullptr) {
    outcome = setting_.real->Run(scenario, seed, orders);
  } else if (scenario.has_commands()) {
    outcome = RunServed(scenario, seed, orders, setting_.record);
  } else {
    // The engine warns of each fault that it meets.
    const bool quiet = injects() && !arguments_.all().has("v");
    if (quiet) SetLogLevel(LogLevel::kError);
    outcome = RunEmbedded(
        scenario, {seed, injects() ? std::optional(DrawFaults(seed, scenario.kinds)) : std::nullopt,
                   setting_.record});
    if (quiet) SetLogLevel(LogLevel::kInfo);
  }
  if (seed == static_cast<uint64_t>(arguments_["seed"].integer())) {
    for (const Diagnostic& warning : outcome.warnings) PrintOnce(warning);
  }
  const auto decisive = std::ranges::find_if(outcome.gaps, &Gap::decisive);
  if (arguments_["strict"].boolean() && outcome.passed() && decisive != outcome.gaps.end()) {
    const Diagnostic failure{.location = scenario.document.Locate(),
                             .message = "--strict: " + decisive->line};
    outcome.failure = failure.Summary();
    outcome.report = failure.Render();
  }
  const std::string prefix = Printable(scenario.name()) + ": ";
  for (const Gap& gap : outcome.gaps) {
    if (printed_.insert(prefix + gap.what).second) LogGaps({gap}, prefix);
  }
  return outcome;
}

FaultHunt::Finding Suite::Repeat(const Scenario& scenario) {
  const uint64_t first = arguments_["seed"].integer();
  FaultHunt::Finding finding;
  int relaxed = 0;
  for (uint64_t seed = first; seed - first < runs() && finding.outcome.passed(); ++seed) {
    finding = {RunOnce(scenario, seed), seed};
    finding.outcome.relaxed = relaxed = std::max(relaxed, finding.outcome.relaxed);
  }
  finding.summary =
      runs() > 1 ? fmt::format("{} seeds", runs()) : TimeOf(scenario, finding.outcome);
  return finding;
}

void Suite::Hunt(const Scenario& scenario, TestCase& test) {
  const FaultHunt hunt(
      [&](uint64_t seed, const gateway::Orders& orders) { return RunOnce(scenario, seed, orders); },
      setting_.interrupted);
  const gateway::Odds& odds = setting_.odds;
  if (setting_.plan) return Tell(scenario, hunt.ByPlan(*setting_.plan, runs()), test);
  const FaultHunt::Finding finding =
      arguments_["crashPoints"].boolean()
          ? hunt.AtCrashPoints(odds.seed, odds.only)
          : hunt.ByChance(
                odds.seed, runs(),
                arguments_.all().has("faultRate") ? std::optional(odds.rate) : std::nullopt,
                odds.only);
  Tell(scenario, finding, test);
  if (finding.outcome.passed() || finding.outcome.faults.empty() || setting_.interrupted()) return;
  FaultHunt::Cause cause{finding.outcome.faults};
  // More runs would remove what is to be kept.
  if (setting_.real == nullptr || !arguments_["keep"].boolean()) {
    Print("  Looking for the faults that matter.\n");
    cause = hunt.CutDown(finding);
  }
  const std::string text = DescribeCause(cause, test.name, finding.seed);
  test.details += text;
  Print(text);
}

void Suite::Tell(const Scenario& scenario, const FaultHunt::Finding& finding,
                 TestCase& test) const {
  const Outcome& outcome = finding.outcome;
  if (outcome.passed()) {
    return ShowVerdict(
        "ok", test,
        finding.summary +
            (outcome.relaxed > 0 ? fmt::format(", checks relaxed: {}", outcome.relaxed) : ""));
  }
  test.verdict = kFailed;
  test.message = outcome.failure;
  test.details = outcome.report;
  if (!AimsAtPrograms(arguments_)) {
    test.details += fmt::format("  To run it again: --run {} --seed {}{}\n", Printable(test.name),
                                finding.seed, injects() ? " --faults" : "");
  }
  ShowVerdict("FAIL", test, fmt::format("{}, seed {}", TimeOf(scenario, outcome), finding.seed));
  Print(test.details);
}

std::string Suite::TimeOf(const Scenario& scenario, const Outcome& outcome) const {
  return FormatElapsed(outcome.elapsed) +
         (setting_.real != nullptr || scenario.has_commands() ? "" : " virtual");
}

}  // namespace kstage::cli
