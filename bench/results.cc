// The rows of recording a run and reporting it.
#include <algorithm>
#include <csignal>

#include "real/connected_user.h"
#include "results/recording.h"
#include "rig.h"
#include "rows.h"

namespace kstage::bench {
namespace {

std::unique_ptr<testing::Subprocess> StartRecording(const Run& run, const std::string& kubeconfig,
                                                    const std::string& path) {
  auto recorder = std::make_unique<testing::Subprocess>(
      std::vector<std::string>{run.kstage, "record", "--kubeconfig", kubeconfig, "--path", path});
  if (!recorder->WaitForOutput("recording to", 5min)) throw std::runtime_error(recorder->err());
  return recorder;
}

void StopRecording(testing::Subprocess& recorder) {
  recorder.Signal(SIGINT);
  if (recorder.Wait() != 0) throw std::runtime_error(recorder.err());
}

struct Recorded {
  int64_t changes = 0;
  int64_t pod_changes = 0;
  absl::flat_hash_set<Value> last_versions;
};

Recorded ReadBack(const std::string& path) {
  Recorded recorded;
  testing::Must(results::ReadRecording(path, [&](const results::Entry& entry) {
    recorded.last_versions.erase(entry.before);
    recorded.last_versions.insert(entry.after);
    if (entry.type != results::Entry::Type::kChange) return;
    ++recorded.changes;
    if (results::IsOfKind(entry.object(), kPod)) ++recorded.pod_changes;
  }));
  return recorded;
}

// The seconds that it takes.
double RunToItsEnd(std::vector<std::string> command) {
  const auto start = std::chrono::steady_clock::now();
  testing::Subprocess process(std::move(command));
  if (process.Wait(30min) != 0) throw std::runtime_error(process.err());
  return (std::chrono::steady_clock::now() - start) / 1.0s;
}

}  // namespace

void MeasureRecordedBurst(Run& run) {
  const Workload workload(500 / run.shrink, 10'000 / run.shrink);
  fmt::println("record-burst: the row burst, once, with {} pods and a recorder", workload.pods());
  Rig rig(workload);
  {
    const auto initializer = rig.Start(run.kstage, /*lease_seconds=*/0);
    rig.AwaitNodes();
  }
  rig.CreatePods(0, workload.pods());
  const testing::ScratchFolder folder;
  const std::string path = folder.path() / "burst.run";
  const int64_t earlier_writes = rig.PodWrites();
  const double server_start = rig.ServerCpu();
  const auto recorder = StartRecording(run, rig.world().real().kubeconfig(), path);
  const auto subject = rig.Start(run.kstage);
  rig.AwaitSampleOfPods(0, workload.pods());
  rig.Await("all pods", [&] { return rig.AllRunning(); });
  const double cpu = CpuSeconds(recorder->pid()), server_cpu = rig.ServerCpu() - server_start;
  const double peak_mib = MemoryKib(recorder->pid(), "VmHWM") / 1024;
  StopRecording(*recorder);

  const Recorded recorded = ReadBack(path);
  const auto size = static_cast<double>(std::filesystem::file_size(path));
  fmt::println(
      "  {} changes in {} bytes; {:.2f} s of CPU, the server {:.1f} s; peak RSS {:.0f} MiB",
      recorded.changes, size, cpu, server_cpu, peak_mib);
  const auto differs = [&](const Value& pod) { return !recorded.last_versions.contains(pod); };
  Report("writes of pods that the recording lacks",
         rig.PodWrites() - earlier_writes - recorded.pod_changes, 0);
  Report("pods that end otherwise in it", std::ranges::count_if(rig.world().List(kPod), differs),
         0);
  Report("CPU as a percentage of the server's", 100 * cpu / server_cpu, 5);
  Report("bytes of the whole file for each change", size / recorded.changes, 500);
}

void MeasureRecordedChurn(Run& run) {
  constexpr int kAlive = 1'000, kAtOnce = 100;
  const int pods = 100'000 / run.shrink;
  const Workload workload(100, kAlive);
  fmt::println("record-churn: {} pods pass through a served cluster that has {} at a time", pods,
               kAlive);
  const testing::ScratchFolder folder;
  const std::string kubeconfig = folder.path() / "kubeconfig", path = folder.path() / "churn.run";
  testing::Subprocess serve({run.kstage, "serve", "--nodes=100", "--kubeconfig", kubeconfig});
  if (!serve.WaitForOutput("serving on")) throw std::runtime_error(serve.err());
  const auto recorder = StartRecording(run, kubeconfig, path);
  testing::ConnectedUser user(kubeconfig);
  const ResourcePtr resource = testing::Must(user.session.Resolve(kPod));
  const auto queue = [&](Request request) {
    request.resource = resource;
    request.ns = "default";
    user.session.Queue(std::move(request),
                       [](ApiResult<Value> answer) { testing::Must(std::move(answer)); });
  };
  double first_quarter = 0, first_quarter_data = 0;
  for (int i = 0; i < pods; ++i) {
    queue({.verb = Request::Verb::kCreate, .body = workload.Pod(i)});
    if (i >= kAlive)
      queue({.verb = Request::Verb::kDelete,
             .name = std::string(ObjectView(workload.Pod(i - kAlive)).name())});
    if ((i + 1) % kAtOnce == 0) testing::Must(user.session.Drain());
    if (i != pods / 4) continue;
    first_quarter = MemoryKib(recorder->pid(), "VmRSS");
    first_quarter_data = MemoryKib(recorder->pid(), "RssAnon");
  }
  const double growth = MemoryKib(recorder->pid(), "RssAnon") - first_quarter_data;
  StopRecording(*recorder);
  fmt::println("  {} changes; the recorder's RSS {:.1f} MiB after the first quarter",
               ReadBack(path).changes, first_quarter / 1024);
  Report("percent that it grew since", 100 * growth / first_quarter, 5);
  serve.Signal(SIGTERM);
  serve.Wait();
}

void MeasureReport(Run& run) {
  const Workload workload(1'000 / run.shrink, 100'000 / run.shrink);
  fmt::println("report: {} pods of 100 Deployments, from created to Running; medians of {}",
               workload.pods(), run.repeats);
  const testing::ScratchFolder folder;
  const std::string path = folder.path() / "large.run";
  std::string manifests;
  for (const Value& deployment : workload.Deployments()) manifests += ToJson(deployment) + "\n";
  const double simulation =
      RunToItsEnd({run.kstage, "simulate", "-f", folder.Write("all.json", manifests),
                   fmt::format("--nodes={}", workload.nodes()), "--record", path});
  fmt::println("  the simulation took {:.1f} s, and made {} changes", simulation,
               ReadBack(path).changes);
  for (const std::string format : {"text", "html"}) {
    std::vector<double> times(run.repeats);
    for (double& time : times) {
      time = RunToItsEnd({run.kstage, "report", path, "-o", format, "--check",
                          fmt::format("run.pods.created == {}", workload.pods())});
    }
    fmt::println("  -o {} took {:.2f} of that", format, Median(times) / simulation);
    Report("seconds for -o " + format, Median(times), 10);
  }
}

}  // namespace kstage::bench
