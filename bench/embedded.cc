// The rows on the embedded cluster, which runs in this process.
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "rows.h"
#include "workload.h"
#include "world/world.h"

namespace kstage::bench {
namespace {

using testing::Must;

// Nodes, and an engine that runs their pods.
class Simulated {
 public:
  explicit Simulated(const Workload& workload) : workload_(workload) {
    for (int i = 0; i < workload.nodes(); ++i) Must(cluster().Load(workload.Node(i)));
    testing::EngineSetup setup;
    if (testing::HasCorpus()) setup.paths = {testing::Corpus("kwok/kustomize/stage/fast")};
    simulation_.Start(testing::World::Configured(setup));
    RunFor(1s);
  }

  EmbeddedCluster& cluster() { return simulation_.cluster(); }
  void RunFor(Duration time) { simulation_.executor().RunFor(time); }
  void Create(int i) {
    Must(cluster().Handle({.verb = Request::Verb::kCreate,
                           .resource = pods_,
                           .ns = "default",
                           .body = workload_.Pod(i)}));
  }
  void Delete(int i) {
    Must(cluster().Handle({.verb = Request::Verb::kDelete,
                           .resource = pods_,
                           .ns = "default",
                           .name = std::string(ObjectView(workload_.Pod(i)).name())}));
  }
  void CheckAllRunning() {
    const std::vector<Value> pods = cluster().Objects(kPod);
    const auto running = [](const Value& pod) { return pod["status"]["phase"] == "Running"; };
    if (std::ssize(pods) != workload_.pods() || !std::ranges::all_of(pods, running)) {
      throw std::runtime_error("not all pods are Running");
    }
  }

 private:
  const Workload& workload_;
  Simulation simulation_{/*seed=*/1};
  ResourcePtr pods_ = std::make_shared<const Resource>(*cluster().catalog().FindResource(kPod));
};

// Creates the pods over a minute of virtual time, and returns the CPU seconds for each.
double CostOfAPod(int nodes) {
  constexpr int kSeconds = 60;
  const Workload workload(nodes, nodes * 100);
  Simulated simulated(workload);
  const double start = CpuSeconds(getpid());
  for (int second = 0, i = 0; second < kSeconds; ++second) {
    for (; i < int64_t{workload.pods()} * (second + 1) / kSeconds; ++i) simulated.Create(i);
    simulated.RunFor(1s);
  }
  const double each = (CpuSeconds(getpid()) - start) / workload.pods();
  simulated.CheckAllRunning();
  fmt::println("  {} nodes, {} pods: {:.1f} µs of CPU each, or {:.0f} pods a second", nodes,
               workload.pods(), each * 1e6, 1 / each);
  return each;
}

}  // namespace

void MeasureEmbedded(Run& run) {
  fmt::println("embedded: pods from created to Running, in a minute of virtual time");
  const double small = CostOfAPod(1'000 / run.shrink);
  if (run.server_cpu_per_pod) {
    Report("CPU against the real server's for that create and write",
           small / *run.server_cpu_per_pod, 0.01);
  }
  Report("cost of a pod at ten times the size", CostOfAPod(10'000 / run.shrink) / small, 1.5);
  Report("GiB of peak RSS", MemoryKib(getpid(), "VmHWM") / (1 << 20), 4);
}

void MeasureEmbeddedChurn(Run& run) {
  constexpr int kAlive = 10'000, kPerSecond = 1'000;
  const int total = 2'000'000 / run.shrink / kPerSecond * kPerSecond;
  fmt::println("embedded-churn: {} pods created and deleted, {} at a time", total, kAlive);
  const Workload workload(200, kAlive);
  Simulated simulated(workload);
  double first_quarter = 0;
  for (int i = 0; i < total + kAlive; ++i) {
    simulated.Create(i);
    if (i >= kAlive) simulated.Delete(i - kAlive);
    if ((i + 1) % kPerSecond == 0) simulated.RunFor(1s);
    if (i == total / 4) first_quarter = MemoryKib(getpid(), "VmRSS");
  }
  const double growth = MemoryKib(getpid(), "VmRSS") / first_quarter - 1;
  simulated.CheckAllRunning();
  fmt::println("  RSS {:.1f} MiB after the first quarter", first_quarter / 1024);
  Report("percent that it grew since", 100 * growth, 5);
}

}  // namespace kstage::bench
