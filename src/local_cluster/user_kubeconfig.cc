#include "local_cluster/user_kubeconfig.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <thread>
#include <vector>

#include "base/environment.h"
#include "base/file.h"
#include "base/time.h"
#include "base/unicode.h"
#include "net/unique_fd.h"
#include "value/yaml.h"

namespace kstage {
namespace {

constexpr std::array kSections{"clusters", "users", "contexts"};

Result<Value> Read(const std::string& file) {
  if (access(file.c_str(), F_OK) != 0) return Value();
  KSTAGE_ASSIGN(std::string text, ReadFile(file));
  const Result<Value> config = ToUtf8(std::move(text)).and_then(ParseYaml);
  if (!config) return Fail("{} is not a kubeconfig: {}", file, config.error().message);
  const auto is_list = [&](const char* key) {
    return (*config)[key].is_null() || (*config)[key].is_array();
  };
  if (config->is_null() || (config->is_object() && std::ranges::all_of(kSections, is_list) &&
                            (!config->has("kind") || (*config)["kind"] == "Config"))) {
    return config;
  }
  return Fail("{} is not a kubeconfig", file);
}

Result<> Lock(const std::string& lock) {
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (!UniqueFd(open(lock.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600))) {
    if (errno != EEXIST) return Fail("cannot create {}: {}", lock, SystemMessage());
    if (std::chrono::steady_clock::now() > deadline)
      return Fail("{} exists; if no program is changing the kubeconfig, remove it", lock);
    std::this_thread::sleep_for(10ms);
  }
  return {};
}

Result<> Amend(const std::string& file, const std::function<Value(Value)>& edit) {
  const std::string lock = file + ".lock";
  KSTAGE_TRY(Lock(lock));
  Result<> result = Read(file).and_then(
      [&](const Value& config) { return WriteFile(file, ToYaml(edit(config)), 0600); });
  unlink(lock.c_str());
  return result;
}

Value WithoutEntries(Value config, const Value& name) {
  for (const char* section : kSections) {
    std::vector<Value> kept(std::from_range, config[section].items());
    std::erase_if(kept, [&](const Value& entry) { return entry["name"] == name; });
    config = config.With(section, Value::Array(kept));
  }
  return config;
}

}  // namespace

std::string DefaultKubeconfig() {
  const std::vector<std::string> files =
      absl::StrSplit(EnvironmentVariable("KUBECONFIG"), ':', absl::SkipEmpty());
  for (const std::string& file : files) {
    if (access(file.c_str(), F_OK) == 0) return file;
  }
  if (!files.empty()) return files.front();
  return EnvironmentVariable("HOME").empty() ? "" : EnvironmentVariable("HOME") + "/.kube/config";
}

Result<> AddToKubeconfig(const std::string& file, const Value& ours) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(file).parent_path(), ignored);
  return Amend(file, [&](const Value& before) {
    Value config = WithoutEntries(before, ours["current-context"]);
    for (const auto& [key, value] : ours.members())
      config = config.With(key, value.is_array() ? config[key].Appended(value.at(0)) : value);
    return config;
  });
}

Result<> RemoveFromKubeconfig(const std::string& file, const std::string& name,
                              const std::string& server) {
  const auto holds_ours = [&](const Value& config) {
    return std::ranges::any_of(config["clusters"].items(), [&](const Value& entry) {
      return entry["name"] == name && entry["cluster"]["server"] == server;
    });
  };
  KSTAGE_ASSIGN(const Value present, Read(file));
  if (!holds_ours(present)) return {};
  return Amend(file, [&](const Value& config) {
    if (!holds_ours(config)) return config;
    const Value rest = WithoutEntries(config, name);
    return rest["current-context"] == name ? rest.With("current-context", "") : rest;
  });
}

}  // namespace kstage
