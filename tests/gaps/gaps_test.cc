#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <map>
#include <ranges>
#include <set>

#include "gaps/survey.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using Lines = std::vector<std::string>;

// Adds the paths that the verdicts name and the type lacks, and the gaps that they name.
void Compare(const Value& verdicts, const schema::Type* type, const std::string& path,
             Lines& strays, std::set<std::string>& gaps) {
  if (verdicts.is_string()) gaps.emplace(verdicts.str().substr(verdicts.str().starts_with('@')));
  while (type != nullptr && type->kind == schema::Type::Kind::kList) type = type->element;
  for (const auto& [name, verdict] : verdicts.members()) {
    const bool is_field = name != "is" && name != "otherwise" && type != nullptr &&
                          type->kind == schema::Type::Kind::kStruct;
    const schema::Field* field = is_field ? type->FindField(name) : nullptr;
    if (is_field && field == nullptr) strays.push_back(fmt::format("{}.{}", path, name));
    Compare(verdict, field != nullptr ? field->type : nullptr, fmt::format("{}.{}", path, name),
            strays, gaps);
  }
}

TEST(Table, NamesOnlyFieldsAndGapsThatExist) {
  std::set<std::string> named;
  for (const auto& [kind, verdicts] : gaps::Verdicts().members()) {
    std::map<std::string, int> lacking;
    int versions = 0;
    for (const auto& [known, info] : schema::Catalog::Builtin().kinds()) {
      if (known.kind != kind) continue;
      ++versions;
      Lines strays;
      Compare(verdicts, info.type, known.kind, strays, named);
      for (const std::string& stray : strays) ++lacking[stray];
    }
    EXPECT_GT(versions, 0) << kind;
    // The volumes of ConfigMaps and Secrets share their verdicts with references to single keys.
    for (const auto& [path, count] : lacking) {
      const bool shared = path.ends_with(".key") || path.ends_with(".items") ||
                          path.ends_with(".defaultMode") || path.ends_with("resource.container");
      EXPECT_TRUE(count < versions || shared) << path;
    }
  }
  named.erase("known");
  for (const std::string& gap : named) EXPECT_TRUE(gaps::KnownGaps().has(gap)) << gap;
}

TEST(Table, AndTheManualListTheSameGaps) {
  const std::string manual = Contents("docs/stand-ins.md");
  const size_t start = manual.find("| Not simulated |");
  ASSERT_NE(start, std::string::npos);
  const Lines rows = absl::StrSplit(manual.substr(start, manual.find("\n\n", start) - start), '\n');
  std::set<std::string> listed;
  for (const std::string& row : rows | std::views::drop(2)) {
    std::string what = row.substr(2, row.find(" |") - 2);
    std::erase(what, '`');
    listed.insert(what);
  }
  std::set<std::string> known;
  for (const Value& gap : gaps::KnownGaps().values()) known.emplace(gap["what"].str());
  EXPECT_EQ(listed, known);
}

class Survey : public ::testing::Test {
 protected:
  // The gaps after a minute, each as far as its remedy.
  Lines Of(const std::vector<Value>& objects, const EngineSetup& setup = {.packs = {"fast"}},
           Coverage coverage = {}) {
    Simulation simulation(1);
    for (const Value& object : objects) Must(simulation.cluster().Load(object));
    const Configuration configuration = World::Configured(setup);
    coverage.Add(configuration);
    const GapSurvey survey(simulation.cluster(), coverage);
    simulation.StartStandIns();
    simulation.Start(configuration);
    simulation.executor().RunFor(1min);
    Lines lines;
    for (const Gap& gap : survey.Gaps()) {
      const size_t start = gap.line.find(": ") + 2;
      lines.push_back((gap.decisive ? "" : "note: ") +
                      gap.line.substr(start, gap.line.find(';') - start));
    }
    return lines;
  }

  static Value Deployment(const std::string& name, std::string_view pod) {
    return Yaml("{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3}}")
        .WithPath({"metadata", "name"}, name)
        .WithPath({"spec", "selector", "matchLabels", "app"}, name)
        .WithPath({"spec", "template", "metadata", "labels", "app"}, name)
        .WithPath({"spec", "template", "spec"}, Pod(name, "", pod)["spec"]);
  }
};

constexpr std::string_view kProbed =
    "spec: {containers: [{name: app, image: app, readinessProbe: {tcpSocket: {port: 80}}}]}";

TEST_F(Survey, SaysNothingOfWhatIsHonoured) {
  EXPECT_EQ(Of({Node("a"), Deployment("web", "{}"), ConfigMap("settings")}), Lines());
}

TEST_F(Survey, CountsWorkloadsAndNotTheirPods) {
  EXPECT_EQ(Of({Node("a"), Deployment("api", kProbed), Deployment("web", kProbed)}),
            Lines{"probes (2 objects, such as Deployment default/api)"});
}

