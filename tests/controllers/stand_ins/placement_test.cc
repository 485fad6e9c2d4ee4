// Random clusters and pods. The binder is held to the real scheduler, and to a binder that is new.
#include <absl/strings/numbers.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <ranges>
#include <tuple>

#include "kube/volume.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

constexpr std::string_view kZone = "topology.kubernetes.io/zone";

class Draws {
 public:
  explicit Draws(uint64_t seed) : random_(seed) {}

  bool Chance(double probability) { return random_.Chance(probability); }
  uint64_t Below(uint64_t bound) { return random_.Below(bound); }
  std::string OneOf(const std::vector<std::string>& words) { return words[Below(words.size())]; }

  Value NodeLabels(const std::string& name) {
    Value labels = Value::Object({{"kubernetes.io/hostname", name}});
    if (Chance(0.9)) labels = labels.With(kZone, OneOf({"a", "b", "c"}));
    return Chance(0.7) ? labels.With("rack", OneOf({"r1", "r2"})) : labels;
  }

  Value AnyNode(const std::string& name) {
    Value node = Node(name, R"(status: {allocatable: {cpu: 4, pods: 6}, capacity: {cpu: 4, pods: 6},
                                        conditions: [{type: Ready, status: "True"}]})")
                     .WithPath({"metadata", "labels"}, NodeLabels(name));
    if (Chance(0.15))
      node = node.WithPath({"spec", "taints"}, Yaml("[{key: special, effect: NoSchedule}]"));
    return Chance(0.05) ? node.WithPath({"spec", "unschedulable"}, true) : node;
  }

  Value PodLabels() {
    const Value labels = Value::Object({{"app", OneOf({"x", "y", "z"})}});
    return Chance(0.6) ? labels.With("rev", OneOf({"1", "2"})) : labels;
  }

  Value AnyPod(const std::string& name) {
    Value container = Yaml("{name: c, image: app}");
    if (Chance(0.3)) container = container.WithPath({"resources", "requests", "cpu"}, "1500m");
    if (Chance(0.2)) container = container.With("ports", Value::Array({Port()}));
    Value spec = Value::Object({{"containers", Value::Array({container})}});
    for (const auto& [kind, chance] : {std::pair("podAffinity", 0.25), {"podAntiAffinity", 0.3}}) {
      if (!Chance(chance)) continue;
      spec = spec.WithPath({"affinity", kind, "requiredDuringSchedulingIgnoredDuringExecution"},
                           Chance(0.7) ? Value::Array({Term()}) : Value::Array({Term(), Term()}));
    }
    if (Chance(0.45)) spec = spec.With("topologySpreadConstraints", Constraints());
    if (Chance(0.15)) spec = spec.WithPath({"nodeSelector", "rack"}, OneOf({"r1", "r2"}));
    if (Chance(0.3)) spec = spec.With("tolerations", Yaml("[{key: special, operator: Exists}]"));
    if (Chance(0.15)) {
      spec = spec.With("volumes",
                       Yaml(fmt::format("[{{name: v, persistentVolumeClaim: {{claimName: {}}}}}]",
                                        OneOf({"affine", "labelled", "unbound", "missing"}))));
    }
    return Pod(name, "")
        .With("spec", spec)
        .WithPath({"metadata", "namespace"}, Chance(0.8) ? "default" : "other")
        .WithPath({"metadata", "labels"}, PodLabels());
  }

 private:
  Value Port() {
    const Value port = Value::Object(
        {{"containerPort", 80}, {"hostPort", 80}, {"protocol", OneOf({"TCP", "TCP", "UDP"})}});
    return Chance(0.5) ? port.With("hostIP", OneOf({"0.0.0.0", "127.0.0.1", "127.0.0.2"})) : port;
  }

  Value Selecting(const std::string& topology_key) {
    Value term = Value::Object({{"topologyKey", topology_key}});
    if (Chance(0.04)) return term;
    const Value selector = Yaml(
        OneOf({"{matchLabels: {app: x}}", "{matchLabels: {app: x}}", "{matchLabels: {app: 'y'}}",
               "{matchExpressions: [{key: app, operator: In, values: [x, z]}]}",
               "{matchExpressions: [{key: app, operator: NotIn, values: [x]}]}",
               "{matchExpressions: [{key: app, operator: Exists}]}", "{}"}));
    return term.With("labelSelector", selector);
  }

  Value Term() {
    Value term = Selecting(OneOf({std::string(kZone), "kubernetes.io/hostname", "rack"}));
    if (term.has("labelSelector") && Chance(0.2))
      term = term.With(OneOf({"matchLabelKeys", "mismatchLabelKeys"}), Value::Array({"rev"}));
    if (Chance(0.15)) term = term.With("namespaces", Value::Array({OneOf({"default", "other"})}));
    if (!Chance(0.15)) return term;
    return term.With("namespaceSelector", Yaml(OneOf({"{}", "{matchLabels: {team: other}}"})));
  }

  Value Constraints() {
    Value constraints;
    const uint64_t keys = 1 + Below(7);
    int bit = 0;
    for (const char* key : {"topology.kubernetes.io/zone", "kubernetes.io/hostname", "rack"}) {
      if ((keys >> bit++ & 1) == 0) continue;
      const bool binds = Chance(0.9);
      Value constraint = Selecting(key)
                             .With("maxSkew", Chance(0.8) ? 1 : 2)
                             .With("whenUnsatisfiable", binds ? "DoNotSchedule" : "ScheduleAnyway");
      if (binds && Chance(0.2)) constraint = constraint.With("minDomains", 2 + Below(3));
      if (constraint.has("labelSelector") && Chance(0.2))
        constraint = constraint.With("matchLabelKeys", Value::Array({"rev"}));
      for (const char* policy : {"nodeAffinityPolicy", "nodeTaintsPolicy"}) {
        if (Chance(0.3)) constraint = constraint.With(policy, OneOf({"Honor", "Ignore"}));
      }
      constraints = constraints.Appended(constraint);
    }
    return constraints;
  }

  Random random_;
};

