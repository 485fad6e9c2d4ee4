#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"
#include "net/daemon.h"
#include "net/unique_fd.h"
#include "value/value.h"

namespace kstage {

// The names of components are kwokctl's.
inline constexpr std::string_view kEtcd = "etcd";
inline constexpr std::string_view kApiServer = "kube-apiserver";
inline constexpr std::string_view kControllerManager = "kube-controller-manager";
inline constexpr std::string_view kScheduler = "kube-scheduler";
inline constexpr std::string_view kKubelet = "kwok-controller";
inline constexpr std::string_view kGate = "loopback-gate";

// In the folder of an embedded cluster.
inline constexpr std::string_view kObjectFile = "objects.db";

// One process of a cluster.
struct Component {
  std::string name;
  std::string program;  // Empty means the kstage that starts it.
  std::vector<std::string> arguments;
  Value environment;
  std::string folder;  // Where it runs. Empty means the cluster's.
  // What answers with success once it is ready; empty if running is enough.
  std::string probe_server;
  std::string probe_target;
};

// All that is needed to start a cluster again, or to remove it.
struct ClusterRecord {
  // Whether its creation came to an end.
  bool finished = false;
  // Whether its API server is a kstage, which is also the kubelet and needs no etcd.
  bool embedded = false;
  std::string server;
  std::vector<int> ports;
  int kubelet_port = 0;  // One of them.
  // In the order in which they start.
  std::vector<Component> components;
  // The user's kubeconfig that names it, if any.
  std::string kubeconfig;
  // As the user named them; empty if they did not.
  std::string kubectl;
  std::string etcdctl;
  std::string cache;
  // The objects that make the API server call the kubelet: webhooks and aggregated APIs.
  Value registrations;

  const Component* Find(std::string_view name) const;
};

// $KSTAGE_HOME, by default ~/.kstage. It need not exist.
Result<std::filesystem::path> StateFolder();

// $KSTAGE_HOME/clusters/NAME, which need not exist.
class ClusterFolder {
 public:
  static Result<ClusterFolder> Named(const std::string& name);
  // Those that exist, by name.
  static Result<std::vector<ClusterFolder>> All();

  const std::string& name() const { return name_; }
  // Of its entries in a kubeconfig.
  std::string context() const { return "kwok-" + name_; }
  const std::filesystem::path& path() const { return path_; }
  std::string kubeconfig() const { return path_ / "kubeconfig.yaml"; }
  // The documents that it was created with.
  std::string configuration() const { return path_ / "config.yaml"; }
  std::string log(std::string_view component) const;
  Daemon daemon(std::string_view component) const;

  bool exists() const;
  bool has_record() const;
  // Waits until no other command changes the cluster, and keeps them out while the result is open.
  // If there is no folder, it is made or the result is closed, as `create` says.
  Result<UniqueFd> Lock(bool create) const;

  Result<ClusterRecord> Read() const;
  Result<> Write(const ClusterRecord& record) const;

 private:
  ClusterFolder(std::string name, std::filesystem::path path)
      : name_(std::move(name)), path_(std::move(path)) {}

  std::string record_file() const { return path_ / "cluster.yaml"; }

  std::string name_;
  std::filesystem::path path_;
};

}  // namespace kstage
