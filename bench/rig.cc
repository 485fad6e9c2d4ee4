#include "rig.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

namespace kstage::bench {
namespace {

// KWOK takes none of its defaults once it is given a configuration.
constexpr std::string_view kOptions = R"(
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokConfiguration
options:
  manageAllNodes: true
  cidr: 10.0.0.0/24
  podPlayStageParallelism: 32
  nodePlayStageParallelism: 32
  nodeLeaseParallelism: 32
  podsOnNodeSyncParallelism: 32
  enablePodsOnNodeSyncListPager: true
)";

bool IsRunning(const Value& object) { return object["status"]["phase"] == "Running"; }

std::vector<Value> Each(int from, int to, const std::function<Value(int)>& make) {
  return std::views::iota(from, to) | std::views::transform(make) | std::ranges::to<std::vector>();
}

}  // namespace

Rig::Rig(const Workload& workload) : workload_(workload) {
  world_.CreateAll(kNode, Each(0, workload.nodes(), [&](int i) { return workload.Node(i); }));
}

void Rig::CreatePods(int from, int to) {
  world_.CreateAll(kPod, Each(from, to, [&](int i) { return workload_.Pod(i); }));
}

std::unique_ptr<testing::Subprocess> Rig::Start(const std::string& program, int lease_seconds) {
  std::vector<std::string> command{program,
                                   "--kubeconfig",
                                   world_.real().kubeconfig(),
                                   "-c",
                                   folder_.Write("options.yaml", kOptions),
                                   fmt::format("--node-lease-duration-seconds={}", lease_seconds)};
  if (testing::HasCorpus())
    command.insert(command.end(), {"-c", testing::Corpus("kwok/kustomize/stage/fast")});
  return std::make_unique<testing::Subprocess>(command);
}

void Rig::Await(std::string_view what, const std::function<bool()>& done) {
  const Time deadline = world_.executor().Now() + 10min;
  while (!done()) {
    if (world_.executor().Now() > deadline)
      throw std::runtime_error(fmt::format("waited in vain for {}", what));
    world_.executor().RunFor(200ms);
  }
}

void Rig::AwaitNodes() {
  const Value last = workload_.Node(workload_.nodes() - 1);
  Await("the last node", [&] { return IsRunning(world_.Get(kNode, ObjectView(last).name())); });
  Await("all nodes", [&] { return std::ranges::all_of(world_.List(kNode), IsRunning); });
}

void Rig::AwaitSampleOfPods(int from, int to) {
  constexpr int kStep = 97;
  for (int i = to - 1; i >= from; i -= kStep) {
    const std::string name(ObjectView(workload_.Pod(i)).name());
    Await(name, [&] { return IsRunning(world_.Get(kPod, name)); });
  }
}

bool Rig::AllRunning() {
  const Query query{.resource = testing::Must(world_.user().Resolve(kPod)),
                    .field_selector = "status.phase!=Running"};
  return testing::Must(
             testing::Await<ApiResult<Page>>(
                 world_.executor(),
                 [&](const auto& reply) { world_.real().cluster().List(query, 1, "", reply); }))
      .items.empty();
}

double Rig::ServerCpu() {
  const ControlPlane& plane = world_.real().plane();
  return CpuSeconds(*plane.pid(PlaneComponent::kApiServer)) +
         CpuSeconds(*plane.pid(PlaneComponent::kEtcd));
}

int64_t Rig::PodWrites() {
  const std::string metrics = world_.real().Kubectl({"get", "--raw", "/metrics"});
  double count = 0;
  for (const std::string_view line : absl::StrSplit(metrics, '\n')) {
    const bool reads =
        line.contains(R"("GET")") || line.contains(R"("LIST")") || line.contains(R"("WATCH")");
    if (line.starts_with("apiserver_request_total{") && line.contains(R"(,resource="pods")") &&
        !reads) {
      count += std::stod(std::string(line.substr(line.rfind(' '))));
    }
  }
  return static_cast<int64_t>(count);
}

void Rig::Save() { RestartWithCopy("etcd", "etcd.saved"); }
void Rig::Restore() { RestartWithCopy("etcd.saved", "etcd"); }

void Rig::RestartWithCopy(const std::string& from, const std::string& to) {
  namespace fs = std::filesystem;
  ControlPlane& plane = world_.real().plane();
  plane.Kill(PlaneComponent::kApiServer);
  // etcd commits every 100 ms.
  world_.executor().RunFor(500ms);
  plane.Kill(PlaneComponent::kEtcd);
  fs::remove_all(plane.folder() / to);
  fs::copy(plane.folder() / from, plane.folder() / to, fs::copy_options::recursive);
  testing::Must(plane.Restart(PlaneComponent::kEtcd));
  testing::Must(plane.Restart(PlaneComponent::kApiServer));
  Await("the API server", [&] { return world_.user().List(kNode).has_value(); });
}

}  // namespace kstage::bench