// What all cases have: a second namespace, and claims.
std::vector<Value> Fixtures() {
  std::vector<Value> objects{
      Yaml("{apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {team: other}}}"),
      Yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: other}}")};
  const Value volume = Yaml(R"({apiVersion: v1, kind: PersistentVolume,
      spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, hostPath: {path: /data}}})");
  const Value claim = Yaml(R"({apiVersion: v1, kind: PersistentVolumeClaim,
      spec: {storageClassName: none, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}})");
  const Value affinity = Yaml(R"(required: {nodeSelectorTerms: [{matchExpressions: [
      {key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]})");
  objects.push_back(
      volume.WithPath({"metadata", "name"}, "affine").WithPath({"spec", "nodeAffinity"}, affinity));
  objects.push_back(volume.WithPath({"metadata", "name"}, "labelled")
                        .WithPath({"metadata", "labels", kZone}, "b__c"));
  objects.push_back(claim.WithPath({"metadata", "name"}, "unbound"));
  for (const char* name : {"affine", "labelled"}) {
    objects.push_back(claim.WithPath({"metadata", "name"}, name)
                          .WithPath({"metadata", "annotations", kBindCompleted}, "yes")
                          .WithPath({"spec", "volumeName"}, name));
  }
  return objects;
}

// The pod as a new binder leaves it among these objects. With `only`, no other node has room.
Value Place(const std::vector<Value>& objects, const Value& pod, const Value& only = {}) {
  VirtualExecutor executor;
  EmbeddedCluster cluster(executor);
  for (const Value& object : objects) {
    const ObjectView view(object);
    const bool full = !only.is_null() && view.kind() == "Node" && view.name() != only.str();
    Must(cluster.Load(full ? object.WithPath({"status", "allocatable", "pods"}, "0") : object));
  }
  Must(cluster.Load(pod));
  const std::unique_ptr<Cluster> connection = cluster.Connect();
  const StandIns binder(executor, *connection, 0, {.controller_manager = false});
  executor.RunFor(1s);
  return cluster.Get(kPod, ObjectView(pod).ns(), ObjectView(pod).name());
}

