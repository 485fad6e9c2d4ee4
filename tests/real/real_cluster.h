#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cluster/remote/remote_cluster.h"
#include "local_cluster/control_plane.h"
#include "net/event_loop.h"
#include "real/subprocess.h"
#include "support/files.h"

namespace kstage::testing {

// Reads a kubeconfig without regard to the environment. Throws if it is not usable.
ClientConfig LoadKubeconfig(const std::string& path);

// Calls `start` with a callback, runs the loop until that is called, and returns what it was given:
//   ApiResult<Page> page = Await<ApiResult<Page>>(loop, [&](const auto& reply) { ... });
template <typename T, typename Start>
T Await(Executor& executor, Start start) {
  const auto answer = std::make_shared<std::optional<T>>();
  start([answer](T result) { answer->emplace(std::move(result)); });
  if (!executor.RunUntil([&] { return answer->has_value(); }, executor.Now() + kPatience)) {
    throw std::runtime_error("no answer came in time");
  }
  return std::move(**answer);
}

// A real control plane with an administrator's client. It is ready for pods in the namespace
// "default". Everything throws on failure.
class RealCluster {
 public:
  // Without a folder in the options, it uses a scratch folder.
  explicit RealCluster(ControlPlaneOptions options = {});

  // One plane without controller manager and scheduler, started on first use, for all the tests of
  // a program. They keep apart by using a NewNamespace() each.
  static RealCluster& Shared();

  EventLoop& executor() { return loop_; }
  RemoteCluster& cluster() { return cluster_; }
  ControlPlane& plane() { return *plane_; }
  std::string kubeconfig() const { return plane_->kubeconfig(); }

  // Makes a namespace that is ready for pods, and returns its name.
  std::string NewNamespace();

  // Runs the loop until `done` holds; false if it does not within kPatience.
  bool Eventually(const std::function<bool()>& done);

  // Runs kubectl as the administrator and returns its output. The loop stands still meanwhile.
  std::string Kubectl(std::vector<std::string> arguments, const std::string& input = "") const;
  // The same, for a command that may fail.
  Finished TryKubectl(std::vector<std::string> arguments, const std::string& input = "") const;

 private:
  void PrepareNamespace(const std::string& name);

  ScratchFolder scratch_;
  std::unique_ptr<ControlPlane> plane_;
  EventLoop loop_;
  RemoteCluster cluster_;
  int namespaces_ = 0;
};

}  // namespace kstage::testing
