#include "engine/document_loader.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "base/environment.h"
#include "base/file.h"
#include "base/unicode.h"
#include "net/child_process.h"

namespace kstage {
namespace {

namespace fs = std::filesystem;

constexpr std::array kKustomizationNames{"kustomization.yaml", "kustomization.yml",
                                         "Kustomization"};

bool IsManifestFile(const fs::directory_entry& entry) {
  std::error_code ignored;
  const std::string extension = absl::AsciiStrToLower(entry.path().extension().string());
  return !entry.is_directory(ignored) && !entry.path().filename().string().starts_with('.') &&
         (extension == ".yaml" || extension == ".yml" || extension == ".json");
}

bool OnlyListsResources(const Value& kustomization) {
  return std::ranges::all_of(kustomization.keys(),
                             [](const Value& key) {
                               return std::ranges::contains(
                                   std::array{"apiVersion", "kind", "metadata", "resources"},
                                   key.str());
                             }) &&
         std::ranges::none_of(kustomization["resources"].items(),
                              [](const Value& resource) { return resource.str().contains("://"); });
}

Result<std::string> Kustomize(const fs::path& folder) {
  const MemoryFile output;
  const MemoryFile errors;
  const auto kubectl =
      ChildProcess::Start({.command = {"kubectl", "kustomize", fs::absolute(folder)},
                           .output = output.fd(),
                           .errors = errors.fd()});
  if (!kubectl) {
    return Fail("this kustomization needs kubectl, which cannot be run: {}",
                kubectl.error().message);
  }
  if ((*kubectl)->Wait(10min) != 0) return Fail("kubectl kustomize failed: {}", errors.Contents());
  return output.Contents();
}

class Loader {
 public:
  explicit Loader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void Load(const fs::path& path) {
    std::error_code ignored;
    if (path == "-") return Keep(Parse("<stdin>", ReadFile("/dev/stdin")));
    if (std::ranges::contains(kKustomizationNames, path.filename().string())) {
      return LoadKustomization(path);
    }
    if (fs::is_directory(path, ignored)) return LoadFolder(path);
    Keep(Parse(path, ReadFile(path)));
  }

  std::vector<Document> Finish() && { return std::move(documents_); }

 private:
  void LoadFolder(const fs::path& folder) {
    std::error_code error;
    for (const char* name : kKustomizationNames) {
      if (fs::exists(folder / name, error)) return LoadKustomization(folder / name);
    }
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (IsManifestFile(entry)) files.push_back(entry.path());
    }
    if (files.empty()) {
      return Report(folder,
                    error ? error.message() : "this folder has no .yaml, .yml or .json file");
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) Load(file);
  }

  void LoadKustomization(const fs::path& file) {
    std::error_code ignored;
    const fs::path identity = fs::weakly_canonical(file, ignored);
    if (std::ranges::contains(open_, identity))
      return Report(file, "this kustomization includes itself");
    const Result<Value> kustomization = ReadFile(file).and_then(ToUtf8).and_then(ParseYaml);
    if (!kustomization) return Report(file, kustomization.error().message);
    const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
    if (!OnlyListsResources(*kustomization)) {
      const Result<std::string> built = Kustomize(folder);
      if (!built) return Report(file, built.error().message);
      return Keep(Parse(fmt::format("<kubectl kustomize {}>", folder.string()), built));
    }
    open_.push_back(identity);
    for (const Value& resource : (*kustomization)["resources"].items()) {
      Load((folder / resource.str()).lexically_normal());
    }
    open_.pop_back();
  }

  std::vector<Document> Parse(const std::string& name, Result<std::string> bytes) {
    if (!bytes) {
      diagnostics_.push_back({.message = bytes.error().message});
      return {};
    }
    Result<std::string> text = ToUtf8(*std::move(bytes));
    if (text && absl::StripAsciiWhitespace(*text).empty()) {
      diagnostics_.push_back({.severity = Diagnostic::Severity::kWarning,
                              .location = {.file = name},
                              .message = "this file is empty"});
    }
    if (text) return Document::Parse(name, *std::move(text), diagnostics_);
    Report(name, text.error().message);
    return {};
  }

  void Keep(std::vector<Document> documents) {
    documents_.insert(documents_.end(), std::make_move_iterator(documents.begin()),
                      std::make_move_iterator(documents.end()));
  }

  void Report(const fs::path& path, std::string message) {
    diagnostics_.push_back({.location = {.file = path}, .message = std::move(message)});
  }

  Diagnostics& diagnostics_;
  std::vector<Document> documents_;
  std::vector<fs::path> open_;
};

}  // namespace

std::vector<Document> LoadDocuments(std::span<const std::string> paths, Diagnostics& diagnostics) {
  Loader loader(diagnostics);
  for (const std::string& path : paths) loader.Load(path);
  return std::move(loader).Finish();
}

std::optional<std::string> DefaultConfigFile() {
  const std::string folder = EnvironmentVariable("KWOK_WORKDIR");
  std::string file =
      (folder.empty() ? EnvironmentVariable("HOME") + "/.kwok" : folder) + "/kwok.yaml";
  if (access(file.c_str(), F_OK) != 0) return std::nullopt;
  return file;
}

}  // namespace kstage
