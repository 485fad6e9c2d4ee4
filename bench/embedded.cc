#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "workload.h"
#include "world/world.h"

namespace kstage::bench {
namespace {

// Creates the pods over a minute of virtual time, and returns the CPU seconds that all of it takes.
double Simulate(const Workload& workload) {
  Simulation simulation(/*seed=*/1);
  EmbeddedCluster& cluster = simulation.cluster();
  for (int i = 0; i < workload.nodes(); ++i) testing::Must(cluster.Load(workload.Node(i)));
  simulation.Start(testing::World::Configured({.packs = {"fast"}}));
  simulation.executor().RunFor(1s);

  const auto pods =
      std::make_shared<const Resource>(*cluster.catalog().FindResource(testing::kPod));
  const double start = CpuSeconds(getpid());
  constexpr int kSeconds = 60;
  for (int second = 0, i = 0; second < kSeconds; ++second) {
    for (; i < int64_t{workload.pods()} * (second + 1) / kSeconds; ++i) {
      testing::Must(cluster.Handle({.verb = Request::Verb::kCreate,
                                    .resource = pods,
                                    .ns = "default",
                                    .body = workload.Pod(i)}));
    }
    simulation.executor().RunFor(1s);
  }
  const double used = CpuSeconds(getpid()) - start;
  const auto running = [](const Value& pod) { return pod["status"]["phase"] == "Running"; };
  if (std::ranges::count_if(cluster.Objects(testing::kPod), running) != workload.pods()) {
    throw std::runtime_error("not all pods are Running");
  }
  return used;
}

}  // namespace

void MeasureEmbedded() {
  fmt::println("Embedded cluster: pods from created to Running");
  double first = 0;
  for (const int nodes : {1'000, 10'000}) {
    const Workload workload(nodes, nodes * 100);
    const double each = Simulate(workload) / workload.pods();
    if (first == 0) first = each;
    fmt::println(
        "  {:>5} nodes, {:>7} pods: {:.0f} pods per second, {:.1f} µs each ({:.2f} times the "
        "first), peak RSS {:.0f} MiB",
        nodes, workload.pods(), 1 / each, each * 1e6, each / first,
        MemoryKib(getpid(), "VmHWM") / 1024);
  }
}

}  // namespace kstage::bench
