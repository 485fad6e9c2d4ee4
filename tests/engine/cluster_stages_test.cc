#include <gtest/gtest.h>

#include "engine/crds.h"
#include "stage/compiler.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using stage::kStageKind;

Value Labeller(const std::string& name, const std::string& value,
               std::string_view selector = "{}") {
  return Yaml(StageText(
      name, "ConfigMap",
      fmt::format(
          "lane: {0}\nselector: {2}\nsteps: [{{patch: {{root: data, template: '{0}: {1}'}}}}]",
          name, value, selector)));
}

class ClusterStages : public OnBothClusters {
 protected:
  void SetUp() override { world().Apply(ConfigMap("a")); }
  bool Gets(std::string_view key, const Value& value) {
    return world().Eventually([&] { return world().Get(kConfigMap, "a")["data"][key] == value; });
  }
  Value Health(std::string_view stage) {
    return ObjectView(world().Get(kStageKind, stage)).condition("kstage.dev/Working").value();
  }
  bool Becomes(std::string_view stage, const Value& reason) {
    return world().Eventually([&] { return Health(stage)["reason"] == reason; });
  }
};
KSTAGE_ON_BOTH_CLUSTERS(ClusterStages);

TEST_P(ClusterStages, AreFollowedLiveAndABadOneDisablesOnlyItself) {
  World& w = world();
  w.Start({.options = "enableCRDs: [Stage]"});
  ASSERT_TRUE(w.Eventually([&] { return w.Logged("no Stages are read from the cluster") == 1; }));
  w.InstallCrds(Crds());
  w.Apply(Labeller("misspelt", "x", "{matchLabel: {a: b}}"));
  w.Apply(Labeller("nosy", "{{ env \"HOME\" }}"));
  w.Apply(Labeller("good", "one"));
  EXPECT_TRUE(Gets("good", "one"));
  ASSERT_TRUE(Becomes("misspelt", "Invalid"));
  EXPECT_EQ(Health("misspelt")["message"],
            "spec.selector.matchLabel: error: unknown field \"matchLabel\" in Stage \"misspelt\"; "
            "did you mean \"matchLabels\"?");
  EXPECT_TRUE(Becomes("nosy", "Invalid"));
  EXPECT_EQ(w.Get(kConfigMap, "a")["data"], Yaml("good: one"));
  EXPECT_TRUE(w.Get(kStageKind, "good")["status"].empty());
  EXPECT_EQ(w.Logged("\"misspelt\" is disabled"), 1);

  w.Apply(Labeller("good", "two"));
  EXPECT_TRUE(Gets("good", "two"));
  w.Delete(kStageKind, "good");
  w.Patch(kStageKind, "misspelt", "spec: {selector: {matchLabel: null}}");
  EXPECT_TRUE(Gets("misspelt", "x"));
  EXPECT_TRUE(Becomes("misspelt", {}));
  EXPECT_EQ(w.engine().stages().Find("good"), nullptr);
}

TEST_P(ClusterStages, AreSuspendedUntilTheirKindIsServed) {
  World& w = world();
  const KindRef widgets{"example.com/v1", "Widget"};
  w.InstallCrds(Crds());
  w.Apply(Labeller("alone", "x",
                   "{matchExtraResources: [{count: {max: 0}, resourceRef: {apiGroup: "
                   "example.com/v1, kind: Widget}}]}"));
  w.Apply(Yaml(StageText("widget", "Widget", R"(
    resourceRef: {apiGroup: example.com/v1}
    selector: {matchExpressions: [{key: .status, operator: DoesNotExist}]}
    steps:
    - patch: {subresource: status, root: status, template: '{phase: Made, old: x, a/b: {keep: x}}'}
    - patch: {subresource: status, root: status, template: '{phase: Done, old: null, a/b: {add: x}}'})")));
  w.Start({.options = "enableCRDs: [Stage]"});
  EXPECT_TRUE(Becomes("alone", "Suspended"));
  EXPECT_TRUE(w.Get(kConfigMap, "a")["data"].empty());
  EXPECT_EQ(w.Logged("suspended: the cluster does not serve example.com/v1 Widget"), 1);

  w.InstallCrds({Yaml(R"(
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Widget, plural: widgets}
      versions:
      - {name: v1, served: true, storage: true, subresources: {status: {}},
         schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}})")});
  EXPECT_TRUE(Gets("alone", "x"));
  EXPECT_TRUE(Becomes("alone", {}));
  w.Apply(Yaml("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}"));
  ASSERT_TRUE(w.ReachesPhase(widgets, "w", "Done"));
  EXPECT_EQ(w.Get(widgets, "w")["status"], Yaml("{phase: Done, a/b: {keep: x, add: x}}"));

  w.Delete({"apiextensions.k8s.io/v1", "CustomResourceDefinition"}, "widgets.example.com");
  EXPECT_TRUE(Becomes("widget", "Suspended"));
}

TEST_P(ClusterStages, ReadUsageRulesFromTheClusterToo) {
  World& w = world();
  w.InstallCrds(Crds());
  w.ApplyFile("examples/demo/stages.yaml");
  w.Apply(Node("n"));
  w.Apply(Pod("p", "n",
              "spec: {containers: [{name: app, image: app, resources: {limits: {memory: 1Gi}}}]}"));
  w.Start({.packs = {"fast"}, .options = "enableCRDs: [Stage, ResourceUsage]"});
  ASSERT_TRUE(w.ReachesPhase(kPod, "p", "Running"));
  w.Apply(Yaml(R"({apiVersion: kwok.x-k8s.io/v1alpha1, kind: ResourceUsage, metadata: {name: p},
                   spec: {usages: [{usage: {memory: {value: 2Gi}}}]}})"));
  EXPECT_TRUE(w.ReachesPhase(kPod, "p", "Failed"));
}

}  // namespace
}  // namespace kstage::testing
