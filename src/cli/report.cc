#include <deque>
#include <filesystem>

#include "base/log.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "results/check.h"
#include "results/formats.h"
#include "results/outcome.h"
#include "results/page.h"

namespace kstage::cli {
namespace {

// A page with more would be slow to make and to open.
constexpr size_t kMostChangesInReport = 50'000;

struct ReadRun {
  results::Run run;
  results::Chronicle chronicle{kMostChangesInReport};
};

// By their files' names, if those differ.
std::vector<std::string> NamesOfRuns(std::vector<std::string> paths) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths) names.push_back(std::filesystem::path(path).filename());
  if (names.size() == 2 && names[0] == names[1]) return paths;
  return names;
}

Result<std::vector<results::Check>> ChecksOf(const Arguments& arguments) {
  if (arguments.all().has("groupBy") && arguments.text("groupBy").empty())
    return Fail("--group-by needs the name of a label");
  std::vector<results::Check> checks;
  for (const std::string& source : arguments.list("check")) {
    KSTAGE_ASSIGN(results::Check check,
                  results::Check::Compile(source, arguments.all().has("other")));
    checks.push_back(std::move(check));
  }
  return checks;
}

Result<ExitCode> ReportAsTold(const Arguments& arguments, std::span<const results::Check> checks) {
  KSTAGE_ASSIGN(const results::Prices prices, PricesOf(arguments));
  std::vector<std::string> paths{arguments.text("run")};
  if (arguments.all().has("other")) paths.push_back(arguments.text("other"));
  const std::vector<std::string> names = NamesOfRuns(paths);
  const std::string format = arguments.all().has("output") ? arguments.text("output") : "text";
  const bool as_page = format == "html";

  // They are left to the end of the process, as taking a large run apart takes a second.
  static auto& runs = *new std::deque<ReadRun>;
  std::vector<results::NamedOutcome> outcomes;
  std::vector<results::PageRun> pages;
  for (size_t i = 0; i < paths.size(); ++i) {
    ReadRun& read = runs.emplace_back();
    KSTAGE_TRY(results::ReadRecording(
        paths[i],
        [&](const results::Entry& entry) {
          read.run.Add(entry);
          if (as_page) read.chronicle.Add(entry);
        },
        results::Versions::kAny));
    const Value outcome = results::OutcomeOf(read.run, prices, arguments.text("groupBy"));
    for (const std::string& caveat : results::Caveats(outcome))
      Log(LogLevel::kWarning, "{}: {}", paths[i], caveat);
    outcomes.push_back({names[i], outcome});
    pages.push_back({names[i], read.run, read.chronicle, outcome});
  }

  ExitCode code = Print(as_page            ? results::AsPage(pages)
                        : format == "json" ? results::AsJson(outcomes)
                        : format == "csv"  ? results::AsCsv(outcomes)
                                           : results::AsText(outcomes));
  for (const results::Check& check : checks) {
    if (const Result<> held = check.Apply(outcomes); !held) code = PrintError(held.error().message);
  }
  return code;
}

ExitCode ReportRuns(const Arguments& arguments) {
  LogWithoutTimes();
  OutliveOutput();
  const Result<std::vector<results::Check>> checks = ChecksOf(arguments);
  if (!checks) {
    PrintError(checks.error().message);
    return kBadUsage;
  }
  const Result<ExitCode> code = ReportAsTold(arguments, *checks);
  return code ? *code : PrintError(code.error().message);
}

}  // namespace

Flag PricesFlag() {
  return {"--prices", "prices", Flag::Type::kText, "FILE",
          "Hourly prices of nodes: a YAML map from instance types to numbers"};
}

Result<results::Prices> PricesOf(const Arguments& arguments) {
  if (!arguments.all().has("prices")) return results::Prices();
  return results::Prices::Read(arguments.text("prices"));
}

Command ReportCommand() {
  using enum Flag::Type;
  return {.name = "report",
          .summary = "Say how a recorded run went, or compare two",
          .example =
              "kstage report a.run --check 'run.pods.wait.p99 < 30'\n"
              "kstage report a.run b.run -o html >report.html",
          .flags = {{"RUN", "run", kText, "", "A recording", true},
                    {"OTHER", "other", kText, "", "Another, to compare with it"},
                    {"-o,--output",
                     "output",
                     kText,
                     "FORMAT",
                     "text (the default), json, csv or html",
                     false,
                     {"text", "json", "csv", "html"}},
                    {"--group-by", "groupBy", kText, "LABEL",
                     "Also give the figures for each value of this label of pods or nodes"},
                    {"--check", "check", kRepeated, "CEL",
                     "Exit with 1 unless this is true of `run` and `other`, the outcomes in JSON"},
                    PricesFlag()},
          .run = ReportRuns};
}

}  // namespace kstage::cli
