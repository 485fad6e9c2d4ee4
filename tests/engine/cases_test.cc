// The inputs in cases/, through the binary.
#include <gtest/gtest.h>

#include <algorithm>

#include "cli/kstage.h"
#include "engine/crds.h"
#include "kube/pod.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

std::string CasePath(std::string_view name) {
  return fmt::format("tests/engine/cases/{}.yaml", name);
}

// The objects of a kind after an hour.
std::vector<Value> CaseOutcome(std::string_view name, const std::string& pack,
                               const KindRef& kind) {
  const Finished run =
      Kstage({"simulate", "-f", CasePath(name), "--pack", pack, "--for", "1h", "-o", "json"});
  EXPECT_EQ(run.exit_code, 0) << run.err;
  const Value all = Json(run.out);
  std::vector<Value> objects;
  std::ranges::copy_if(all["items"].items(), std::back_inserter(objects),
                       [&](const Value& object) { return KindRef::Of(object) == kind; });
  return objects;
}

TEST(Cases, AHalfDeletedPodGoes) {
  for (const char* pack : {"fast", "kubelet"}) {
    EXPECT_TRUE(CaseOutcome("half-deleted", pack, kPod).empty()) << pack;
  }
}

TEST(Cases, AJobRunsMorePodsThanItsNodeHasAddresses) {
  for (const char* pack : {"fast", "kubelet"}) {
    const std::vector<Value> pods = CaseOutcome("job-ips", pack, kPod);
    EXPECT_EQ(pods.size(), 300) << pack;
    for (const Value& pod : pods) {
      ASSERT_EQ(PodView(pod).phase(), PodPhase::kSucceeded) << pack;
      ASSERT_TRUE(PodView(pod).ip().starts_with("10.244.1."));
      ASSERT_NE(PodView(pod).ip(), "10.244.1.255");
    }
  }
}

TEST(Cases, ScenariosPass) {
  for (const char* name : {"finalizer-after-node-gone", "foreign-job-owner", "changed-image"}) {
    const Finished run = Kstage({"test", CasePath(name)});
    EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  }
}

TEST(Cases, AWarningGetsThroughAfterManyNormalEvents) {
  const std::vector<Value> events = CaseOutcome("warning-after-normal-events", "fast", kEvent);
  EXPECT_EQ(FindBy(events, "reason", "Failed")["type"], "Warning");
  EXPECT_EQ(FindBy(events, "reason", "Tick")["count"], 25);
}

TEST(Cases, ARejectedPatchIsSentOnce) {
  const std::string path = CasePath("rejected-patch-retried");
  EXPECT_EQ(Kstage({"simulate", "-f", path, "--for", "10m"}).exit_code, 1);
  const Value input = Yaml(Contents(path));
  EmbeddedWorld w;
  for (const size_t item : {0, 1}) Must(w.cluster().Load(input["items"].at(item)));
  w.Start(ToYaml(input["items"].at(2)));
  w.RunFor(10min);
  EXPECT_EQ(w.Writes("Pod").size(), 1);
}

TEST(Cases, FieldsOfNewerReleasesAreKnown) {
  const Finished run = Kstage({"check", CasePath("newer-fields")});
  EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  EXPECT_FALSE(run.err.contains("unknown field") || run.out.contains("unknown field"));
}

TEST(Cases, ItIsSaidWhenNoStageInTheClusterStartsAnything) {
  EmbeddedWorld w;
  w.InstallCrds(Crds());
  w.Start({.options = "enableCRDs: [Stage]"});
  w.RunFor(10s);
  w.Apply(Yaml(StageText("other", "ConfigMap", "selector: {}")));
  w.RunFor(10s);
  EXPECT_EQ(w.Logged("no Stage makes nodes Ready or pods run; add --pack fast"), 1);
  w.Start({.packs = {"fast"}, .options = "enableCRDs: [Stage]"});
  w.RunFor(10s);
  EXPECT_EQ(w.Logged("no Stage makes"), 1);
}

}  // namespace
}  // namespace kstage::testing