TEST_F(Survey, LooksAtAPodWhoseOwnerIsAbsent) {
  const Value owner =
      Yaml("[{apiVersion: apps/v1, kind: ReplicaSet, name: x, uid: u, controller: true}]");
  EXPECT_EQ(Of({Pod("web", "a", kProbed).WithPath({"metadata", "ownerReferences"}, owner)}),
            Lines{"probes (1 object: Pod default/web)"});
}

TEST_F(Survey, LeavesOutWhatAPackOrARealComponentCovers) {
  const Value job = Yaml(R"({apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {
      podReplacementPolicy: Failed, template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}})");
  EXPECT_EQ(Of({job, Deployment("web", kProbed)}).size(), 2);
  EXPECT_EQ(
      Of({job, Deployment("web", kProbed)}, {.packs = {"kubelet"}}, {.controller_manager = false}),
      Lines());
}

TEST_F(Survey, ReportsAFieldThatNobodyThoughtOf) {
  EXPECT_EQ(Of({Pod("web", "", "spec: {schedulingGroup: {podGroupName: gang}}")}),
            Lines{"spec.schedulingGroup of a Pod (1 object: Pod default/web)"});
}

TEST_F(Survey, ReportsACustomKindUnlessAStageWorksOnIt) {
  const Value rollout = Yaml("{apiVersion: example.com/v1, kind: Rollout, metadata: {name: web}}");
  EXPECT_EQ(Of({rollout}), Lines{"the controller of the kind Rollout (1 object: Rollout web)"});
  const std::string stage = R"(
    apiVersion: kwok.x-k8s.io/v1alpha1
    kind: Stage
    metadata: {name: roll}
    spec:
      resourceRef: {apiGroup: example.com/v1, kind: Rollout}
      selector: {matchLabels: {a: b}}
      steps: [{delete: true}]
  )";
  EXPECT_EQ(Of({rollout}, {.text = stage, .packs = {"fast"}}), Lines());
}

TEST_F(Survey, GivesPreferencesOneNote) {
  const Value node = Node("a", "spec: {taints: [{key: busy, effect: PreferNoSchedule}]}");
  const Value web = Deployment("web", R"(spec: {topologySpreadConstraints: [
      {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]})");
  EXPECT_EQ(Of({node, web}),
            Lines{"note: preferences for where a pod goes (2 objects, such as Node a)"});
}

TEST_F(Survey, ReportsPreemptionOnlyIfAPodCouldHaveUsedIt) {
  const auto with_room = [](int pods) {
    return std::vector{Node("a", fmt::format("status: {{allocatable: {{pods: {}}}}}", pods)),
                       Pod("low", "a"), Pod("high", "", "spec: {priority: 5}")};
  };
  EXPECT_EQ(Of(with_room(2)), Lines());
  EXPECT_EQ(Of(with_room(1)), Lines{"preemption (1 object: Pod default/high)"});
}

TEST_F(Survey, ReportsAPodBoundToANodeUnderPressure) {
  const Value node = Node("a", R"(status: {allocatable: {pods: 9},
      conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}]})");
  EXPECT_EQ(Of({node, Pod("old", "a"), Pod("new", "")}),
            Lines{"the taints of a node under pressure (1 object: Pod default/new)"});
}

TEST_F(Survey, ReportsWhatAPodNeedsOnlyIfItIsMissing) {
  const Value pod = Pod("web", "", R"(spec: {serviceAccountName: robot, volumes: [
      {name: a, configMap: {name: there}}, {name: b, configMap: {name: absent}},
      {name: c, secret: {secretName: absent, optional: true}}]})");
  EXPECT_EQ(
      Of({pod, ConfigMap("there")}),
      (Lines{
          "refusing pods whose ServiceAccount is missing (1 object: Pod default/web, for "
          "\"robot\")",
          "waiting for a ConfigMap that is missing (1 object: Pod default/web, for \"absent\")"}));
}

TEST_F(Survey, ReportsClaimsThatNothingProvisions) {
  const Value claim = Yaml(R"({apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})");
  EXPECT_EQ(
      Of({claim}),
      Lines{"provisioning volumes for claims (1 object: PersistentVolumeClaim default/data)"});
  const EngineSetup provisioned{.packs = {"fast", "volumes"}};
  EXPECT_EQ(Of({claim}, provisioned), Lines());
  const Value standard = Yaml(R"({apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: x,
      metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}})");
  EXPECT_EQ(Of({claim, standard}, provisioned),
            Lines{"giving a claim the default StorageClass (1 object: PersistentVolumeClaim "
                  "default/data)"});
}

}  // namespace
}  // namespace kstage::testing
