// Things break on a real control plane while an engine is in the middle of a burst of pods.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "world/world.h"

namespace kstage::testing {
namespace {

constexpr int kPods = 120;

class MidBurst : public ::testing::Test {
 protected:
  // Without the watch cache, the API server's history is etcd's, so a compaction is felt.
  static void SetUpTestSuite() {
    shared_ = std::make_unique<RealWorld>(ControlPlaneOptions{
        .extra_flags = {{PlaneComponent::kApiServer, {"--watch-cache=false"}}}});
  }
  static void TearDownTestSuite() { shared_.reset(); }

  void SetUp() override {
    config_.limits.ping_interval = 1s;
    w.Apply(Node(node_));
    std::vector<Value> pods;
    pods.reserve(kPods);
    for (int i = 0; i < kPods; ++i) pods.push_back(Pod(fmt::format("{}-{}", node_, i), node_));
    w.CreateAll(kPod, pods);
  }

  // A running one crashes first.
  void StartEngine() {
    engine_.reset();
    connection_.emplace(w.real().executor(), config_);
    Configuration configuration = World::Configured(
        {.options = fmt::format(
             "{{nodeLeaseDurationSeconds: 3, cidr: 10.0.0.0/16, manageSingleNode: {}}}", node_)});
    configuration.runtime.write_window = 8;
    configuration.kubelet.identity = fmt::format("engine-{}", ++engines_);
    configuration.kubelet.election_namespace = "kube-system";
    engine_.emplace(w.executor(), *connection_, configuration, &counter_);
  }

  void StartBurst() {
    StartEngine();
    ASSERT_TRUE(w.real().Eventually([&] { return counter_.pods >= 10; }));
    ASSERT_LT(counter_.pods, kPods);
  }

  void ExpectRecovery() {
    const auto running = [](const Value& pod) { return pod["status"]["phase"] == "Running"; };
    std::vector<Value> pods;
    ASSERT_TRUE(w.Eventually([&] {
      const ApiResult<std::vector<Value>> listed = w.user().List(kPod);
      return listed && std::ranges::all_of(pods = *listed, running) &&
             engine_->health().failing.empty();
    }));
    std::set<std::string_view> addresses;
    for (const Value& pod : pods) addresses.insert(pod["status"]["podIP"].str());
    EXPECT_EQ(addresses.size(), pods.size());

    const Value lease = w.Get(kLease, "kube-node-lease/" + node_);
    EXPECT_TRUE(w.Eventually([&] { return w.Get(kLease, "kube-node-lease/" + node_) != lease; }));
    EXPECT_TRUE(w.List(kPod) == pods) << "pods were written after all were Running";
    w.Apply(Pod(node_ + "-late", node_));
    EXPECT_TRUE(w.ReachesPhase(kPod, node_ + "-late", "Running"));
  }

  void AwaitTrouble() {
    ASSERT_TRUE(w.real().Eventually([&] { return !engine_->health().failing.empty(); }));
  }

  struct Counter final : stage::Observer {
    void OnFiring(const stage::Firing& firing) override {
      pods += firing.stage.kind == kPod ? 1 : 0;
    }
    int pods = 0;
  };

  static inline std::unique_ptr<RealWorld> shared_;
  static inline int engines_ = 0;
  RealWorld& w = *shared_;
  ControlPlane& plane = w.real().plane();
  const std::string node_ = fmt::format("n{}", ++engines_);
  ClientConfig config_ = LoadKubeconfig(w.real().kubeconfig());
  Counter counter_;
  std::optional<RemoteCluster> connection_;
  std::optional<Engine> engine_;
};

TEST_F(MidBurst, TheApiServerIsKilled) {
  StartBurst();
  plane.Kill(PlaneComponent::kApiServer);
  AwaitTrouble();
  Must(plane.Restart(PlaneComponent::kApiServer));
  ExpectRecovery();
}

TEST_F(MidBurst, EtcdIsKilled) {
  StartBurst();
  Must(plane.Restart(PlaneComponent::kEtcd));
  ExpectRecovery();
}

TEST_F(MidBurst, TheEngineIsKilled) {
  StartBurst();
  StartEngine();
  ExpectRecovery();
}

TEST_F(MidBurst, TheConnectionStallsSilently) {
  StartBurst();
  const pid_t server = plane.pid(PlaneComponent::kApiServer).value();
  kill(server, SIGSTOP);
  const bool noticed = w.real().Eventually(
      [&] { return !engine_->metrics().Render().contains("\nkstage_write_failures_total 0\n"); });
  kill(server, SIGCONT);
  EXPECT_TRUE(noticed);
  ExpectRecovery();
}

TEST_F(MidBurst, EtcdIsCompactedPastTheWatch) {
  StartBurst();
  // The engine's loop stands still from here until the API server is back.
  const std::string gone = node_ + "-0";
  const pid_t etcd = plane.pid(PlaneComponent::kEtcd).value();
  const std::string flags = Contents(fmt::format("/proc/{}/cmdline", etcd));
  const size_t url = flags.find("http://", flags.find("--listen-client-urls"));
  w.real().Kubectl({"delete", "pod", gone, "--force", "--grace-period=0"});
  const std::string revision =
      w.real().Kubectl({"create", "configmap", node_, "-o=jsonpath={.metadata.resourceVersion}"});
  const Finished compacted = Subprocess::Run(
      {"etcdctl", "--endpoints", flags.c_str() + url, "compact", "--physical", revision});
  ASSERT_EQ(compacted.exit_code, 0) << compacted.err;
  Must(plane.Restart(PlaneComponent::kApiServer));
  ExpectRecovery();
  EXPECT_TRUE(engine_->runtime().cache().Open(kPod)->Find({"default", gone}).is_null());
}

TEST_F(MidBurst, TheTokenIsRevokedAndItsFileRotated) {
  const ScratchFolder folder;
  const auto new_token = [&](const std::string& account) {
    w.real().Kubectl({"create", "serviceaccount", account});
    w.real().Kubectl({"create", "clusterrolebinding", account, "--clusterrole=cluster-admin",
                      "--serviceaccount=default:" + account});
    return w.real().Kubectl({"create", "token", account});
  };
  const std::string first = new_token("first"), second = new_token("second");
  const std::string file = folder.Write("token", first);
  const Value kubeconfig = Yaml(Contents(w.real().kubeconfig()));
  const Value user = kubeconfig["users"].at(0).With("user", Value::Object({{"tokenFile", file}}));
  config_ = LoadKubeconfig(
      folder.Write("config", ToYaml(kubeconfig.With("users", Value::Array({user})))));
  StartBurst();
  // The server trusts a token that it has checked for ten seconds more, unless it restarts.
  w.real().Kubectl({"delete", "serviceaccount", "first"});
  Must(plane.Restart(PlaneComponent::kApiServer));
  ASSERT_TRUE(w.real().Eventually([&] {
    return std::ranges::any_of(engine_->health().failing,
                               [](auto& line) { return line.contains("credentials"); });
  }));
  folder.Write("token", second);
  ExpectRecovery();
}

TEST_F(MidBurst, TheNodesLeaseIsDeleted) {
  StartBurst();
  w.real().Kubectl({"-n", "kube-node-lease", "delete", "lease", node_});
  ExpectRecovery();
}

}  // namespace
}  // namespace kstage::testing
