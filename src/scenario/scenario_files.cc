#include "scenario/scenario_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/unicode.h"
#include "engine/document_loader.h"

namespace kstage {
namespace {

namespace fs = std::filesystem;

// A folder may hold templates and other files that do not parse, and those must not fail a run.
bool MayHoldScenario(const fs::path& file) {
  const fs::path extension = file.extension();
  if (extension != ".yaml" && extension != ".yml" && extension != ".json") return false;
  if (file.stem() == "kustomization") return false;
  const Result<std::string> text = ReadFile(file).and_then(ToUtf8);
  return !text || text->contains("kstage.dev/v") || text->contains("kind: Scenario");
}

std::vector<std::string> FilesUnder(const std::string& path, Diagnostics& diagnostics) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code ignored;
               entry->is_regular_file(ignored) && MayHoldScenario(entry->path())) {
      files.push_back(entry->path().lexically_normal());
    }
  }
  if (error) diagnostics.push_back({.location = {.file = path}, .message = error.message()});
  std::ranges::sort(files);
  return files;
}

}  // namespace

bool IsScenario(const Document& document) {
  return document.kind() == "Scenario" ||
         document.value()["apiVersion"].str().starts_with("kstage.dev/");
}

std::vector<Document> FindScenarios(std::span<const std::string> paths, Diagnostics& diagnostics) {
  std::vector<Document> scenarios;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    for (const std::string& file : FilesUnder(path, diagnostics)) {
      std::error_code error;
      const fs::path identity = fs::canonical(file, error);
      if (!error && !seen.insert(identity).second) continue;
      std::ranges::copy_if(LoadDocuments({&file, 1}, diagnostics), std::back_inserter(scenarios),
                           IsScenario);
    }
  }
  return scenarios;
}

}  // namespace kstage
