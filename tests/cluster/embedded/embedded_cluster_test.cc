#include "embedded_fixture.h"
#include "support/files.h"

// What the embedded cluster has beyond an API server. ../contract tests the rest.
namespace kstage {
namespace {

using testing::EmbeddedWorld;
using testing::Must;
using testing::Yaml;
using Verb = Request::Verb;

constexpr std::string_view kDumpedPod = R"(
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  uid: pod-1
  generation: 4
  resourceVersion: '900'
  creationTimestamp: '2020-01-01T00:00:00Z'
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: owner-1}]
spec: {containers: [{name: app, image: app}]}
status: {phase: Running, qosClass: BestEffort})";

constexpr std::string_view kWidgetCrd = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgetry.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgetry}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, default: 3}}}})";

class Embedded : public ::testing::Test, protected EmbeddedWorld {
 protected:
  Value Pod() const { return cluster.Get({"v1", "Pod"}, "shop", "web"); }
  const KindRef widget_{"example.com/v1", "Widget"};
};

TEST_F(Embedded, StartsWithTheUsualNamespaces) {
  std::string names;
  for (const Value& object : cluster.Objects()) names += ObjectKey::Of(object).ToString() + " ";
  EXPECT_EQ(names, "default kube-node-lease kube-public kube-system ");
}

TEST_F(Embedded, LoadKeepsIdentityAndStatusAndCreatesTheNamespace) {
  const Value given =
      Yaml(kDumpedPod).WithPath({"metadata", "deletionTimestamp"}, "2030-01-01T00:00:00Z");
  Must(cluster.Load(given));
  EXPECT_EQ(Pod()["metadata"].Without("resourceVersion"),
            given["metadata"].Without("resourceVersion"));
  EXPECT_EQ(Pod()["status"], given["status"]);
  EXPECT_EQ(Pod()["spec"]["restartPolicy"], "Always");
  EXPECT_EQ(cluster.Get({"v1", "Namespace"}, "", "shop")["status"]["phase"], "Active");
}

TEST_F(Embedded, ALoadedObjectOutlivesAnAbsentOwnerButNotADeletedOne) {
  Load(kDumpedPod);
  Settle();
  ASSERT_FALSE(Pod().is_null());
  Load("{apiVersion: v1, kind: ConfigMap, metadata: {name: owner, namespace: shop, uid: owner-1}}");
  Must(Send({.verb = Verb::kDelete, .resource = maps, .ns = "shop", .name = "owner"}));
  EXPECT_TRUE(Pod().is_null());
}

TEST_F(Embedded, LoadReplacesANamesakeAndInheritsWhatItDoesNotGive) {
  Load(kDumpedPod);
  Load("{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {hostname: h}}");
  EXPECT_FALSE(Pod()["metadata"].has("ownerReferences"));
  EXPECT_EQ(Pod()["metadata"]["uid"], "pod-1");
  EXPECT_EQ(Pod()["metadata"]["generation"], 5);
  EXPECT_EQ(Pod()["status"]["phase"], "Running");
}

