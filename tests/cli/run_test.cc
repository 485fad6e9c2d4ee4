// The binary against a real API server.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "cli/kstage.h"
#include "engine/crds.h"
#include "net/http_client.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

// `kstage run`, with its status routes on a free port.
class Instance {
 public:
  Instance(RealWorld& world, std::vector<std::string> flags, const std::string& kubeconfig = "")
      : loop_(world.real().executor()), process_([&] {
          flags.insert(flags.begin(),
                       {"--kubeconfig", kubeconfig.empty() ? world.real().kubeconfig() : kubeconfig,
                        "--manage-all-nodes=true", "--server-address=127.0.0.1:0"});
          return KstageCommand(flags);
        }()) {
    if (!process_.WaitForOutput("running ")) throw std::runtime_error(process_.err());
    const std::string log = process_.err();
    const size_t start = log.find("127.0.0.1:");
    client_ = std::make_unique<HttpClient>(
        loop_, Route{.server = Must(Url::Parse("http://" +
                                               log.substr(start, log.find('\n', start) - start)))});
  }

  HttpResponse Get(const std::string& path) {
    return Must(Await<Result<HttpResponse>>(
        loop_, [&](const auto& reply) { client_->Send({.target = path}, reply); }));
  }
  Subprocess& process() { return process_; }

 private:
  EventLoop& loop_;
  Subprocess process_;
  std::unique_ptr<HttpClient> client_;
};

TEST(Run, TheFirstScrapeOfALiveMetricIsAnswered) {
  RealWorld w;
  w.InstallCrds(Crds());
  w.Apply(Node("n1"));
  w.Apply(Yaml(R"({apiVersion: kwok.x-k8s.io/v1alpha1, kind: Metric, metadata: {name: use}, spec: {
      path: '/metrics/nodes/{nodeName}/use',
      metrics: [{name: node_memory, kind: gauge, dimension: node, value: 'node.Usage("memory")'}]}})"));
  for (const char* path :
       {"/metrics/nodes/n1/use", "/discovery/prometheus", "/apis/metrics.k8s.io/v1beta1/nodes"}) {
    Instance kstage(
        w, {"--enable-crds=Metric,ClusterResourceUsage", "--node-lease-duration-seconds=0"});
    const HttpResponse first = kstage.Get(path);
    EXPECT_EQ(first.status, 200) << path << ": " << first.body;
    EXPECT_TRUE(first.body.contains("node_memory 0") || first.body.contains("n1")) << first.body;
  }
}

TEST(Run, KwoksFastSetRunsAHundredNodesAndAThousandPods) {
  KSTAGE_NEEDS_CORPUS();
  RealWorld w;
  Instance kstage(w,
                  {"-c", Corpus("kwok/kustomize/stage/fast"), "--node-lease-duration-seconds=40"});
  std::vector<Value> nodes, pods;
  for (int i = 0; i < 100; ++i) {
    nodes.push_back(Node(fmt::format("n{}", i),
                         i % 2 == 0 ? "{}" : fmt::format("spec: {{podCIDR: 10.1.{}.0/24}}", i)));
  }
  for (int i = 0; i < 1000; ++i)
    pods.push_back(Pod(fmt::format("p{}", i), fmt::format("n{}", i % 100)));
  w.CreateAll(kNode, nodes);
  w.CreateAll(kPod, pods);
  const auto fired = [&](std::string_view stage, int count) {
    return w.Eventually([&] {
      return kstage.Get("/metrics")
          .body.contains(
              fmt::format("kstage_stage_fired_total{{stage=\"{}\"}} {}\n", stage, count));
    });
  };
  ASSERT_TRUE(fired("node-initialize", 100) && fired("pod-ready", 1000)) << kstage.process().err();
  for (const Value& node : w.List(kNode)) EXPECT_EQ(ObjectView(node).readiness().status(), "True");
  std::set<std::string> ips;
  for (const Value& pod : w.List(kPod)) {
    EXPECT_EQ(pod["status"]["phase"], "Running");
    ips.emplace(pod["status"]["podIP"].str());
  }
  EXPECT_EQ(ips.size(), 1000);
  for (int i = 0; i < 100; ++i)
    EXPECT_FALSE(w.Get(kLease, fmt::format("kube-node-lease/n{}", i)).is_null());

  w.Apply(Pod("job", "n0",
              "metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: j}]}"));
  EXPECT_TRUE(w.ReachesPhase(kPod, "job", "Succeeded"));
  w.real().Kubectl({"delete", "--raw", "/api/v1/namespaces/default/pods"});
  EXPECT_TRUE(w.Eventually([&] { return w.List(kPod).empty(); }));
  EXPECT_FALSE(kstage.process().err().contains("error")) << kstage.process().err();
}

