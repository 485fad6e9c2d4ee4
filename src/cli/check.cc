#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>
#include <utility>

#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/document_loader.h"
#include "scenario/json_schema.h"
#include "scenario/manifest_check.h"
#include "scenario/scenario.h"
#include "scenario/scenario_files.h"
#include "stage/compiler.h"
#include "stage/lint.h"
#include "value/json.h"

namespace kstage::cli {
namespace {

const KindRef kScenarioKind{"kstage.dev/v1alpha1", "Scenario"};

// A folder stands for what it does elsewhere, and for the Scenarios at any depth, as in "test".
std::vector<Document> Load(const std::string& path, Diagnostics& diagnostics) {
  const std::span paths(&path, 1);
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
    return LoadDocuments(paths, diagnostics);
  }
  Diagnostics found;
  std::vector<Document> documents = LoadDocuments(paths, found);
  std::erase_if(documents, IsScenario);
  documents.append_range(FindScenarios(paths, diagnostics));
  // That it has no file of its own is then no fault.
  std::erase_if(found, [&](const Diagnostic& diagnostic) {
    return diagnostic.location.file == path && !documents.empty();
  });
  diagnostics.append_range(found);
  return documents;
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// By place, and once each, although several Scenarios may load a file, and by different paths.
Diagnostics InOrder(const Diagnostics& diagnostics) {
  std::map<std::tuple<bool, std::string, int, int, std::string>, const Diagnostic*> distinct;
  for (const Diagnostic& diagnostic : diagnostics) {
    const Location& at = diagnostic.location;
    std::error_code ignored;
    distinct.try_emplace({at.file.empty(), std::filesystem::weakly_canonical(at.file, ignored),
                          at.line, at.column, diagnostic.message},
                         &diagnostic);
  }
  Diagnostics ordered;
  for (const auto& [place, diagnostic] : distinct) ordered.push_back(*diagnostic);
  return ordered;
}

class Checker {
 public:
  explicit Checker(const Arguments& arguments)
      : shared_{.documents = LoadDocuments(arguments.list("config"), diagnostics_),
                .packs = arguments.list("pack"),
                .controllers = arguments.list("controller")} {
    ApplyLogLevel(arguments.text("v"), diagnostics_);
    std::vector<Document> documents;
    for (const std::string& path : arguments.list("paths")) {
      documents.append_range(Load(path, diagnostics_));
    }
    std::ranges::copy_if(shared_.documents, std::back_inserter(documents), IsScenario);
    std::erase_if(shared_.documents, IsScenario);
    std::vector<Document> rules = shared_.documents;
    for (const Document& document : documents) {
      if (IsScenario(document)) {
        CheckScenario(document);
      } else if (IsConfiguration(document)) {
        rules.push_back(document);
      } else {
        CheckManifest(document);
      }
    }
    if (rules.empty() && scenarios_ == 0 && !names_built_ins() && !HasErrors(diagnostics_)) {
      diagnostics_.push_back({.message = "there is no Stage, rule or Scenario in these files"});
    }
    CheckRules(std::move(rules));
  }

  ExitCode Report(bool strict) const {
    const Diagnostics found = InOrder(diagnostics_);
    PrintDiagnostics(found);
    const size_t errors =
        std::ranges::count(found, Diagnostic::Severity::kError, &Diagnostic::severity);
    const ExitCode printed = Print(fmt::format(
        "{}, {}: {}, {}\n", Counted(stages_.size(), "Stage"), Counted(scenarios_, "Scenario"),
        Counted(errors, "error"), Counted(found.size() - errors, "warning")));
    return errors > 0 || (strict && !found.empty()) ? kFailure : printed;
  }

 private:
  bool names_built_ins() const { return !shared_.packs.empty() || !shared_.controllers.empty(); }

  void Lint(const Configuration& configuration) {
    stage::Lint(configuration.stages, diagnostics_);
    for (const stage::StagePtr& stage : configuration.stages) {
      stages_.insert(stage->document.value());
    }
  }

  void CheckScenario(const Document& document) {
    ++scenarios_;
    if (const auto scenario = ReadScenario(document, diagnostics_, shared_)) {
      Lint(scenario->configuration);
    }
  }

  void CheckManifest(const Document& document) {
    const Cursor root(document, diagnostics_);
    if (document.kind() != stage::kStageKind.kind) {
      // A large dump tends to repeat one mistake, and placing each takes a pass over its file.
      constexpr size_t kMostReports = 100;
      if (diagnostics_.size() < kMostReports) WarnOfMisspellings(root, schema::Catalog::Builtin());
      return;
    }
    root["apiVersion"].Warn("this is not a Stage of kstage, so it is not checked,",
                            fmt::format("did you mean {}?", stage::kStageKind.api_version));
  }

  // A Stage that a Scenario loads has been judged in the company that it has there.
  void CheckRules(std::vector<Document> rules) {
    std::erase_if(rules, [&](const Document& rule) { return stages_.contains(rule.value()); });
    if (rules.empty() && !names_built_ins()) return;
    for (const Document& rule : rules) {
      if (rule.kind() == stage::kStageKind.kind) stages_.insert(rule.value());
    }
    ConfigurationSources sources = shared_;
    sources.documents = std::move(rules);
    sources.without_cluster = true;
    Lint(Configure(sources, diagnostics_));
  }

  Diagnostics diagnostics_;
  ConfigurationSources shared_;
  // The documents of those that have been checked.
  absl::flat_hash_set<Value> stages_;
  size_t scenarios_ = 0;
};

ExitCode Check(const Arguments& arguments) {
  const bool has_input = !arguments["paths"].empty() || !arguments["config"].empty() ||
                         !arguments["pack"].empty() || !arguments["controller"].empty();
  const std::string kind = arguments.text("schema");
  if (has_input == !kind.empty()) {
    PrintError(has_input ? "--schema checks nothing; give it alone"
                         : "say what to check: a PATH, -c or --pack");
    return kBadUsage;
  }
  if (has_input) return Checker(arguments).Report(arguments["strict"].boolean());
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