TEST_F(Embedded, LoadingWhatWasDumpedChangesOnlyVersions) {
  Load(kDumpedPod);
  Load(kWidgetCrd);
  Load("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
  Load("{apiVersion: batch/v1, kind: Job, metadata: {name: j}}");
  Load("{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {capacity: {cpu: 1}}}");
  const auto dump = [](const EmbeddedCluster& from) {
    std::vector<Value> objects = from.Objects();
    for (Value& object : objects) object = object.WithoutPath({"metadata", "resourceVersion"});
    return objects;
  };
  EmbeddedWorld other({.seed = 7});
  const std::vector<Value> objects = dump(cluster);
  for (size_t i = objects.size(); i > 0; --i) Must(other.cluster.Load(objects[i - 1]));
  other.Settle();
  EXPECT_EQ(dump(other.cluster), objects);
}

TEST_F(Embedded, ACrdAdoptsTheObjectsThatWereLoadedBeforeIt) {
  Load("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, extra: 1}");
  EXPECT_EQ(cluster.Get(widget_, "", "w")["extra"], 1);
  Load(kWidgetCrd);
  EXPECT_EQ(ResourceOf(widget_)->plural, "widgetry");
  EXPECT_EQ(cluster.Get(widget_, "default", "w")["size"], 3);
  EXPECT_EQ(cluster.Objects(widget_).size(), 1);
}

TEST_F(Embedded, AnUnknownKindGetsNamespacesOnceAManifestNamesOne) {
  Load("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
  Load("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop}}");
  EXPECT_EQ(cluster.Get(widget_, "default", "w")["metadata"]["namespace"], "default");
  EXPECT_EQ(cluster.Get(widget_, "shop", "w")["metadata"]["namespace"], "shop");
}

TEST_F(Embedded, LoadSaysWhatIsWrong) {
  const auto error = [&](std::string_view yaml) {
    return cluster.Load(Yaml(yaml)).error().message;
  };
  EXPECT_EQ(error("{apiVersion: v1, kind: Pood, metadata: {name: a}}"),
            R"(v1 has no kind "Pood"; did you mean "Pod"?)");
  EXPECT_EQ(error("{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {taints: none}}"),
            "Node a: spec.taints: expected a list, found string");
  EXPECT_EQ(error("{apiVersion: v1, kind: Pod}"), "the Pod needs a metadata.name");
  EXPECT_EQ(error("[]"), "a manifest needs an apiVersion and a kind");
}

TEST_F(Embedded, MetricsAreServedOnlyOnRequestAndMayBeListOnly) {
  const Resource metrics{.api_version = "metrics.k8s.io/v1beta1",
                         .kind = "NodeMetrics",
                         .plural = "nodes",
                         .watchable = false};
  const auto discover = [&] {
    return Must(Await<std::vector<Resource>>(
        [&](auto reply) { client->Discover(metrics.api_version, reply); }));
  };
  EXPECT_TRUE(discover().empty());
  cluster.Serve(metrics);
  EXPECT_EQ(discover(), std::vector{metrics});
  EXPECT_EQ(WatchFrom("", ResourceOf(metrics.ref()))->end, 405);
}

TEST_F(Embedded, RemovingACrdEndsTheWatchesOfItsKind) {
  const Value crd = Load(kWidgetCrd);
  Load("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
  const auto watched = WatchFrom("", ResourceOf(widget_));
  Must(Send({.verb = Verb::kDelete,
             .resource = ResourceOf({"apiextensions.k8s.io/v1", "CustomResourceDefinition"}),
             .name = "widgetry.example.com"}));
  EXPECT_EQ(watched->events, (std::vector<std::string>{"+w", "-w"}));
  EXPECT_EQ(watched->end, 200);
}

TEST_F(Embedded, AnObserverSeesEachCommitAndNoNoOp) {
  std::vector<std::pair<Value, Value>> changes;
  cluster.Observe(
      [&](const Value& before, const Value& after) { changes.emplace_back(before, after); });
  const Value created = Must(Send(CreateMap("a")));
  const Value patched = Must(Send(MapRequest(Verb::kPatch, "a", Yaml("{data: {k: v}}"))));
  Must(Send(MapRequest(Verb::kPatch, "a", Yaml("{data: {k: v}}"))));
  Must(Send(MapRequest(Verb::kDelete, "a")));
  EXPECT_EQ(changes, (decltype(changes){{{}, created}, {created, patched}, {patched, {}}}));
}

TEST_F(Embedded, AnAdmissionHookChangesOrRefusesWrites) {
  cluster.AddAdmissionHook(
      [](const Request&, const Value& before, const Value& after) -> ApiResult<Value> {
        if (after.is_null()) return std::unexpected(ApiError{.code = 403});
        return after.WithPath({"data", "by"}, before.is_null() ? "create" : "update");
      });
  EXPECT_EQ(Must(Send(CreateMap("a")))["data"]["by"], "create");
  EXPECT_EQ(Must(Send(MapRequest(Verb::kPatch, "a", Yaml("{}"))))["data"]["by"], "update");
  EXPECT_EQ(Send(MapRequest(Verb::kDelete, "a")).error().code, 403);
}

TEST_F(Embedded, OwnersInACircleAreDeletedInTheForeground) {
  for (const auto& [name, owner] : {std::pair("a", "b"), std::pair("b", "a")}) {
    Load(fmt::format(R"(
apiVersion: v1
kind: ConfigMap
metadata:
  name: {0}
  uid: {0}
  ownerReferences: [{{apiVersion: v1, kind: ConfigMap, name: {1}, uid: {1}, blockOwnerDeletion: true}}])",
                     name, owner));
  }
  Must(Send(MapRequest(Verb::kDelete, "a", Yaml("{propagationPolicy: Foreground}"))));
  EXPECT_TRUE(cluster.Objects(maps->ref()).empty());
}

TEST_F(Embedded, LoadsTheCrdsOfOtherProjects) {
  KSTAGE_NEEDS_CORPUS();
  int loaded = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(testing::Corpus())) {
    if (file.path().extension() != ".yaml" || !file.path().string().contains("/crd")) continue;
    const Value crd = Yaml(testing::Contents(file));
    if (crd["kind"] != "CustomResourceDefinition") continue;
    const Value& spec = crd["spec"];
    EXPECT_EQ(Must(cluster.Load(crd))["spec"]["versions"].size(), spec["versions"].size());
    EXPECT_NE(cluster.catalog().Find(
                  {fmt::format("{}/{}", spec["group"].str(), spec["versions"].at(0)["name"].str()),
                   std::string(spec["names"]["kind"].str())}),
              nullptr);
    ++loaded;
  }
  EXPECT_GT(loaded, 5);
}

TEST(Churn, LeavesNoValuesBehind) {
  EmbeddedWorld world({.watch_history = 10});
  const auto churn = [&](int from, int to) {
    for (int i = from; i < to; ++i) {
      const Value owner = Must(world.Send(world.CreateMap(std::to_string(i))))["metadata"];
      const Value reference = Value::Object({{"apiVersion", "v1"},
                                             {"kind", "ConfigMap"},
                                             {"name", owner["name"]},
                                             {"uid", owner["uid"]}});
      Must(world.Send(world.MapRequest(
          Verb::kCreate, "",
          Yaml("{metadata: {generateName: a-}}")
              .WithPath({"metadata", "ownerReferences"}, Value::Array({reference})))));
      Must(world.Send(world.MapRequest(Verb::kDelete, std::to_string(i))));
    }
    return Value::InternedCount();
  };
  const size_t settled = churn(10'000, 10'020);
  EXPECT_EQ(churn(10'020, 10'200), settled);
}

}  // namespace
}  // namespace kstage
