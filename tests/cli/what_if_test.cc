#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <tuple>

#include "cli/kstage.h"
#include "kube/pod.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

constexpr const char* kCluster = "tests/cli/flattering_answers.yaml";

Finished WhatIf(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"simulate", "-f", kCluster, "-o", "json"});
  return Kstage(flags);
}

// How many of an app's pods are in each state.
std::map<std::string, int> StatesOf(const Finished& run, std::string_view app) {
  std::map<std::string, int> states;
  const Value list = Json(run.out);
  for (const Value& object : list["items"].items()) {
    const PodView pod(object);
    if (pod.kind() != "Pod" || (pod.label("app") != app && pod.name() != app)) continue;
    ++states[pod.terminating() ? "Terminating"
             : pod.ready()     ? "Ready"
                               : std::string(pod.status()["phase"].str())];
  }
  return states;
}

using States = std::map<std::string, int>;

TEST(WhatIf, GetsTheRealControlPlanesAnswers) {
  const Finished run = WhatIf({"--pack", "kubelet", "--strict"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(StatesOf(run, "anti"), (States{{"Pending", 1}, {"Ready", 3}}));
  EXPECT_EQ(StatesOf(run, "hpa"), (States{{"Ready", 6}}));
  EXPECT_EQ(StatesOf(run, "needs-missing-pvc"), (States{{"Pending", 1}}));
  EXPECT_TRUE(run.out.contains("\"kind\": \"Job\""));
  EXPECT_EQ(StatesOf(WhatIf({"--pack", "kubelet", "--for", "115s"}), "hpa"),
            (States{{"Running", 6}}));
}

TEST(WhatIf, NamesWhatItIgnoresAndFailsForThatIfStrict) {
  const std::string warning =
      "warning: not simulated: probes (1 object: Deployment default/hpa); load the pack kubelet\n";
  const Finished lenient = WhatIf({});
  EXPECT_EQ(lenient.exit_code, 0);
  EXPECT_EQ(lenient.err, warning);
  const Finished strict = WhatIf({"--strict"});
  EXPECT_EQ(strict.exit_code, 1);
  EXPECT_TRUE(strict.err.starts_with(warning)) << strict.err;
  EXPECT_EQ(strict.out, lenient.out);
}

TEST(WhatIf, AScenarioNamesWhatItIgnoresAndFailsForThatIfStrict) {
  const ScratchFolder folder;
  folder.Write("cluster.yaml", Contents(kCluster));
  const std::string scenario = folder.Write("scenario.yaml", R"(
    apiVersion: kstage.dev/v1alpha1
    kind: Scenario
    metadata: {name: probed}
    spec:
      steps:
      - apply: {file: cluster.yaml}
      - expect: {kind: Pod, selector: app=anti, count: 4}
  )");
  const Finished lenient = Kstage({"test", scenario, "--repeat", "3"});
  EXPECT_EQ(lenient.exit_code, 0);
  EXPECT_EQ(lenient.err,
            "warning: probed: not simulated: probes (1 object: Deployment default/hpa); load the "
            "pack kubelet\n");
  const Finished strict = Kstage({"test", scenario, "--strict"});
  EXPECT_EQ(strict.exit_code, 1);
  EXPECT_TRUE(strict.out.contains("0 passed, 1 failed")) << strict.out;
  EXPECT_EQ(Kstage({"test", scenario, "--strict", "--pack", "kubelet"}).exit_code, 0);
}

TEST(WhatIf, AServedClusterNamesWhatItIgnores) {
  const Finished run = Kstage({"serve", "--", "kubectl", "apply", "-f", kCluster});
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(run.err.contains("not simulated: probes (1 object: Deployment default/hpa)"))
      << run.err;
}

TEST(WhatIf, AZoneIsLost) {
  const auto after = [](const std::string& time) {
    return StatesOf(
        WhatIf({"--lose-nodes", "topology.kubernetes.io/zone in (a,x)@1m", "--for", time}), "anti");
  };
  EXPECT_EQ(after("100s"), (States{{"Pending", 1}, {"Ready", 3}}));
  EXPECT_EQ(after("2m"), (States{{"Pending", 1}, {"Ready", 2}, {"Running", 1}}));
  EXPECT_EQ(after("10m"), (States{{"Pending", 2}, {"Ready", 2}, {"Terminating", 1}}));
}

TEST(WhatIf, TheManualsExampleHasNoGaps) {
  const Finished run = Kstage({"simulate", "-f", "examples/lose-a-zone", "--pack", "kubelet",
                               "--lose-nodes", "topology.kubernetes.io/zone=b@1m", "--strict"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.err, "");
  EXPECT_TRUE(run.out.ends_with("StatefulSet default/db has 2 of 3 ready\n3 pods evicted\n"))
      << run.out;
}

TEST(WhatIf, ADrainThatABudgetHoldsUpSaysSo) {
  const ScratchFolder folder;
  const std::string budget = folder.Write("budget.yaml", R"(
    {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: two},
     spec: {minAvailable: 2, selector: {matchLabels: {app: anti}}}})");
  const Finished run = WhatIf(
      {"-f", budget, "--pack", "kubelet", "--drain-nodes", "topology.kubernetes.io/zone!=c@1m"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(StatesOf(run, "anti"), (States{{"Pending", 2}, {"Ready", 2}}));
  EXPECT_TRUE(
      run.err.contains("at the end, the node n-b is not drained: cannot evict Pod default/anti-"))
      << run.err;
  EXPECT_TRUE(run.err.contains("the budget two needs 2 healthy pods, and has 2")) << run.err;

  const std::string scenario =
      folder.Write("scenario.yaml", fmt::format(R"(
    apiVersion: kstage.dev/v1alpha1
    kind: Scenario
    metadata: {{name: stuck}}
    spec:
      steps:
      - apply: {{file: {}}}
      - apply: {{file: budget.yaml}}
      - expect: {{kind: PodDisruptionBudget, match: {{status: {{currentHealthy: 3}}}}}}
      - drain: {{selector: topology.kubernetes.io/zone, within: 1m}}
  )",
                                                std::filesystem::absolute(kCluster).string()));
  const Finished tested = Kstage({"test", scenario});
  EXPECT_EQ(tested.exit_code, 1);
  EXPECT_TRUE(tested.out.contains("the budget two needs 2 healthy pods")) << tested.out;
}

TEST(WhatIf, AnOutageThatCannotHappenIsAnError) {
  for (const auto& [flag, code, message] : {std::tuple("zone=nowhere@1m", 1, "selects no node"),
                                            {"zone=a", 2, "is not SELECTOR@TIME"},
                                            {"@1m", 2, "is not SELECTOR@TIME"},
                                            {"zone=a@-1s", 2, "is not SELECTOR@TIME"},
                                            {"zone=a@1h", 2, "comes after the end"},
                                            {"zone in a@1m", 2, "has a bad selector"}}) {
    for (const char* kind : {"--lose-nodes", "--drain-nodes"}) {
      const Finished run = WhatIf({kind, flag});
      EXPECT_EQ(run.exit_code, code) << flag;
      EXPECT_TRUE(run.err.contains(message)) << run.err;
    }
  }
}

}  // namespace
}  // namespace kstage::testing
