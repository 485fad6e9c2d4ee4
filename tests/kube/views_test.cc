#include <gtest/gtest.h>

#include "kube/node.h"
#include "kube/workload.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

TEST(Views, AnAbsentObjectIsNothingAtAll) {
  const PodView pod(Value::Null());
  EXPECT_FALSE(pod.exists() || pod.active() || pod.ended() || pod.ready() || pod.bound());
  EXPECT_FALSE(pod.readiness().is_false());
  EXPECT_FALSE(pod.controller().exists());
}

TEST(Condition, KeepsItsTransitionWhileItsStatusStays) {
  const Value old = Yaml("{type: Ready, status: 'True', lastTransitionTime: then}");
  EXPECT_EQ((Condition{"Ready", true, "Fine"}.After(ConditionView(old), Time())),
            old.With("reason", "Fine"));
  EXPECT_EQ((Condition{"Ready", false}.After(ConditionView(old), Time())),
            Yaml("{type: Ready, status: 'False', lastTransitionTime: '1970-01-01T00:00:00Z'}"));
}

TEST(Condition, TakesThePlaceOfTheOneOfItsType) {
  const Value list = Yaml("[{type: A}, {type: B}]");
  EXPECT_EQ(WithCondition(list, Yaml("{type: A, reason: r}")),
            Yaml("[{type: A, reason: r}, {type: B}]"));
  EXPECT_EQ(WithCondition(list, Yaml("{type: C}")), Yaml("[{type: A}, {type: B}, {type: C}]"));
  EXPECT_EQ(WithoutCondition(list, "A"), Yaml("[{type: B}]"));
}

TEST(Owner, IsOfAKindOnlyInItsGroup) {
  const Value job = Yaml("{apiVersion: batch/v1beta1, kind: Job, metadata: {name: j, uid: u}}");
  const Value reference = OwnerReference(job, Ownership::kController);
  EXPECT_EQ(reference,
            Yaml("{apiVersion: batch/v1beta1, kind: Job, name: j, uid: u, controller: true}"));
  EXPECT_TRUE(OwnerView(reference).is(kJob));
  EXPECT_FALSE(OwnerView(reference.With("apiVersion", "batch.volcano.sh/v1alpha1")).is(kJob));
}

TEST(Pod, OnlyASidecarAmongInitContainersKeepsRunning) {
  const Value spec = Yaml(R"(
    initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}]
    containers: [{name: app, ports: [{name: web, containerPort: 80}]}])");
  EXPECT_FALSE(PodSpecView(spec).running_container("setup").exists());
  EXPECT_TRUE(PodSpecView(spec).running_container("proxy").exists());
  EXPECT_EQ(PodSpecView(spec).running_container("app").port("web"), 80);
}

TEST(Taint, IsToleratedByKeyValueAndEffect) {
  const Value taint = Yaml("{key: gpu, value: big, effect: NoSchedule}");
  for (const char* yes : {"[{operator: Exists}]", "[{key: gpu, value: big}]"}) {
    EXPECT_TRUE(TaintView(taint).IsToleratedBy(Yaml(yes))) << yes;
  }
  for (const char* no : {"[]", "[{key: gpu}]", "[{operator: Exists, effect: NoExecute}]"}) {
    EXPECT_FALSE(TaintView(taint).IsToleratedBy(Yaml(no))) << no;
  }
}

TEST(Workload, AnEmptySelectorSelectsNothing) {
  const Value labels = Yaml("{app: web}");
  EXPECT_TRUE(WorkloadView(Yaml("spec: {selector: {matchLabels: {app: web}}}")).Selects(labels));
  EXPECT_FALSE(WorkloadView(Yaml("spec: {selector: {}}")).Selects(labels));
}

}  // namespace
}  // namespace kstage::testing
