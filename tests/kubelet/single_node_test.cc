// One instance for each node.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "kube/pod.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

class SingleNode : public ::testing::Test {
 protected:
  struct Instance {
    std::unique_ptr<EmbeddedClient> connection;
    std::unique_ptr<Engine> engine;
  };

  // Without a node, it manages those with the label "shared". A namesake crashes first.
  void Start(const std::string& node, const std::string& pack = "fast",
             const std::string& stages = "") {
    instances.erase(node);
    Configuration configuration = World::Configured(
        {.text = stages,
         .packs = {pack},
         .options = fmt::format(
             "{{nodeLeaseDurationSeconds: 8, cidr: 10.0.0.0/16, {}}}",
             node.empty() ? "manageNodesWithLabelSelector: shared" : "manageSingleNode: " + node)});
    configuration.kubelet.identity = fmt::format("instance-{}", ++configuration_count_);
    configuration.kubelet.election_namespace = kubelet::kNodeLeaseNamespace;
    Faults faults = Lagging();
    faults.on_call = [this](const ApiCall& call) {
      // No selector can tell which of these a node's pods use.
      const bool is_volume =
          call.kind == "ConfigMap" || call.kind == "Secret" || call.kind == "PersistentVolumeClaim";
      if (call.query != nullptr && !is_volume) {
        queries.insert(fmt::format("{} {}{}", call.kind, call.query->field_selector,
                                   call.query->label_selector));
      }
      return std::nullopt;
    };
    Instance& instance = instances[node];
    instance.connection = w.cluster().Connect(faults);
    instance.engine = std::make_unique<Engine>(w.executor(), *instance.connection, configuration);
  }

  EmbeddedWorld w;
  std::set<std::string> queries;
  std::map<std::string, Instance> instances;

 private:
  int configuration_count_ = 0;
};

TEST_F(SingleNode, ListsAndWatchesOnlyWhatIsItsOwn) {
  for (const char* node : {"a", "b"}) w.Apply(Node(node));
  Start("a", "kubelet");
  w.RunFor(5s);
  for (const char* node : {"a", "b"}) w.Apply(Pod(node, node));
  EXPECT_TRUE(w.ReachesPhase(kPod, "a", "Running"));
  EXPECT_EQ(queries,
            (std::set<std::string>{"Lease kstage.dev/node-addresses", "Lease metadata.name=a",
                                   "Node metadata.name=a", "Pod spec.nodeName=a"}));
}

TEST_F(SingleNode, AStageThatReadsOrWritesOtherPodsStillReachesThem) {
  for (const char* node : {"a", "b"}) {
    w.Apply(Node(node));
    w.Apply(Pod(node, node));
  }
  Start("a", "fast", StageText("greet", "Pod", R"(
    selector:
      matchExtraResources:
      - resourceRef: {kind: Pod}
        selector: {matchCEL: [{expression: "self.spec.nodeName == 'b'"}]}
    steps: [{apply: {template: '{apiVersion: v1, kind: Pod, metadata: {name: b, labels: {greeted: "yes"}}}'}}])"));
  w.RunFor(1min);
  EXPECT_EQ(ObjectView(w.Get(kPod, "b")).label("greeted"), "yes");
  EXPECT_EQ(PodView(w.Get(kPod, "b")).phase(), PodPhase::kPending);
  EXPECT_EQ(w.log(), "");
}

TEST_F(SingleNode, InstancesGiveOutDistinctAddressesAcrossRestarts) {
  w.Apply(Node("many", "metadata: {labels: {shared: ''}}"));
  w.Apply(Pod("first", "many"));
  Start("");
  ASSERT_TRUE(w.ReachesPhase(kPod, "first", "Running"));
  const std::vector<std::string> nodes{"a", "b", "c", "d"};
  for (const std::string& node : nodes) w.Apply(Node(node));
  for (int round = 0; round < 3; ++round) {
    for (const std::string& node : nodes) Start(node);
    for (const char* node : {"a", "b", "c", "d", "many"}) {
      for (int i = 0; i < 30; ++i) w.Apply(Pod(fmt::format("{}-{}-{}", node, round, i), node));
    }
    w.RunFor(1min);
  }
  std::set<std::string> addresses;
  for (const Value& pod : w.List(kPod)) addresses.emplace(PodView(pod).ip());
  EXPECT_EQ(addresses.size(), 451);
  EXPECT_FALSE(addresses.contains(""));

  const auto blocks = [&] { return Must(w.user().List(kLease, "", "kstage.dev/node-addresses")); };
  EXPECT_EQ(blocks().size(), 8);
  w.Delete(kNode, "a");
  w.RunFor(10s);
  EXPECT_EQ(blocks().size(), 6);
}

}  // namespace
}  // namespace kstage::testing
