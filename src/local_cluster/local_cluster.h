#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cluster/client/session.h"
#include "local_cluster/cluster_folder.h"
#include "local_cluster/operation.h"

namespace kstage {

// A user's cluster, which outlives the command. Whoever changes it holds its folder's lock.
class LocalCluster {
 public:
  enum class Health { kStopped, kNotReady, kReady };

  LocalCluster(ClusterFolder folder, ClusterRecord record)
      : folder_(std::move(folder)), record_(std::move(record)) {}
  // One whose creation came to an end.
  static Result<LocalCluster> Open(const ClusterFolder& folder);

  const ClusterFolder& folder() const { return folder_; }
  const ClusterRecord& record() const { return record_; }

  Health HealthOf(const Component& component, EventLoop& loop) const;
  // As the administrator. It fails if the API server does not run.
  Result<std::unique_ptr<Session>> Connect(Operation& operation) const;

  // Starts what does not run, and waits until all is ready. Each step runs once the API server
  // answers: `before` ahead of the kubelet, and `meanwhile` while that starts.
  using Step = std::function<Result<>(Session&)>;
  Result<> Start(Operation& operation, const Step& before = nullptr,
                 const Step& meanwhile = nullptr) const;
  // It fails if an embedded cluster could not save all its objects.
  Result<> Stop() const;
  // Starts it as above. If that fails, a cluster that was stopped is stopped again.
  Result<> Resume(Operation& operation) const;
  // Puts in a snapshot's objects while only etcd and the API server run, and starts the rest again.
  // That also happens if this process is killed. No Operation may exist meanwhile. An embedded API
  // server is started again before and after, as the controllers are in its process.
  Result<> Restore(std::span<const Value> objects) const;

  // The shell commands that do the same.
  std::string StartScript() const;
  std::string StopScript() const;

 private:
  Result<ProcessOptions> ProcessOf(const Component& component) const;
  Result<> Launch(const Component& component) const;
  Result<> Halt(const Component& component) const;
  Result<> StopControllers(Operation& operation) const;
  Result<> CheckSaved() const;
  Result<> RestartControllers() const;
  Result<> Unregister(Session& session) const;
  Result<std::unique_ptr<HttpClient>> ClientFor(const Component& component, EventLoop& loop) const;
  Result<> AwaitReady(const Component& component, Operation& operation) const;

  ClusterFolder folder_;
  ClusterRecord record_;
};

// Kills a cluster's processes, takes it out of the kubeconfig that it was put in and out of
// `other_kubeconfig`, and removes its folder. With `force`, the record need not be readable, and
// a kubeconfig that cannot be changed is only a warning.
Result<> RemoveCluster(const ClusterFolder& folder, const std::string& other_kubeconfig,
                       bool force);

// Words as a shell would need them.
std::string ShellWords(std::span<const std::string> words);

}  // namespace kstage
