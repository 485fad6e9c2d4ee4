// Three processes of kstage on one real cluster.
#include <absl/strings/ascii.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "cli/kstage.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

// Each instance signs what it stages.
std::string Signing(const std::string& kind) {
  return StageText("sign-" + absl::AsciiStrToLower(kind), kind, R"(
    lane: sign
    selector: {matchExpressions: [{key: .metadata.labels.by, operator: DoesNotExist}]}
    steps: [{patch: {template: 'metadata: {labels: {by: {{ env "WHO" }}}}'}}])");
}

class ThreeInstances : public ::testing::Test {
 protected:
  void Start(const std::string& who) {
    instances[who] = std::make_unique<Subprocess>(
        KstageCommand({"run", "--kubeconfig", w.real().kubeconfig(), "--manage-all-nodes",
                       "--pack=fast", "-c", stages, "--node-lease-duration-seconds=12",
                       "--cidr=10.0.0.0/16"}),
        SubprocessOptions{.environment = {{"WHO", who}}});
    ASSERT_TRUE(instances[who]->WaitForOutput("running ")) << instances[who]->err();
  }

  // Adds three nodes, a pod on every node, and ConfigMaps.
  void AddBatch(const std::string& batch) {
    for (int i = 0; i < 3; ++i) w.Apply(Node(fmt::format("{}-{}", batch, i)));
    for (const Value& node : w.List(kNode)) {
      const std::string name(ObjectView(node).name());
      w.Apply(Pod(batch + "-" + name, name));
      w.Apply(ConfigMap(batch + "-" + name));
    }
  }

  // Who has staged the batch's objects of a kind, once all are done.
  std::set<std::string> Signers(const KindRef& kind, const std::string& batch) {
    std::set<std::string> signers;
    EXPECT_TRUE(w.Eventually([&] {
      signers.clear();
      for (const Value& object : w.List(kind)) {
        const ObjectView view(object);
        if (!view.name().starts_with(batch + "-")) continue;
        if (!view.labels().has("by") || (kind == kPod && view.status()["phase"] != "Running"))
          return false;
        signers.emplace(view.labels()["by"].str());
      }
      return true;
    }));
    return signers;
  }

  RealWorld w;
  ScratchFolder folder;
  std::string stages = folder.Write("stages.yaml", Signing("ConfigMap") + Signing("Pod"));
  std::map<std::string, std::unique_ptr<Subprocess>> instances;
};

using Names = std::set<std::string>;

TEST_F(ThreeInstances, TakeOverFromEachOther) {
  Start("a");
  AddBatch("first");
  EXPECT_EQ(Signers(kPod, "first"), Names{"a"});
  EXPECT_EQ(Signers(kConfigMap, "first"), Names{"a"});
  Start("b");
  Start("c");
  AddBatch("shared");
  EXPECT_EQ(Signers(kConfigMap, "shared"), Names{"a"});
  EXPECT_TRUE(Signers(kPod, "shared").contains("a"));
  EXPECT_EQ(w.Get(kPod, "shared-first-0")["metadata"]["labels"]["by"], "a");

  // The leader is cut off, and another is killed.
  instances["a"]->Signal(SIGSTOP);
  instances["b"]->Signal(SIGKILL);
  AddBatch("orphaned");
  EXPECT_EQ(Signers(kPod, "orphaned"), Names{"c"});
  EXPECT_EQ(Signers(kConfigMap, "orphaned"), Names{"c"});

  // It wakes with its old cache, and must not act on it.
  instances["a"]->Signal(SIGCONT);
  ASSERT_TRUE(instances["a"]->WaitForOutput("stands by"));
  AddBatch("woken");
  EXPECT_EQ(Signers(kConfigMap, "woken"), Names{"c"});
  Signers(kPod, "woken");
  EXPECT_EQ(w.Get(kPod, "woken-first-0")["metadata"]["labels"]["by"], "c");

  // A clean stop leaves no Lease to wait out.
  const Value holder =
      w.Get(kLease, "kube-node-lease/kstage-stages-configmap")["spec"]["holderIdentity"];
  instances["c"]->Signal(SIGTERM);
  EXPECT_EQ(instances["c"]->Wait(), 0);
  for (const char* lease : {"kube-node-lease/kstage-stages-configmap", "kube-node-lease/first-0"}) {
    EXPECT_NE(w.Get(kLease, lease)["spec"]["holderIdentity"], holder);
  }
  AddBatch("last");
  EXPECT_EQ(Signers(kPod, "last"), Names{"a"});
  EXPECT_EQ(Signers(kConfigMap, "last"), Names{"a"});

  Names addresses;
  const std::vector<Value> pods = w.List(kPod);
  for (const Value& pod : pods) addresses.emplace(pod["status"]["podIP"].str());
  EXPECT_EQ(addresses.size(), pods.size());
}

}  // namespace
}  // namespace kstage::testing
