#include "local_cluster/cluster_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "base/file.h"
#include "base/log.h"
#include "kube/names.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage {
namespace {

namespace fs = std::filesystem;

// Any change to the folder that an older kstage would misread needs a new version. A folder gets
// the lowest one that fits it.
constexpr int kFirstFormat = 1;
constexpr int kFormatWithRuntime = 2;

Result<fs::path> ClustersFolder() {
  return StateFolder().transform([](const fs::path& home) { return home / "clusters"; });
}

Value ArrayOf(const auto& items) {
  return Value::Array(std::vector<Value>(items.begin(), items.end()));
}

std::string Text(const Value& value) { return std::string(value.str()); }

Value ToValue(const Component& component) {
  return Value::Object({{"name", component.name},
                        {"program", component.program},
                        {"arguments", ArrayOf(component.arguments)},
                        {"environment", component.environment},
                        {"folder", component.folder},
                        {"probeServer", component.probe_server},
                        {"probeTarget", component.probe_target}});
}

Component ToComponent(const Value& value) {
  Component component{.name = Text(value["name"]),
                      .program = Text(value["program"]),
                      .environment = value["environment"],
                      .folder = Text(value["folder"]),
                      .probe_server = Text(value["probeServer"]),
                      .probe_target = Text(value["probeTarget"])};
  for (const Value& argument : value["arguments"].items())
    component.arguments.push_back(Text(argument));
  return component;
}

bool IsStillAt(const UniqueFd& folder, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(folder.get(), &held) == 0 && stat(path.c_str(), &named) == 0 && held.st_nlink > 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

Result<fs::path> StateFolder() {
  std::string home = EnvironmentVariable("KSTAGE_HOME");
  if (home.empty() && EnvironmentVariable("HOME").empty())
    return Fail("neither KSTAGE_HOME nor HOME is set");
  if (home.empty()) home = EnvironmentVariable("HOME") + "/.kstage";
  return fs::absolute(home).lexically_normal();
}

const Component* ClusterRecord::Find(std::string_view name) const {
  const auto found = std::ranges::find(components, name, &Component::name);
  return found != components.end() ? &*found : nullptr;
}

Result<ClusterFolder> ClusterFolder::Named(const std::string& name) {
  if (name.empty() || !IsLabelValue(name)) {
    return Fail(
        "\"{}\" cannot name a cluster: use at most 63 letters and digits, with -, _ or . "
        "between them",
        name);
  }
  KSTAGE_ASSIGN(const fs::path clusters, ClustersFolder());
  return ClusterFolder(name, clusters / name);
}

Result<std::vector<ClusterFolder>> ClusterFolder::All() {
  KSTAGE_ASSIGN(const fs::path clusters, ClustersFolder());
  std::vector<ClusterFolder> all;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(clusters, error)) {
    const ClusterFolder folder(entry.path().filename(), entry.path());
    if (folder.has_record()) all.push_back(folder);
  }
  if (error && error != std::errc::no_such_file_or_directory)
    return Fail("cannot read {}: {}", clusters.string(), SystemMessage(error.value()));
  std::ranges::sort(all, {}, &ClusterFolder::name);
  return all;
}

std::string ClusterFolder::log(std::string_view component) const {
  return path_ / "logs" / fmt::format("{}.log", component);
}

Daemon ClusterFolder::daemon(std::string_view component) const {
  return Daemon(path_ / "pids" / fmt::format("{}.pid", component));
}

bool ClusterFolder::exists() const { return access(path_.c_str(), F_OK) == 0; }
bool ClusterFolder::has_record() const { return access(record_file().c_str(), F_OK) == 0; }

Result<UniqueFd> ClusterFolder::Lock(bool create) const {
  // The holder may remove the folder, and then the lock is on nothing.
  while (true) {
    if (std::error_code error; create) {
      fs::create_directories(path_.parent_path(), error);
      if (error) errno = error.value();
      if (error || (mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST))
        return Fail("cannot create {}: {}", path_.string(), SystemMessage());
    }
    UniqueFd folder(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder && errno == ENOENT && !create) return folder;
    if (!folder) return Fail("cannot open {}: {}", path_.string(), SystemMessage());
    if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
      Log(LogLevel::kInfo, "waiting for another command on the cluster \"{}\"", name_);
      if (flock(folder.get(), LOCK_EX) != 0)
        return Fail("cannot lock {}: {}", path_.string(), SystemMessage());
    }
    if (IsStillAt(folder, path_)) return folder;
  }
}

Result<ClusterRecord> ClusterFolder::Read() const {
  if (!has_record()) {
    return Fail("there is no cluster \"{}\" in {}; \"kstage create cluster\" makes one", name_,
                path_.parent_path().string());
  }
  KSTAGE_ASSIGN(const std::string text, ReadFile(record_file()));
  const Value value = ParseYaml(text).value_or(Value());
  const Value& format = value["formatVersion"];
  if (format.is_int() && format != kFirstFormat && format != kFormatWithRuntime) {
    return Fail(
        "{} has format version {}, and this kstage reads versions {} and {}; use the kstage that "
        "made it",
        record_file(), ToJson(format), kFirstFormat, kFormatWithRuntime);
  }
  ClusterRecord record{.finished = value["finished"].boolean(),
                       .embedded = value["runtime"] == "embedded",
                       .server = Text(value["server"]),
                       .kubelet_port = static_cast<int>(value["kubeletPort"].integer()),
                       .kubeconfig = Text(value["kubeconfig"]),
                       .kubectl = Text(value["kubectl"]),
                       .etcdctl = Text(value["etcdctl"]),
                       .cache = Text(value["cache"]),
                       .registrations = value["registrations"]};
  for (const Value& port : value["ports"].items())
    record.ports.push_back(static_cast<int>(port.integer()));
  for (const Value& component : value["components"].items())
    record.components.push_back(ToComponent(component));
  if (!format.is_int() || (!record.embedded && !record.Find(kEtcd)) || !record.Find(kApiServer))
    return Fail("{} is damaged; \"kstage delete cluster --force\" removes the cluster",
                record_file());
  return record;
}

Result<> ClusterFolder::Write(const ClusterRecord& record) const {
  Value components;
  for (const Component& component : record.components)
    components = components.Appended(ToValue(component));
  Value value = Value::Object({{"formatVersion", kFirstFormat},
                               {"finished", record.finished},
                               {"server", record.server},
                               {"ports", ArrayOf(record.ports)},
                               {"kubeletPort", record.kubelet_port},
                               {"components", components},
                               {"kubeconfig", record.kubeconfig},
                               {"kubectl", record.kubectl},
                               {"etcdctl", record.etcdctl},
                               {"cache", record.cache},
                               {"registrations", record.registrations}});
  if (record.embedded)
    value = value.With("formatVersion", kFormatWithRuntime).With("runtime", "embedded");
  return WriteFile(record_file(), ToYaml(value), 0600);
}

}  // namespace kstage
