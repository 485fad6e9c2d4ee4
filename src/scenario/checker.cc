#include "scenario/checker.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "engine/document_loader.h"
#include "scenario/manifest_check.h"
#include "scenario/scenario.h"
#include "scenario/scenario_files.h"
#include "stage/compiler.h"
#include "stage/lint.h"

namespace kstage {
namespace {

// A folder stands for what it does elsewhere, and for the Scenarios at any depth, as in "test".
std::vector<Document> LoadForCheck(const std::string& path, Diagnostics& diagnostics) {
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
  Checker(std::span<const std::string> paths, ConfigurationSources shared, Diagnostics diagnostics)
      : diagnostics_(std::move(diagnostics)), shared_(std::move(shared)) {
    std::vector<Document> documents;
    for (const std::string& path : paths) {
      documents.append_range(LoadForCheck(path, diagnostics_));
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

  CheckReport Report() const { return {InOrder(diagnostics_), stages_.size(), scenarios_}; }

 private:
  bool names_built_ins() const { return !shared_.packs.empty() || !shared_.controllers.empty(); }

  void Lint(const Configuration& configuration) {
    std::set<std::string> built_in;
    for (const auto& [pack, names] : configuration.stages_of_pack) built_in.insert_range(names);
    stage::Lint(configuration.stages, built_in, diagnostics_);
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

}  // namespace

CheckReport CheckFiles(std::span<const std::string> paths, ConfigurationSources shared,
                       Diagnostics earlier) {
  return Checker(paths, std::move(shared), std::move(earlier)).Report();
}

}  // namespace kstage
