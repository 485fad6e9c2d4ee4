// `record` and `replay` as processes, on served and real clusters.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "net/http_client.h"
#include "real/connected_user.h"
#include "real/user_home.h"
#include "results/script.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

std::unique_ptr<Subprocess> StartRecorder(const std::string& kubeconfig, const std::string& path,
                                          std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"record", "--kubeconfig", kubeconfig, "--path", path});
  auto recorder = std::make_unique<Subprocess>(KstageCommand(flags));
  if (!recorder->WaitForOutput("recording to")) throw std::runtime_error(recorder->err());
  return recorder;
}

class OnServed : public ::testing::Test {
 protected:
  OnServed() {
    if (!serve_.WaitForOutput("serving on")) throw std::runtime_error(serve_.err());
    user_.emplace(kubeconfig_);
  }

  void Apply(const Value& manifest) { Must(user_->session.Apply(manifest)); }

  ScratchFolder folder_;
  std::string kubeconfig_ = folder_.path() / "kubeconfig";
  std::string path_ = folder_.path() / "a.run";
  Subprocess serve_{KstageCommand({"serve", "--nodes=1", "--kubeconfig", kubeconfig_})};
  std::optional<ConnectedUser> user_;
};

TEST_F(OnServed, AKilledRecorderLeavesWhatItHadSeen) {
  const auto recorder = StartRecorder(kubeconfig_, path_);
  Apply(Pod("p", ""));
  EXPECT_TRUE(Eventually([&] { return OutcomeIn(path_)["pods"]["startup"]["count"] == 1; }));
  recorder->Signal(SIGKILL);
  recorder->Wait();
  const Finished run =
      Kstage({"report", path_, "--check", "run.pods.bound == 1 && run.recording.cut"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(run.err.contains("is cut short")) << run.err;
}

TEST_F(OnServed, AFullDiskIsAnErrorAndLeavesWhatFitted) {
  Subprocess recorder({"bash", "-c",
                       R"(ulimit -f 8; exec "$0" record --kubeconfig "$1" --path "$2")",
                       KstageCommand({})[0], kubeconfig_, path_});
  ASSERT_TRUE(recorder.WaitForOutput("recording to"));
  for (int i = 0; i < 300; ++i) Apply(Pod(fmt::format("p{}", i), ""));
  EXPECT_EQ(recorder.Wait(), 1);
  EXPECT_TRUE(recorder.err().contains("cannot write " + path_)) << recorder.err();
  EXPECT_EQ(OutcomeIn(path_)["recording"]["cut"], true);
  EXPECT_GT(OutcomeIn(path_)["pods"]["created"].integer(), 10);
}

TEST_F(OnServed, RecordEndsWithItsCommandAndReadsSecretsOnlyIfNamed) {
  for (const std::string kind : {"pods", "secrets"}) {
    const std::string path = folder_.path() / kind;
    const Finished run =
        Kstage({"record", "--kubeconfig", kubeconfig_, "--path", path, "--kind", kind, "--", "sh",
                "-c", "kubectl create secret generic \"$0\" && exit 7", kind});
    EXPECT_EQ(run.exit_code, 7) << run.err;
    const auto is_secret = [](const results::Entry& entry) {
      return entry.after["kind"] == "Secret";
    };
    EXPECT_EQ(std::ranges::count_if(EntriesOf(path), is_secret), kind == "secrets" ? 2 : 0);
    EXPECT_EQ(OutcomeIn(path)["recording"]["cut"], false);
  }
}

TEST_F(OnServed, RecordRefusesBadOrdersAndLeavesNoFile) {
  for (const auto& [flag, says] :
       {std::pair("--kind=podz", "podz"), std::pair("--listen=0.0.0.0:0", "loopback")}) {
    const Finished run =
        Kstage({"record", "--kubeconfig", kubeconfig_, "--path", path_, "--for=1ms", flag});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_TRUE(run.err.contains(says)) << run.err;
    EXPECT_FALSE(std::filesystem::exists(path_));
  }
}

TEST_F(OnServed, TheLiveViewAnswersOnlyAtItsSecretAddress) {
  const auto recorder = StartRecorder(kubeconfig_, path_, {"--listen", ":0"});
  const std::string url = recorder->out().substr(0, recorder->out().find('\n'));
  ASSERT_TRUE(url.starts_with("http://127.0.0.1:"));
  const std::string secret = url.substr(url.rfind('/'));
  EXPECT_EQ(secret.size(), 33);
  HttpClient client(user_->loop, {.server = Must(Url::Parse(url.substr(0, url.rfind('/'))))});
  const auto get = [&](const std::string& target) {
    return Must(Await<Result<HttpResponse>>(
        user_->loop, [&](const auto& reply) { client.Send({.target = target}, reply); }));
  };
  EXPECT_EQ(get("/").status, 404);
  EXPECT_EQ(get(secret.substr(0, 32) + "x").status, 404);
  Apply(Pod("newcomer", ""));
  EXPECT_TRUE(Eventually([&] { return get(secret).body.contains("default/newcomer"); }));
  recorder->Signal(SIGINT);
  EXPECT_EQ(recorder->Wait(), 0);
  EXPECT_EQ(OutcomeIn(path_)["recording"]["cut"], false);
}

TEST_F(OnServed, ReplayRefusesRealNodesUnlessForced) {
  Apply(Node("metal", "status: {nodeInfo: {kubeletVersion: v1.34.1}}"));
  std::vector<std::string> command{"replay", "tests/results/version1.run", "--kubeconfig",
                                   kubeconfig_, "--speed=1000"};
  const Finished refused = Kstage(command);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_TRUE(refused.err.contains("the node metal is not simulated")) << refused.err;
  EXPECT_EQ(Must(user_->session.List(kDeployment)).size(), 0);
  command.emplace_back("--force");
  OutputOf(command);
  EXPECT_EQ(Must(user_->session.List(kDeployment)).size(), 2);
}

std::string Paths() {
  return fmt::format("{}:{}", std::filesystem::path(KstageCommand({})[0]).parent_path().string(),
                     std::getenv("PATH"));
}

TEST(Example, PackingNodesSparesTheLargePodsTheirWait) {
  const ScratchFolder folder;
  Subprocess compare({"examples/bin-packing/compare.sh", folder.path() / "out"},
                     {.environment = {{"PATH", Paths()}}});
  ASSERT_EQ(compare.Wait(3min), 0) << compare.err();
  EXPECT_TRUE(compare.out().contains("LeastAllocated.run  MostAllocated.run  difference"))
      << compare.out();
  EXPECT_TRUE(Contents(folder.path() / "out/report.html").contains("MostAllocated.run"));
  const std::string least = folder.path() / "out/LeastAllocated.run",
                    most = folder.path() / "out/MostAllocated.run";
  for (const std::string& path : {least, most}) EXPECT_EQ(OutcomeIn(path)["pods"]["created"], 10);
  // The nodes that the small pods are on decide whether the large ones fit.
  const auto nodes_of_small_pods = [](const std::string& path) {
    std::set<std::string> nodes;
    for (const results::Entry& entry : EntriesOf(path)) {
      const PodView pod(entry.after);
      if (pod.bound() && !pod.name().starts_with("train")) nodes.emplace(pod.node_name().str());
    }
    return nodes.size();
  };
  EXPECT_EQ(nodes_of_small_pods(least), 4);
  EXPECT_EQ(nodes_of_small_pods(most), 2);
}

// From each pod's creation to its condition PodScheduled, in ascending order.
std::vector<double> WaitsByConditions(World& world) {
  std::vector<double> waits;
  for (const Value& object : world.List(kPod)) {
    const PodView pod(object);
    if (pod.bound())
      waits.push_back((*pod.condition("PodScheduled").since() - pod.created()) / 1.0s);
  }
  std::ranges::sort(waits);
  return waits;
}

TEST(OnARealControlPlane, WaitsAgreeWithThePodsOwnAndARestartIsReported) {
  RealWorld world({.controller_manager = true, .scheduler = true});
  world.Start({.packs = {"kubelet"}});
  const ScratchFolder folder;
  const std::string path = folder.path() / "a.run";
  const auto recorder = StartRecorder(world.real().kubeconfig(), path);
  world.Apply(Node("a", "status: {allocatable: {cpu: '2', pods: '10'}}"));
  // The pods are bare, and the Job makes none. While its caches catch up with a server that has
  // restarted, the real Job controller may make pods in place of those that have just succeeded.
  world.Apply(Yaml(R"({apiVersion: batch/v1, kind: Job, metadata: {name: turns, namespace: default},
      spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: i}]}}}})"));
  for (int i = 0; i < 6; ++i) {
    world.Apply(Pod(fmt::format("turn-{}", i), "", R"(
      metadata: {annotations: {kubelet.kstage.dev/run-time: 2s, kubelet.kstage.dev/pull-time: 0s}}
      spec: {restartPolicy: Never, containers: [{name: a, image: i, resources: {requests: {cpu: 1}}}]})"));
  }
  ASSERT_TRUE(world.Eventually([&] { return WaitsByConditions(world).size() == 6; }));
  const std::vector<double> waits = WaitsByConditions(world);
  ASSERT_TRUE(world.Eventually([&] { return OutcomeIn(path)["pods"]["bound"] == 6; }));
  const Value wait = OutcomeIn(path)["pods"]["wait"];
  RecordProperty("waits", fmt::format("{} against {}", ToJson(wait), fmt::join(waits, " ")));
  EXPECT_GE(waits[5], 2);
  EXPECT_NEAR(wait["p50"].number(), waits[2], 1);
  EXPECT_NEAR(wait["max"].number(), waits[5], 1);
  EXPECT_NEAR(wait["mean"].number(), std::ranges::fold_left(waits, 0.0, std::plus()) / 6, 1);

  const auto killed = std::chrono::steady_clock::now();
  Must(world.real().plane().Restart(PlaneComponent::kApiServer));
  ASSERT_TRUE(world.Eventually([&] { return world.user().Apply(Pod("late", "a")).has_value(); }));
  const auto is_sighted = [](const results::Entry& entry) {
    return entry.type == results::Entry::Type::kSighted;
  };
  ASSERT_TRUE(world.Eventually([&] {
    return OutcomeIn(path)["pods"]["created"] == 7 &&
           std::ranges::any_of(EntriesOf(path), is_sighted);
  })) << ToJson(OutcomeIn(path))
      << "\n"
      << recorder->err();
  recorder->Signal(SIGTERM);
  EXPECT_EQ(recorder->Wait(), 0);
  const double blind = OutcomeIn(path)["recording"]["blindSeconds"].number();
  RecordProperty("blind", fmt::to_string(blind));
  EXPECT_GT(blind, 0);
  EXPECT_LT(blind, (std::chrono::steady_clock::now() - killed) / 1.0s);
  EXPECT_TRUE(Kstage({"report", path}).err.contains("the recorder was blind for"));

  // A real server takes what a replay makes of its objects.
  Must(world.user().Delete(kJob, {"default", "turns"}, Yaml("propagationPolicy: Background")));
  for (const Value& pod : world.List(kPod))
    Must(world.user().Delete(kPod, ObjectKey::Of(pod), Yaml("gracePeriodSeconds: 0")));
  OutputOf({"replay", path, "--kubeconfig", world.real().kubeconfig(), "--speed=100"});
  EXPECT_FALSE(world.Get(kJob, "turns").is_null());
}

}  // namespace
}  // namespace kstage::testing
