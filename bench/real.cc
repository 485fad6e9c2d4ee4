#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "workload.h"
#include "world/world.h"

namespace kstage::bench {
namespace {

using testing::kNode;
using testing::kPod;
using testing::Must;
using testing::RealWorld;
using testing::Subprocess;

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

struct Figures {
  double seconds = 0;
  double cpu = 0;
  double server_cpu = 0;
  double idle_kib = 0;
  double final_kib = 0;
  double peak_kib = 0;
  size_t pod_bytes = 0;
};

double ServerCpu(RealWorld& world) {
  const ControlPlane& plane = world.real().plane();
  return CpuSeconds(*plane.pid(PlaneComponent::kApiServer)) +
         CpuSeconds(*plane.pid(PlaneComponent::kEtcd));
}

// Looks at single pods, as lists would cost the server more than the writes do.
void AwaitSample(RealWorld& world, const Workload& workload) {
  constexpr int kStep = 97;
  for (int i = workload.pods() - 1; i >= 0; i -= kStep) {
    const std::string name(ObjectView(workload.Pod(i)).name());
    if (!world.ReachesPhase(kPod, name, "Running"))
      throw std::runtime_error(name + " does not start");
  }
}

// The pods are there before the program starts, so the server's time is for its requests alone.
Figures Run(const std::string& program, const Workload& workload) {
  RealWorld world;
  const testing::ScratchFolder folder;
  std::vector<std::string> command{program, "--kubeconfig", world.real().kubeconfig(), "-c",
                                   folder.Write("options.yaml", kOptions)};
  if (testing::HasCorpus())
    command.insert(command.end(), {"-c", testing::Corpus("kwok/kustomize/stage/fast")});
  const auto all = [](int count, auto make) {
    return std::views::iota(0, count) | std::views::transform(make) |
           std::ranges::to<std::vector>();
  };

  Figures figures;
  world.CreateAll(kNode, all(workload.nodes(), [&](int i) { return workload.Node(i); }));
  {
    std::vector<std::string> without_leases = command;
    without_leases.emplace_back("--node-lease-duration-seconds=0");
    const Subprocess idle(without_leases);
    const auto ready = [](const Value& node) { return node["status"]["phase"] == "Running"; };
    if (!world.Eventually([&] { return std::ranges::all_of(world.List(kNode), ready); }))
      throw std::runtime_error(idle.err());
    figures.idle_kib = MemoryKib(idle.pid(), "VmRSS");
  }
  world.CreateAll(kPod, all(workload.pods(), [&](int i) { return workload.Pod(i); }));

  command.emplace_back("--node-lease-duration-seconds=40");
  const double server_start = ServerCpu(world);
  const Time start = world.executor().Now();
  const Subprocess subject(command);
  AwaitSample(world, workload);
  const bool done = world.Eventually([&] {
    world.executor().RunFor(500ms);
    figures.seconds = std::chrono::duration<double>(world.executor().Now() - start).count();
    figures.cpu = CpuSeconds(subject.pid());
    figures.server_cpu = ServerCpu(world) - server_start;
    const std::vector<Value> pods = world.List(kPod);
    figures.pod_bytes = ToJson(pods[0]).size();
    return std::ranges::all_of(
        pods, [](const Value& pod) { return pod["status"]["phase"] == "Running"; });
  });
  if (!done) throw std::runtime_error(subject.err());
  figures.final_kib = MemoryKib(subject.pid(), "VmRSS");
  figures.peak_kib = MemoryKib(subject.pid(), "VmHWM");
  return figures;
}

void Print(std::string_view name, const Figures& run, const Workload& workload) {
  fmt::println(
      "  {:<6}  {:.0f} µs of CPU per pod: {:.1f}% of the API server's and etcd's {:.0f} µs; all "
      "Running in {:.1f} s",
      name, run.cpu / workload.pods() * 1e6, 100 * run.cpu / run.server_cpu,
      run.server_cpu / workload.pods() * 1e6, run.seconds);
  fmt::println(
      "          RSS {:.1f} MiB with nodes alone, {:.2f} KiB more per pod of {} bytes, peak {:.1f} "
      "MiB",
      run.idle_kib / 1024, (run.final_kib - run.idle_kib) / workload.pods(), run.pod_bytes,
      run.peak_kib / 1024);
}

}  // namespace

void MeasureReal(const std::string& kstage, const std::string& kwok) {
  const Workload workload(500, 10'000);
  fmt::println("Real API server: {} nodes with leases, {} pods from Pending to Running, by {}",
               workload.nodes(), workload.pods(),
               testing::HasCorpus() ? "KWOK's stage/fast" : "the pack fast");
  const Figures ours = Run(kstage, workload);
  Print("kstage", ours, workload);
  if (kwok.empty() || !testing::HasCorpus()) {
    return fmt::println("  The peer was absent: it needs KWOK=path/to/kwok and the corpus.");
  }
  const Figures theirs = Run(kwok, workload);
  Print("kwok", theirs, workload);
  fmt::println("  kstage against kwok: CPU {:.3f}, time {:.2f}, peak RSS {:.2f}",
               ours.cpu / theirs.cpu, ours.seconds / theirs.seconds,
               ours.peak_kib / theirs.peak_kib);
}

}  // namespace kstage::bench