TEST(Run, TellsItsHealthAndStopsCleanly) {
  RealWorld w;
  w.real().Kubectl({"apply", "-f", "-"}, Kstage({"manifests", "--crds"}).out);
  w.Apply(Node("n"));
  w.Apply(Pod("p", "n"));
  Instance kstage(w, {"--pack", "fast", "--enable-crds", "Stage"});
  ASSERT_TRUE(w.ReachesPhase(kPod, "p", "Running"));
  const auto status_becomes = [&](const char* path, int status) {
    return w.Eventually([&] { return kstage.Get(path).status == status; });
  };
  EXPECT_TRUE(status_becomes("/readyz", 200));
  for (const char* series :
       {"kstage_stage_failed_total{stage=\"pod-ready\"} 0", "kstage_queue_depth{",
        "kstage_write_duration_seconds_count", "kstage_lease_lateness_seconds_count"}) {
    EXPECT_TRUE(kstage.Get("/metrics").body.contains(series)) << series;
  }

  w.real().plane().Kill(PlaneComponent::kApiServer);
  EXPECT_TRUE(status_becomes("/readyz", 503) && status_becomes("/healthz", 503));
  EXPECT_EQ(kstage.Get("/livez").status, 200);
  Must(w.real().plane().Restart(PlaneComponent::kApiServer));
  EXPECT_TRUE(status_becomes("/readyz", 200));
  w.Apply(Pod("q", "n"));
  EXPECT_TRUE(w.ReachesPhase(kPod, "q", "Running"));

  kstage.process().Signal(SIGTERM);
  EXPECT_EQ(kstage.process().Wait(), 0);
  EXPECT_EQ(w.Get(kLease, "kube-node-lease/n")["spec"]["holderIdentity"], "");
}

TEST(Run, BadInputGetsOneMessage) {
  RealWorld w;
  const ScratchFolder folder;
  const Value node = w.Apply(Node("n"));
  const Finished bad = Kstage(
      {"run", "--kubeconfig", w.real().kubeconfig(), "--manage-all-nodes", "--pack", "fast", "-c",
       folder.Write("bad.yaml",
                    StageText("bad", "Pod", "selector: {matchCEL: [{expression: '1 +'}]}"))});
  EXPECT_EQ(bad.exit_code, 1);
  EXPECT_TRUE(bad.err.contains("bad.yaml:") && bad.err.contains("bad CEL")) << bad.err;
  EXPECT_EQ(w.Get(kNode, "n"), node);

  // Pods are forbidden, which suspends their Stages and no others.
  w.real().Kubectl(
      {"create", "clusterrole", "nodes", "--verb=*", "--resource=nodes,nodes/status,leases"});
  w.real().Kubectl(
      {"create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--user=limited"});
  ASSERT_TRUE(w.Eventually([&] {
    return w.real().TryKubectl({"auth", "can-i", "list", "nodes", "--as=limited"}).exit_code == 0;
  }));
  Instance limited(w, {}, Must(w.real().plane().AddUser("limited")));
  EXPECT_TRUE(w.ReachesPhase(kNode, "n", "Running"));
  EXPECT_TRUE(limited.Get("/readyz").body.starts_with("v1 Pod: pods is forbidden"));
  const std::string log = limited.process().err();
  EXPECT_TRUE(log.contains(
      R"("pod-ready", "pod-ready-again", "pod-complete", "pod-delete" are suspended: pods is forbidden: User "limited")"))
      << log;
  EXPECT_EQ(log.find("forbidden"), log.rfind("forbidden")) << log;

  w.real().plane().Kill(PlaneComponent::kApiServer);
  const Finished unreachable = Kstage(
      {"run", "--kubeconfig", w.real().kubeconfig(), "--manage-all-nodes", "--startup-timeout=1s"});
  EXPECT_EQ(unreachable.exit_code, 1);
  EXPECT_TRUE(unreachable.err.contains(w.real().plane().server()) &&
              unreachable.err.contains("refused"))
      << unreachable.err;
  EXPECT_EQ(std::ranges::count(unreachable.err, '\n'), 1) << unreachable.err;
}

}  // namespace
}  // namespace kstage::testing
