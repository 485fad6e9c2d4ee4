// The rows on a real API server.
#include <algorithm>

#include "rig.h"
#include "rows.h"

namespace kstage::bench {
namespace {

constexpr std::string_view kNoPeer =
    "  The peer was absent: it needs KWOK=path/to/kwok and the corpus.";

double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
double Mib(pid_t pid, const std::string& field = "VmRSS") { return MemoryKib(pid, field) / 1024; }

struct Burst {
  double seconds = 0;
  double cpu = 0;
  double server_cpu = 0;
  double writes = 0;
  double peak_mib = 0;
};

// The pods are there before the program starts, so the server's time is for its requests alone.
Burst RunBurst(Rig& rig, const std::string& program, int pods) {
  const double server_start = rig.ServerCpu();
  const Time start = rig.world().executor().Now();
  const auto subject = rig.Start(program);
  rig.AwaitSampleOfPods(0, pods);
  Burst burst;
  rig.Await("all pods", [&] {
    rig.world().executor().RunFor(500ms);
    burst = {.seconds = Seconds(rig.world().executor().Now() - start),
             .cpu = CpuSeconds(subject->pid()) / pods,
             .server_cpu = (rig.ServerCpu() - server_start) / pods};
    return rig.AllRunning();
  });
  burst.peak_mib = Mib(subject->pid(), "VmHWM");
  burst.writes = static_cast<double>(rig.PodWrites()) / pods;
  return burst;
}

// The program's CPU seconds for each pod, from when it has settled on the nodes.
double RunSteadily(const Workload& workload, const std::string& program, int per_second) {
  constexpr int kTicksPerSecond = 10;
  Rig rig(workload);
  Executor& clock = rig.world().executor();
  const auto subject = rig.Start(program);
  rig.AwaitNodes();
  clock.RunFor(5s);
  const double before = CpuSeconds(subject->pid());
  Time next = clock.Now();
  for (int made = 0; made < workload.pods(); made += per_second / kTicksPerSecond) {
    rig.CreatePods(made, std::min(workload.pods(), made + per_second / kTicksPerSecond));
    next += Duration(1s) / kTicksPerSecond;
    clock.RunUntil([] { return false; }, next);
  }
  rig.Await("all pods", [&] { return rig.AllRunning(); });
  return (CpuSeconds(subject->pid()) - before) / workload.pods();
}

Burst Medians(std::string_view name, std::vector<Burst> runs) {
  Burst median;
  for (const auto field :
       {&Burst::seconds, &Burst::cpu, &Burst::server_cpu, &Burst::writes, &Burst::peak_mib}) {
    std::ranges::sort(runs, {}, field);
    median.*field = runs[runs.size() / 2].*field;
  }
  fmt::println(
      "  {:<6} {:.0f} µs of CPU and {:.3f} writes per pod, the server {:.0f} µs; {:.1f} s; peak "
      "RSS {:.1f} MiB",
      name, median.cpu * 1e6, median.writes, median.server_cpu * 1e6, median.seconds,
      median.peak_mib);
  return median;
}

}  // namespace

void MeasureBurst(Run& run) {
  const Workload workload(500 / run.shrink, 10'000 / run.shrink);
  fmt::println("burst: {} nodes with leases, {} pods from Pending to Running; medians of {}",
               workload.nodes(), workload.pods(), run.repeats);
  Rig rig(workload);
  {
    const auto initializer = rig.Start(run.kstage, /*lease_seconds=*/0);
    rig.AwaitNodes();
  }
  const double before = rig.ServerCpu();
  rig.CreatePods(0, workload.pods());
  const double create_cpu = (rig.ServerCpu() - before) / workload.pods();
  rig.Save();

  const bool has_peer = !run.kwok.empty() && testing::HasCorpus();
  std::vector<Burst> our_runs, peer_runs;
  for (int i = 0; i < run.repeats; ++i) {
    if (i > 0) rig.Restore();
    our_runs.push_back(RunBurst(rig, run.kstage, workload.pods()));
    if (!has_peer) continue;
    rig.Restore();
    peer_runs.push_back(RunBurst(rig, run.kwok, workload.pods()));
  }
  const Burst ours = Medians("kstage", our_runs);
  run.server_cpu_per_pod = create_cpu + ours.server_cpu;
  Report("writes for each pod", ours.writes, 1);
  if (!has_peer) return fmt::println("{}", kNoPeer);
  const Burst theirs = Medians("kwok", peer_runs);
  Report("CPU against KWOK's", ours.cpu / theirs.cpu, 0.1);
  Report("time against KWOK's", ours.seconds / theirs.seconds, 1.1);
  Report("peak RSS against KWOK's", ours.peak_mib / theirs.peak_mib, 1);
}

void MeasureSteady(Run& run) {
  constexpr int kPerSecond = 100;
  const Workload workload(200 / run.shrink, 3'000 / run.shrink);
  fmt::println("steady: {} known nodes with leases, {} pods at {} a second; medians of {}",
               workload.nodes(), workload.pods(), kPerSecond, run.repeats);
  const bool has_peer = !run.kwok.empty() && testing::HasCorpus();
  std::vector<double> ours, theirs;
  for (int i = 0; i < run.repeats; ++i) {
    ours.push_back(RunSteadily(workload, run.kstage, kPerSecond));
    if (has_peer) theirs.push_back(RunSteadily(workload, run.kwok, kPerSecond));
  }
  fmt::println("  kstage {:.0f} µs of CPU per pod", Median(ours) * 1e6);
  if (!has_peer) return fmt::println("{}", kNoPeer);
  fmt::println("  kwok   {:.0f} µs of CPU per pod", Median(theirs) * 1e6);
  Report("CPU against KWOK's", Median(ours) / Median(theirs), 0.07);
}

void MeasureMemory(Run& run) {
  const Workload workload(500 / run.shrink, 20'000 / run.shrink);
  fmt::println("memory: {} nodes with leases, and then {} pods", workload.nodes(), workload.pods());
  Rig rig(workload);
  const auto subject = rig.Start(run.kstage);
  const auto at_rest = [&] {
    rig.world().executor().RunFor(5s);
    return Mib(subject->pid());
  };
  rig.AwaitNodes();
  const double idle = at_rest();
  rig.CreatePods(0, workload.pods());
  rig.AwaitSampleOfPods(0, workload.pods());
  rig.Await("all pods", [&] { return rig.AllRunning(); });
  const double loaded = at_rest();
  fmt::println("  A pod is {} bytes of JSON without managedFields.",
               ToJson(rig.world().Get(kPod, ObjectView(workload.Pod(0)).name())).size());
  fmt::println("  RSS is {:.1f} MiB with the nodes alone.", idle);
  Report("KiB of RSS for each pod", (loaded - idle) * 1024 / workload.pods(), 2);
}

void MeasureLeases(Run& run) {
  const Workload workload(3'000 / run.shrink, 10'000 / run.shrink);
  fmt::println("leases: {} nodes with 40 s leases, during a burst of {} pods", workload.nodes(),
               workload.pods());
  Rig rig(workload);
  testing::RealWorld& world = rig.world();
  const auto subject = rig.Start(run.kstage);
  rig.AwaitNodes();

  // A gap ends when its renewal is seen here, which is later than it landed.
  Metrics metrics;
  Runtime observer(world.executor(), world.real().cluster(), metrics, {});
  Duration longest{};
  const Collection::Listener leases(
      observer.cache().Open(kLease, {.ns = "kube-node-lease"}),
      {.on_change = [&](const ObjectKey&, const Value& before, const Value&) {
        if (!before.is_null())
          longest = std::max(longest, world.executor().Now() - LeaseView(before).renewed());
      }});
  rig.Await("the Leases", [&] { return leases->synced(); });
  rig.CreatePods(0, workload.pods());
  rig.AwaitSampleOfPods(0, workload.pods());
  for (const ObjectKey& key : leases->Keys()) {
    longest = std::max(longest, world.executor().Now() - LeaseView(leases->Find(key)).renewed());
  }
  Report("seconds of the longest gap in a Lease", Seconds(longest), 40);
}

void MeasureRealChurn(Run& run) {
  constexpr int kAlive = 1'000, kPerSecond = 20;
  const int seconds = 20 * 60 / run.shrink;
  const Workload workload(100, kAlive);
  fmt::println("real-churn: {} pods, of which {} a second are replaced, for {} s", kAlive,
               kPerSecond, seconds);
  Rig rig(workload);
  Executor& clock = rig.world().executor();
  const auto subject = rig.Start(run.kstage);
  rig.CreatePods(0, kAlive);
  const Time start = clock.Now();
  double first_quarter = 0, first_quarter_data = 0;
  int next = kAlive;
  for (int second = 0; second < seconds; ++second, next += kPerSecond) {
    rig.CreatePods(next, next + kPerSecond);
    for (int i = next; i < next + kPerSecond; ++i)
      rig.world().Delete(kPod, ObjectView(workload.Pod(i - kAlive)).name());
    clock.RunUntil([] { return false; }, start + (second + 1) * 1s);
    if (second != seconds / 4) continue;
    first_quarter = Mib(subject->pid());
    first_quarter_data = Mib(subject->pid(), "RssAnon");
  }
  rig.Await("the old pods to go",
            [&] { return rig.world().List(kPod).size() == kAlive && rig.AllRunning(); });
  fmt::println("  RSS {:.1f} MiB after the first quarter", first_quarter);
  // The kernel may drop pages of idle code meanwhile, which would hide growth.
  const double growth = Mib(subject->pid(), "RssAnon") - first_quarter_data;
  Report("percent that it grew since", 100 * growth / first_quarter, 5);
}

}  // namespace kstage::bench