std::string Listing(const std::vector<Value>& objects, const Value& pod) {
  std::string text = "the pod " + ToJson(pod) + " among\n";
  for (const Value& object : objects) {
    if (object["kind"] == "Node" || object["kind"] == "Pod") text += ToJson(object) + "\n";
  }
  return text;
}

class RealScheduler {
 public:
  RealScheduler() {
    for (const Value& object : Fixtures()) world_.Apply(object);
  }

  // Returns once the scheduler knows them all. It has them in order, so it need only know the last.
  void SetNodes(std::vector<Value>& nodes) {
    const std::string name = fmt::format("last-{}", ++cases_);
    nodes.push_back(Node(name, R"({spec: {taints: [{key: last, effect: NoSchedule}]},
        status: {allocatable: {pods: 1}, conditions: [{type: Ready, status: "True"}]}})")
                        .WithPath({"metadata", "labels", "last"}, name));
    for (const Value& node : nodes) {
      world_.Apply(node);
      Must(world_.user().Patch(kNode, ObjectKey::Of(node),
                               Value().WithPath({"spec", "taints"}, node["spec"]["taints"])));
    }
    const Value probe = Pod("probe", "", "spec: {tolerations: [{operator: Exists}]}")
                            .WithPath({"spec", "nodeSelector", "last"}, name);
    world_.Apply(probe);
    Await(probe, [](PodView pod) { return pod.bound(); });
    Remove(probe);
  }

  Value Place(const Value& pod) {
    world_.Apply(pod);
    return Await(pod,
                 [](PodView now) { return now.bound() || now.condition("PodScheduled").exists(); });
  }
  Value Terminate(const Value& pod) { return Must(world_.user().Delete(kPod, ObjectKey::Of(pod))); }
  void Remove(const Value& object) {
    Must(world_.user().Delete(KindRef::Of(object), ObjectKey::Of(object),
                              Yaml("gracePeriodSeconds: 0")));
  }

 private:
  Value Await(const Value& pod, const std::function<bool(PodView)>& done) {
    const Time deadline = world_.executor().Now() + kPatience;
    while (true) {
      Value now = Must(world_.user().Get(kPod, ObjectKey::Of(pod)));
      if (done(PodView(now))) return now;
      if (world_.executor().Now() > deadline)
        throw std::runtime_error("the scheduler has left " + ToJson(now));
      world_.executor().RunFor(2ms);
    }
  }

  RealWorld world_{{.scheduler = true,
                    .extra_flags = {{PlaneComponent::kScheduler,
                                     {"--kube-api-qps=1000", "--kube-api-burst=1000"}}}}};
  int cases_ = 0;
};

TEST(Placement, AgreesWithTheRealScheduler) {
  uint64_t cases = 0;
  const char* asked = std::getenv("KSTAGE_PLACEMENT_CASES");
  if (asked == nullptr || !absl::SimpleAtoi(asked, &cases)) cases = 20;
  RealScheduler real;
  std::map<bool, int> by_fit;
  for (uint64_t seed = 0; seed < cases && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Draws draws(seed);
    std::vector<Value> made;
    for (uint64_t n = 2 + draws.Below(4); n > 0; --n)
      made.push_back(draws.AnyNode(fmt::format("n{}", n)));
    real.SetNodes(made);
    for (int i = 0; i < 10; ++i) {
      std::vector<Value> objects = Fixtures();
      objects.append_range(made);
      Value pod = draws.AnyPod(fmt::format("p{}-{}", seed, i));
      const Value theirs = real.Place(pod);
      const Value& node = PodView(theirs).node_name();
      const Value ours = Place(objects, pod, node);
      ++by_fit[!node.is_null()];
      EXPECT_EQ(PodView(ours).node_name(), node) << ToJson(ours["status"]) << Listing(objects, pod);
      if (node.is_null()) {
        const std::string_view message = PodView(theirs).condition("PodScheduled").message();
        EXPECT_TRUE(message.starts_with(PodView(ours).condition("PodScheduled").message()))
            << message << ToJson(ours["status"]) << Listing(objects, pod);
        real.Remove(pod);
        continue;
      }
      pod = pod.WithPath({"spec", "nodeName"}, node);
      if (draws.Chance(0.15)) pod = real.Terminate(pod);
      // A server whose cache has yet to see the binding deletes the pod at once.
      if (pod["metadata"]["deletionGracePeriodSeconds"] != 0) made.push_back(pod);
    }
    for (const Value& object : made | std::views::reverse) real.Remove(object);
  }
  if (HasFailure()) return;
  fmt::print("{} pods were bound, and {} fitted nowhere\n", by_fit[true], by_fit[false]);
  EXPECT_GT(by_fit[true], cases);
  EXPECT_GT(by_fit[false], cases);
}

