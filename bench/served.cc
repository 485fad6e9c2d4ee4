// The rows of the served cluster, beside the real control plane.
#include <algorithm>
#include <csignal>
#include <future>
#include <stop_token>
#include <thread>

#include "local_cluster/readiness.h"
#include "real/connected_user.h"
#include "real/user_home.h"
#include "rows.h"
#include "workload.h"
#include "world/world.h"

namespace kstage::bench {
namespace {

using testing::ConnectedUser;
using testing::Must;

class Stopwatch {
 public:
  double seconds() const { return (std::chrono::steady_clock::now() - start_) / 1.0s; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Start {
  double seconds = 0;
  double mib = 0;
};

Start StartRealServer() {
  const testing::ScratchFolder folder;
  const Stopwatch watch;
  const auto plane = Must(ControlPlane::Start({.folder = folder.path()}));
  return {watch.seconds(), (MemoryKib(*plane->pid(PlaneComponent::kEtcd), "VmRSS") +
                            MemoryKib(*plane->pid(PlaneComponent::kApiServer), "VmRSS")) /
                               1024};
}

// Like the real one, it counts as started once /readyz says so.
Start StartServed(const Run& run) {
  const testing::ScratchFolder folder;
  const ReservedPort port = Must(ReservedPort::Reserve());
  EventLoop loop;
  const auto client = Must(ProbeClient(loop, port.https_url(), {}));
  const Stopwatch watch;
  testing::Subprocess serve({run.kstage, "serve", fmt::format("--port={}", port.number())},
                            {.environment = {{"TMPDIR", folder.path()}}});
  while (StatusOfGet(loop, *client, "/readyz") != 200) {
    if (serve.Wait(1ms)) throw std::runtime_error(serve.err());
  }
  const double seconds = watch.seconds();
  serve.WaitForOutput("export ");
  const Start start{seconds, MemoryKib(serve.pid(), "VmRSS") / 1024};
  serve.Signal(SIGTERM);
  serve.Wait();
  return start;
}

// It asks for one Deployment at a time, since what it asks counts as the server's work.
void RollOut(ConnectedUser& user, const Workload& workload) {
  const KindRef kind{"apps/v1", "Deployment"};
  const ResourcePtr resource = Must(user.session.Resolve(kind));
  const std::vector<Value> deployments = workload.Deployments();
  for (const Value& deployment : deployments)
    Must(user.session.Send({.verb = Request::Verb::kCreate,
                            .resource = resource,
                            .ns = "default",
                            .body = deployment}));
  const Stopwatch watch;
  for (const Value& deployment : deployments) {
    while (Must(user.session.Get(kind, ObjectKey::Of(deployment)))["status"]["readyReplicas"]
               .integer() < deployment["spec"]["replicas"].integer()) {
      if (watch.seconds() > 3600) throw std::runtime_error("waited in vain for the pods");
      user.loop.RunFor(50ms);
    }
  }
}

struct RolloutCost {
  double seconds = 0;
  double cpu = 0;  // For each pod, of all but the real scheduler and controller manager.
};

RolloutCost RollOutOn(const Run& run, const Workload& workload, std::vector<std::string> flags) {
  const testing::UserHome home(run.kstage);
  flags.insert(flags.begin(), {"create", "cluster", fmt::format("--nodes={}", workload.nodes())});
  home.Kstage(flags);
  const bool has_etcd = home.Kstage({"get", "components"}).contains("etcd");
  const auto cpu = [&] {
    return CpuSeconds(home.PidOf("kube-apiserver")) +
           (has_etcd ? CpuSeconds(home.PidOf("etcd")) + CpuSeconds(home.PidOf("kwok-controller"))
                     : 0);
  };
  ConnectedUser user(home.kubeconfig());
  const double before = cpu();
  const Stopwatch watch;
  RollOut(user, workload);
  return {watch.seconds(), (cpu() - before) / workload.pods()};
}

template <typename T>
double MedianOf(const std::vector<T>& runs, double T::* field) {
  std::vector<double> figures(runs.size());
  std::ranges::transform(runs, figures.begin(), field);
  return Median(std::move(figures));
}

RolloutCost TellRollouts(std::string_view name, const std::vector<RolloutCost>& runs) {
  const RolloutCost median{MedianOf(runs, &RolloutCost::seconds),
                           MedianOf(runs, &RolloutCost::cpu)};
  fmt::println("  {:<32} {:.1f} s, {:.0f} µs of CPU for each pod", name, median.seconds,
               median.cpu * 1e6);
  return median;
}

// For a thread of its own, so that the time which the informer takes here does not count.
double LongestGet(const std::stop_token& stop, const ClientConfig& config) {
  EventLoop loop;
  const auto client = Must(ProbeClient(loop, config.server.ToString(), config.credential.identity));
  double longest = 0;
  while (!stop.stop_requested()) {
    const Stopwatch watch;
    const std::optional<int> status = StatusOfGet(loop, *client, "/api/v1/nodes/node-0");
    if (status && *status != 200)
      throw std::runtime_error(fmt::format("a GET was answered with {}", *status));
    if (!status && watch.seconds() < 1) throw std::runtime_error("a GET was not answered");
    longest = std::max(longest, watch.seconds());
    loop.RunFor(20ms);
  }
  return longest;
}

}  // namespace

void MeasureServedStart(Run& run) {
  fmt::println("served-start: from the command to the first success of /readyz; medians of {}",
               run.repeats);
  std::vector<Start> real_runs, our_runs;
  for (int i = 0; i < run.repeats; ++i) {
    real_runs.push_back(StartRealServer());
    our_runs.push_back(StartServed(run));
  }
  const Start real{MedianOf(real_runs, &Start::seconds), MedianOf(real_runs, &Start::mib)};
  const Start ours{MedianOf(our_runs, &Start::seconds), MedianOf(our_runs, &Start::mib)};
  fmt::println(
      "  kstage serve {:.3f} s and {:.1f} MiB; etcd and the API server {:.2f} s and {:.0f} MiB",
      ours.seconds, ours.mib, real.seconds, real.mib);
  Report("time against theirs", ours.seconds / real.seconds, 1.0 / 30);
  Report("RSS against theirs", ours.mib / real.mib, 1.0 / 8);
}

void MeasureServedBurst(Run& run) {
  const Workload workload(500 / run.shrink, 10'000 / run.shrink);
  fmt::println("served-burst: {} nodes, until {} pods of 100 Deployments are Ready; medians of {}",
               workload.nodes(), workload.pods(), run.repeats);
  std::vector<RolloutCost> real_runs, served_runs, stand_in_runs;
  for (int i = 0; i < run.repeats; ++i) {
    real_runs.push_back(RollOutOn(run, workload, {"--runtime=binary"}));
    served_runs.push_back(RollOutOn(
        run, workload, {"--runtime=embedded", "--enable=kube-scheduler,kube-controller-manager"}));
    stand_in_runs.push_back(RollOutOn(run, workload, {"--runtime=embedded"}));
  }
  const RolloutCost real = TellRollouts("the real control plane", real_runs);
  const RolloutCost served = TellRollouts("embedded, with the real programs", served_runs);
  const RolloutCost stand_ins = TellRollouts("embedded, with stand-ins", stand_in_runs);
  Report("CPU against that of the API server, etcd and kstage", served.cpu / real.cpu, 1.0 / 15);
  Report("time with the real programs", served.seconds / real.seconds, 0.55);
  Report("time with stand-ins", stand_ins.seconds / real.seconds, 1.0 / 20);
}

void MeasureServedScale(Run& run) {
  const Workload workload(10'000 / run.shrink, 1'000'000 / run.shrink);
  fmt::println(
      "served-scale: {} nodes with 40 s Leases, {} pods, an informer on them, and a paged list",
      workload.nodes(), workload.pods());
  const testing::ScratchFolder folder;
  const std::string kubeconfig = folder.path() / "kubeconfig";
  testing::Subprocess serve({run.kstage, "serve", "--no-managed-fields",
                             fmt::format("--nodes={}", workload.nodes()), "--kubeconfig",
                             kubeconfig});
  if (!serve.WaitForOutput("serving on", 5min)) throw std::runtime_error(serve.err());
  ConnectedUser user(kubeconfig);
  std::packaged_task<double(std::stop_token)> gets(
      std::bind_back(LongestGet, testing::LoadKubeconfig(kubeconfig)));
  std::future<double> longest_get = gets.get_future();
  std::jthread getter(std::move(gets));

  Metrics metrics;
  Runtime informers(user.loop, user.cluster, metrics, {});
  Duration longest_gap{};
  const Collection::Listener leases(
      informers.cache().Open(kLease, {.ns = "kube-node-lease"}),
      {.on_change = [&](const ObjectKey&, const Value& before, const Value& after) {
        if (before.is_null() || after.is_null()) return;
        longest_gap =
            std::max(longest_gap, LeaseView(after).renewed() - LeaseView(before).renewed());
      }});
  const std::shared_ptr<Collection> pods = informers.cache().Open(kPod);
  const Stopwatch watch;
  RollOut(user, workload);
  if (!user.loop.RunUntil([&] { return std::ssize(*pods) == workload.pods(); },
                          user.loop.Now() + 10min))
    throw std::runtime_error("the informer has not got all pods");
  const double ready = watch.seconds();
  int listed = 0;
  Must(user.session.ForEach({Must(user.session.Resolve(kPod))}, 500,
                            [&](const Value&) { ++listed; }));
  if (listed != workload.pods())
    throw std::runtime_error(fmt::format("the list has {} pods", listed));
  fmt::println("  {:.1f} s until all are Ready, {:.1f} s for the list; {:.1f} s of CPU", ready,
               watch.seconds() - ready, CpuSeconds(serve.pid()));

  getter.request_stop();
  const Time end = user.loop.Now();
  const std::vector<Value> last = Must(user.session.List(kLease, "kube-node-lease"));
  if (std::ssize(last) != workload.nodes()) throw std::runtime_error("some nodes have no Lease");
  for (const Value& lease : last)
    longest_gap = std::max(longest_gap, end - LeaseView(lease).renewed());
  Report("GiB of peak RSS", MemoryKib(serve.pid(), "VmHWM") / 1024 / 1024, 4);
  Report("seconds of the longest gap in a Lease", longest_gap / 1.0s, 40);
  Report("milliseconds of the longest GET", longest_get.get() * 1000, 250);
  serve.Signal(SIGTERM);
  serve.Wait();
}

}  // namespace kstage::bench
