#include <gtest/gtest.h>

#include "world/world.h"

namespace kstage::testing {
namespace {

TEST(Mandate, AStageStopsBetweenItsStepsWhenItsNodesLeaseIsLost) {
  EmbeddedWorld w(Faults{.lag_by_kind = {{"Pod", {.reply = {1min}}}}});
  w.Apply(Node("n"));
  w.Apply(Pod("web", "n"));
  w.Start({.text = StageText("two-steps", "Pod", R"(
    selector: {matchExpressions: [{key: .metadata.labels.first, operator: DoesNotExist}]}
    steps:
    - patch: {template: 'metadata: {labels: {first: x}}'}
    - patch: {template: 'metadata: {labels: {second: x}}'})"),
           .options = "{nodeLeaseDurationSeconds: 40}"});
  const auto labels = [&] { return ObjectView(w.Get(kPod, "web")).labels(); };
  ASSERT_TRUE(w.Eventually([&] { return labels().has("first"); }));
  w.refuse = [](const ApiCall& call) {
    return call.kind == "Lease" ? std::optional(ApiError{.message = "cut off"}) : std::nullopt;
  };
  w.RunFor(5min);
  EXPECT_FALSE(labels().has("second"));
}

}  // namespace
}  // namespace kstage::testing
