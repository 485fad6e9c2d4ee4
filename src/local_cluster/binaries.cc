#include "local_cluster/binaries.h"

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "base/environment.h"
#include "base/file.h"
#include "base/progress.h"
#include "net/child_process.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage {

namespace embedded_files {
std::string_view BuildEnvironment();
std::string_view EnvironmentScript();
}  // namespace embedded_files

namespace {

namespace fs = std::filesystem;

// The part of environment.yml that a cluster needs.
std::string ClusterEnvironment() {
  const Value whole = ParseYaml(embedded_files::BuildEnvironment()).value();
  Value packages;
  for (const Value& package : whole["dependencies"].items()) {
    if (package.str().starts_with("etcd=") || package.str().starts_with("kubernetes-"))
      packages = packages.Appended(package);
  }
  return ToYaml(whole.With("dependencies", packages));
}

std::string KubernetesEnvironment(const Release& release) {
  const Value packages = Value::Array({"kubernetes-server==" + release.ToString(),
                                       "kubernetes-client=" + release.series().ToString()});
  return ToYaml(
      ParseYaml(embedded_files::BuildEnvironment()).value().With("dependencies", packages));
}

// Each of conda's tools nests the builds in its own way.
void CollectReleases(const Value& found, std::vector<Release>& releases) {
  if (const auto release = Release::Parse(found["version"].str())) releases.push_back(*release);
  for (const Value& part : found.is_array() ? found.items() : found.values())
    CollectReleases(part, releases);
}

// Where scripts/environment.sh has put the programs of an environment file; empty if it has not.
std::string ProgramsOf(std::string_view environment, const fs::path& cache) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(environment.data()), environment.size(),
         digest.data());
  const fs::path prefix =
      cache / ("env-" + absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), 6}));
  return access((prefix / ".complete").c_str(), F_OK) == 0 ? prefix / "bin" : "";
}

bool IsProgram(const fs::path& file) {
  std::error_code ignored;
  return access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file, ignored);
}

}  // namespace

Binaries::Binaries(std::string cache) : cache_(std::move(cache)) {
  if (cache_.empty()) cache_ = EnvironmentVariable("KSTAGE_CACHE");
  if (!cache_.empty()) return;
  const std::string base = EnvironmentVariable("XDG_CACHE_HOME");
  cache_ = (base.empty() ? EnvironmentVariable("HOME") + "/.cache" : base) + "/kstage";
}

std::optional<std::string> Binaries::Find(const std::string& program) const {
  return FindProgram(
      program, fmt::format("{}:{}:{}", ProgramsOf(embedded_files::BuildEnvironment(), cache_),
                           EnvironmentVariable("PATH"), ProgramsOf(ClusterEnvironment(), cache_)));
}

Result<std::string> Binaries::Obtain(const std::string& program) const {
  if (auto found = Find(program)) return *std::move(found);
  if (const Result<> installed =
          Install("control-plane", ClusterEnvironment(), "installing etcd and Kubernetes");
      !installed) {
    return Fail("{} is not on PATH, and cannot be installed: {}", program,
                installed.error().message);
  }
  if (auto found = Find(program)) return *std::move(found);
  return Fail("{} is neither on PATH nor among the packages in {}", program, cache_);
}

std::optional<std::string> Binaries::FindKubernetes(const Release& release) const {
  const std::string folder = ProgramsOf(KubernetesEnvironment(release), cache_);
  return folder.empty() ? std::nullopt : std::optional<std::string>(fs::absolute(folder));
}

Result<std::string> Binaries::ObtainKubernetes(const Release& release) const {
  if (auto found = FindKubernetes(release)) return *std::move(found);
  const std::string name = release.ToString();
  const Result<> installed = Install("kubernetes-" + name, KubernetesEnvironment(release),
                                     "installing Kubernetes " + name);
  if (auto found = FindKubernetes(release)) return *std::move(found);
  return Fail("Kubernetes {} cannot be installed: {}", name,
              installed ? "the installer left nothing" : installed.error().message);
}

Result<Release> Binaries::NearestKubernetes(const Release& wanted) const {
  if (wanted.patch && FindKubernetes(wanted)) return wanted;
  const std::string memo = fs::path(cache_) / ("nearest-kubernetes-" + wanted.ToString());
  if (const auto known = Release::Parse(ReadFile(memo).value_or(""))) return *known;
  const Result<Value> found =
      RunScript({"--search", "kubernetes-server"}, "looking for Kubernetes " + wanted.ToString())
          .and_then([](const std::string& text) { return ParseJson(text); });
  if (!found) return Fail("conda-forge cannot be searched: {}", found.error().message);
  std::vector<Release> offered;
  CollectReleases(*found, offered);
  if (const std::optional<Release> nearest = NearestRelease(wanted, offered)) {
    KSTAGE_TRY(WriteFile(memo, nearest->ToString()));
    return *nearest;
  }
  std::ranges::sort(offered);
  std::vector<std::string> series;
  for (const Release& release : offered) {
    const std::string name = release.series().ToString();
    if (release >= kOldestKubernetes && !std::ranges::contains(series, name))
      series.push_back(name);
  }
  return Fail("conda-forge has no Kubernetes {}{}{}", wanted.series().ToString(),
              series.empty() ? "" : ", only ", fmt::join(series, ", "));
}

Result<std::string> Binaries::RunScript(const std::vector<std::string>& arguments,
                                        const std::string& job) const {
  const MemoryFile output;
  ProcessOptions script{
      .command = {"bash", "-c", std::string(embedded_files::EnvironmentScript()), "environment.sh"},
      .environment = {{"KSTAGE_CACHE", fs::absolute(cache_).string()}},
      .output = output.fd(),
      .errors = STDERR_FILENO};
  script.command.append_range(arguments);
  KSTAGE_ASSIGN(const auto installer, ChildProcess::Start(script));
  Progress progress(job);
  std::optional<int> code;
  while (!(code = installer->Wait(100ms))) progress.Advance(0);
  if (*code != 0) return Fail("the installer exited with code {}", *code);
  return output.Contents();
}

Result<> Binaries::Install(const std::string& name, const std::string& environment,
                           const std::string& job) const {
  std::error_code error;
  fs::create_directories(cache_, error);
  if (error) return Fail("cannot create {}: {}", cache_, SystemMessage(error.value()));
  const std::string file = fs::absolute(cache_) / (name + ".yml");
  KSTAGE_TRY(WriteFile(file, environment));
  KSTAGE_TRY(RunScript({file}, job));
  return {};
}

Result<std::string> Binaries::Check(const std::string& given) {
  if (given.contains("://")) return Fail("{} is a URL; download it, and name the file", given);
  if (IsProgram(given)) return fs::absolute(given).lexically_normal();
  if (auto found = FindProgram(given, EnvironmentVariable("PATH")); found && !given.contains('/'))
    return *found;
  return Fail("{} is not a program that can be run", given);
}

}  // namespace kstage