// A cluster whose pods, nodes and namespaces change under one binder.
class Churn {
 public:
  explicit Churn(uint64_t seed) : draws_(seed) {
    for (const Value& object : Fixtures()) Must(cluster_.Load(object));
    cluster_.Observe([this](const Value& before, const Value& after) {
      if (before.is_null() || !PodView(after).bound() || PodView(before).bound()) return;
      std::vector<Value> others = Settled();
      std::erase(others, after);
      bindings_.push_back({others, before, PodView(after).node_name()});
    });
  }

  void Step() {
    Change();
    executor_.RunFor(1s);
  }

  void Check() {
    for (const auto& [objects, pod, node] : std::exchange(bindings_, {}))
      EXPECT_EQ(PodView(Place(objects, pod, node)).node_name(), node) << Listing(objects, pod);
    const std::vector<Value> objects = Settled();
    for (const Value& pod : cluster_.Objects(kPod)) {
      if (PodView(pod).bound()) continue;
      EXPECT_FALSE(PodView(Place(objects, pod)).bound()) << Listing(objects, pod);
    }
  }

 private:
  // All but the pods that wait.
  std::vector<Value> Settled() const {
    std::vector<Value> objects = cluster_.Objects();
    std::erase_if(objects,
                  [](const Value& o) { return o["kind"] == "Pod" && !PodView(o).bound(); });
    return objects;
  }

  void Change() {
    const std::vector<Value> pods = cluster_.Objects(kPod);
    const std::string node = fmt::format("n{}", draws_.Below(4));
    const uint64_t what = pods.empty() ? 0 : draws_.Below(12);
    const Value pod = pods.empty() ? Value() : pods[draws_.Below(pods.size())];
    if (what < 4) {
      Must(cluster_.Load(draws_.AnyPod(fmt::format("p{}", ++made_))));
    } else if (what == 4) {
      Must(cluster_.Load(pod.WithPath({"metadata", "labels"}, draws_.PodLabels())));
    } else if (what < 8) {
      Must(user_.Delete(kPod, ObjectKey::Of(pod),
                        what == 5 ? Value() : Yaml("gracePeriodSeconds: 0")));
    } else if (what < 10) {
      Must(cluster_.Load(draws_.AnyNode(node)));
    } else if (what == 10) {
      std::ignore = user_.Delete(kNode, {"", node});
    } else {
      Must(cluster_.Load(
          Fixtures()[0].WithPath({"metadata", "labels", "team"}, draws_.OneOf({"other", "new"}))));
    }
  }

  Draws draws_;
  int made_ = 0;
  std::vector<std::tuple<std::vector<Value>, Value, Value>> bindings_;
  VirtualExecutor executor_;
  EmbeddedCluster cluster_{executor_};
  std::unique_ptr<Cluster> connection_ = cluster_.Connect();
  Session user_{executor_, *connection_};
  StandIns binder_{executor_, *connection_, 0, {.controller_manager = false}};
};

TEST(Placement, StaysRightAsTheClusterChanges) {
  for (uint64_t seed = 0; seed < 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Churn churn(seed);
    for (int step = 0; step < 80 && !HasFailure(); ++step) {
      churn.Step();
      churn.Check();
    }
  }
}

}  // namespace
}  // namespace kstage::testing
