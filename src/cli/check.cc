#include <algorithm>
#include <utility>

#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/document_loader.h"
#include "scenario/checker.h"
#include "scenario/json_schema.h"
#include "scenario/scenario.h"
#include "stage/compiler.h"
#include "value/json.h"

namespace kstage::cli {
namespace {

const KindRef kScenarioKind{"kstage.dev/v1alpha1", "Scenario"};

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

ExitCode CheckAndReport(const Arguments& arguments) {
  Diagnostics diagnostics;
  ConfigurationSources shared{.documents = LoadDocuments(arguments.list("config"), diagnostics),
                              .packs = arguments.list("pack"),
                              .controllers = arguments.list("controller")};
  ApplyLogLevel(arguments.text("v"), diagnostics);
  const auto [found, stages, scenarios] =
      CheckFiles(arguments.list("paths"), std::move(shared), std::move(diagnostics));
  PrintDiagnostics(found);
  const size_t errors =
      std::ranges::count(found, Diagnostic::Severity::kError, &Diagnostic::severity);
  const ExitCode printed = Print(
      fmt::format("{}, {}: {}, {}\n", Counted(stages, "Stage"), Counted(scenarios, "Scenario"),
                  Counted(errors, "error"), Counted(found.size() - errors, "warning")));
  return errors > 0 || (arguments["strict"].boolean() && !found.empty()) ? kFailure : printed;
}

ExitCode Check(const Arguments& arguments) {
  const bool has_input = !arguments["paths"].empty() || !arguments["config"].empty() ||
                         !arguments["pack"].empty() || !arguments["controller"].empty();
  const std::string kind = arguments.text("schema");
  if (has_input == !kind.empty()) {
    PrintError(has_input ? "--schema checks nothing; give it alone"
                         : "say what to check: a PATH, -c or --pack");
    return kBadUsage;
  }
  if (has_input) return CheckAndReport(arguments);
  return Print(ToPrettyJson(kind == "stage" ? JsonSchema(stage::StageForm(), stage::kStageKind)
                                            : JsonSchema(ScenarioForm(), kScenarioKind)) +
               "\n");
}

}  // namespace

Command CheckCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"PATH", "paths", kList, "", "Stages, rules, Scenarios and manifests"},
      {"--strict", "strict", kSwitch, "", "Fail on warnings too"},
      {.names = "--schema",
       .key = "schema",
       .placeholder = "KIND",
       .help = "Print the JSON Schema of stage or scenario, for editors",
       .choices = {"stage", "scenario"}},
  };
  flags.append_range(StageFlags());
  return {.name = "check",
          .summary = "Find errors and likely mistakes in Stages and Scenarios",
          .example = "kstage check stages.yaml --pack fast",
          .flags = std::move(flags),
          .run = Check};
}

}  // namespace kstage::cli
