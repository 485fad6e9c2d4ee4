#include "local_cluster/binaries.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <array>
#include <filesystem>
#include <vector>

#include "base/environment.h"
#include "base/file.h"
#include "base/progress.h"
#include "net/child_process.h"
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
  if (const Result<> installed = Install(); !installed) {
    return Fail("{} is not on PATH, and cannot be installed: {}", program,
                installed.error().message);
  }
  if (auto found = Find(program)) return *std::move(found);
  return Fail("{} is neither on PATH nor among the packages in {}", program, cache_);
}

Result<> Binaries::Install() const {
  std::error_code error;
  fs::create_directories(cache_, error);
  if (error) return Fail("cannot create {}: {}", cache_, SystemMessage(error.value()));
  const std::string file = fs::absolute(cache_) / "control-plane.yml";
  KSTAGE_TRY(WriteFile(file, ClusterEnvironment()));
  KSTAGE_ASSIGN(const auto installer,
                ChildProcess::Start(
                    {.command = {"bash", "-c", std::string(embedded_files::EnvironmentScript()),
                                 "environment.sh", file},
                     .environment = {{"KSTAGE_CACHE", fs::absolute(cache_).string()}},
                     .errors = STDERR_FILENO}));
  Progress progress("installing etcd and Kubernetes");
  std::optional<int> code;
  while (!(code = installer->Wait(100ms))) progress.Advance(0);
  if (*code != 0) return Fail("the installer exited with code {}", *code);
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
