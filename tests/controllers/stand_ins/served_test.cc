// What the stand-ins do for a served cluster. Most of it is also asked of the real controller
// manager. No kubelet plays here: the tests write the status of pods and nodes.
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/virtual_executor.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/server/first_objects.h"
#include "cluster/embedded/server/server_rules.h"
#include "controllers/stand_ins/stand_ins.h"
#include "kube/workload.h"
#include "patch/patch.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

const KindRef kAccounts{"v1", "ServiceAccount"};
const KindRef kVolumes{"v1", "PersistentVolume"};
const KindRef kBudgets{"policy/v1", "PodDisruptionBudget"};
const KindRef kSlices{"discovery.k8s.io/v1", "EndpointSlice"};
const KindRef kClusterRoles{"rbac.authorization.k8s.io/v1", "ClusterRole"};

constexpr std::string_view kWebTemplate = R"(
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {nodeName: worker, containers: [{name: app, image: app}]}
)";

RealCluster& SharedControllerManager() {
  static RealCluster real(
      {.controller_manager = true,
       .extra_flags = {{PlaneComponent::kControllerManager,
                        {"--node-monitor-grace-period=1h", "--node-startup-grace-period=1h"}}}});
  return real;
}

// Each test has a namespace of its own, and the Ready node "worker".
class Served : public ::testing::Test {
 protected:
  void StartEmbedded(StandInRoles roles = {.served = true, .root_authority = "PEM"}) {
    executor_ = &clock_;
    cluster_ = std::make_unique<EmbeddedCluster>(clock_, EmbeddedOptions{.served = true});
    for (const Value& object :
         embedded::FirstObjects(443, cluster_->server().served()->addresses()))
      Must(cluster_->Load(object));
    connection_ = cluster_->ConnectAs("stand-ins");
    stand_ins_ = std::make_unique<StandIns>(clock_, *connection_, 1, std::move(roles));
    user_ = std::make_unique<Session>(clock_, cluster_->ConnectAs("user"));
  }

  void StartReal() {
    RealCluster& real = SharedControllerManager();
    executor_ = &real.executor();
    user_ = std::make_unique<Session>(real.executor(), real.cluster());
  }

  void Furnish() {
    static int count = 0;
    ns_ = fmt::format("served-{}", ++count);
    Make(kNamespace, ns_);
    Make(kNode, "worker", R"(
      metadata: {labels: {topology.kubernetes.io/zone: north}}
      status: {conditions: [{type: Ready, status: "True"}]})");
    ASSERT_TRUE(Eventually([&] { return Exists(kAccounts, "default"); }));
  }

  Value Make(const KindRef& kind, const std::string& name, const Value& fields) {
    return Must(user_->Apply(fields.With("apiVersion", kind.api_version)
                                 .With("kind", kind.kind)
                                 .WithPath({"metadata", "name"}, name)
                                 .WithPath({"metadata", "namespace"}, ns_)));
  }
  Value Make(const KindRef& kind, const std::string& name, const char* yaml = "{}") {
    return Make(kind, name, Yaml(yaml));
  }
  Value Get(const KindRef& kind, std::string_view name) {
    return Must(user_->Get(kind, {ns_, name}));
  }
  bool Exists(const KindRef& kind, std::string_view name) { return !Get(kind, name).is_null(); }
  std::vector<Value> List(const KindRef& kind) { return Must(user_->List(kind, ns_)); }
  void Patch(const KindRef& kind, std::string_view name, std::string_view yaml,
             const std::string& subresource = "") {
    Must(user_->Patch(kind, {ns_, name}, Yaml(yaml), PatchType::kMerge, subresource));
  }
  void Delete(const KindRef& kind, std::string_view name, std::string_view options = "{}") {
    Must(user_->Delete(kind, {ns_, name}, Yaml(options)));
  }

  void Report(std::string_view pod, bool ready) {
    const std::string ip = fmt::format("10.1.{}.{}", addresses_ / 250, addresses_ % 250 + 1);
    ++addresses_;
    Patch(kPod, pod,
          fmt::format("status: {{phase: Running, podIP: {0}, podIPs: [{{ip: {0}}}], conditions: "
                      "[{{type: Ready, status: '{1}'}}]}}",
                      ip, ready ? "True" : "False"),
          "status");
  }
  void RunPod(const std::string& name, bool ready = true, std::string_view more = "{}") {
    Make(kPod, name, Pod(name, "worker", more).WithPath({"metadata", "labels", "app"}, "web"));
    Report(name, ready);
  }
  ApiResult<Value> Evict(const std::string& pod) {
    return user_->Send(
        {.verb = Request::Verb::kCreate,
         .resource = Must(user_->Resolve(kPod)),
         .ns = ns_,
         .name = pod,
         .subresource = "eviction",
         .body =
             Yaml("{apiVersion: policy/v1, kind: Eviction}").WithPath({"metadata", "name"}, pod)});
  }

  bool Eventually(const std::function<bool()>& condition) {
    const Time deadline = executor_->Now() + 1min;
    while (!condition()) {
      if (executor_->Now() > deadline) return false;
      executor_->RunFor(50ms);
    }
    return true;
  }
  // Waits until `read` gives this YAML.
  ::testing::AssertionResult Becomes(const std::function<Value()>& read, std::string_view yaml) {
    const Value wanted = Yaml(yaml);
    if (Eventually([&] { return read() == wanted; })) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "it is\n" << ToYaml(read());
  }

  std::function<Value()> TaintsOf(const std::string& name) {
    return [this, name] {
      const Value node = Get(kNode, name);
      std::set<std::string_view> keys;
      for (const Value& taint : node["spec"]["taints"].items()) {
        if (taint["effect"] == "NoSchedule") keys.insert(taint["key"].str());
      }
      return Value::Array(std::vector<Value>(keys.begin(), keys.end()));
    };
  }
  // [expected, desired, healthy, allowed, the reason]
  std::function<Value()> CountsOf(const std::string& name) {
    return [this, name] {
      const Value status = Get(kBudgets, name)["status"];
      return Value::Array({status["expectedPods"], status["desiredHealthy"],
                           status["currentHealthy"], status["disruptionsAllowed"],
                           status["conditions"].at(0)["reason"]});
    };
  }
  // By pod, its endpoint with the ports of its slice, and without its address and UID.
  Value Endpoints() {
    Value all = Value::Object();
    for (const Value& slice : List(kSlices)) {
      for (const Value& endpoint : slice["endpoints"].items()) {
        all = all.With(endpoint["targetRef"]["name"].str(),
                       endpoint.Without("addresses")
                           .Without("targetRef")
                           .With("ports", Value::Array(slice["ports"].items())));
      }
    }
    return all;
  }

  Value MakeCronJob(std::string_view spec) {
    const Value job = Yaml(R"(
      metadata: {labels: {app: report}, annotations: {note: kept}}
      spec: {template: {spec: {restartPolicy: Never, nodeName: worker, containers: [{name: app, image: app}]}}})");
    return Make(kCronJob, "report", Value::Object({{"spec", Yaml(spec).With("jobTemplate", job)}}));
  }
  void EndPods(std::string_view phase) {
    for (const Value& pod : List(kPod)) {
      if (PodView(pod).ended()) continue;
      Patch(kPod, PodView(pod).name(), fmt::format("status: {{phase: {}}}", phase), "status");
    }
  }
  std::vector<std::string> JobTimes() {
    std::vector<std::string> times;
    for (const Value& job : List(kJob)) {
      times.emplace_back(
          ObjectView(job).annotation("batch.kubernetes.io/cronjob-scheduled-timestamp"));
    }
    return times;
  }

  VirtualExecutor clock_{*ParseTime("2030-03-01T10:00:30Z")};
  Executor* executor_ = nullptr;
  std::unique_ptr<EmbeddedCluster> cluster_;
  std::unique_ptr<Cluster> connection_;
  std::unique_ptr<StandIns> stand_ins_;
  std::unique_ptr<Session> user_;
  std::string ns_;
  int addresses_ = 0;
};

class ServedStandIns : public Served {
 protected:
  void SetUp() override {
    StartEmbedded();
    Furnish();
  }
};

class ControllerManager : public Served, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "real") {
      StartReal();
    } else {
      StartEmbedded();
    }
    Furnish();
  }
};
KSTAGE_ON_BOTH_CLUSTERS(ControllerManager);

TEST_P(ControllerManager, TaintsANodeByItsConditionsAndItsCordon) {
  Make(kNode, "moody", R"(
    spec: {taints: [{key: own, effect: NoSchedule}]}
    status: {conditions: [{type: Ready, status: "True"}]})");
  EXPECT_TRUE(Becomes(TaintsOf("moody"), "[own]"));
  Patch(kNode, "moody",
        "status: {conditions: [{type: Ready, status: 'False'}, {type: DiskPressure, status: "
        "'True'}]}",
        "status");
  EXPECT_TRUE(Becomes(TaintsOf("moody"),
                      "[node.kubernetes.io/disk-pressure, node.kubernetes.io/not-ready, own]"));
  Patch(kNode, "moody", "status: {conditions: [{type: Ready, status: Unknown}]}", "status");
  Patch(kNode, "moody", "spec: {unschedulable: true}");
  EXPECT_TRUE(Becomes(TaintsOf("moody"),
                      "[node.kubernetes.io/unreachable, node.kubernetes.io/unschedulable, own]"));
  Patch(kNode, "moody", "status: {conditions: [{type: Ready, status: 'True'}]}", "status");
  Patch(kNode, "moody", "spec: {unschedulable: false}");
  EXPECT_TRUE(Becomes(TaintsOf("moody"), "[own]"));
}

TEST_F(ServedStandIns, LeaveTheFirstTaintOnANodeThatHasNeverReported) {
  Make(kNode, "silent");
  clock_.RunFor(1h);
  EXPECT_TRUE(Becomes(TaintsOf("silent"), "[node.kubernetes.io/not-ready]"));
}

TEST_P(ControllerManager, PutsBackANamespacesAccountAndAuthority) {
  ASSERT_TRUE(Eventually([&] { return Exists(kConfigMap, "kube-root-ca.crt"); }));
  const Value data = Get(kConfigMap, "kube-root-ca.crt")["data"];
  EXPECT_EQ(Value::Array(data.keys()), Yaml("[ca.crt]"));
  Patch(kConfigMap, "kube-root-ca.crt", "data: {ca.crt: forged, more: x}");
  EXPECT_TRUE(Eventually([&] { return Get(kConfigMap, "kube-root-ca.crt")["data"] == data; }));
  Delete(kAccounts, "default");
  Delete(kConfigMap, "kube-root-ca.crt");
  EXPECT_TRUE(Eventually(
      [&] { return Exists(kAccounts, "default") && Exists(kConfigMap, "kube-root-ca.crt"); }));
}

TEST_F(ServedStandIns, LetANamespaceGo) {
  Delete(kNamespace, ns_);
  EXPECT_TRUE(Eventually([&] { return !Exists(kNamespace, ns_); }));
  EXPECT_TRUE(List(kAccounts).empty());
}

TEST_P(ControllerManager, KeepsAClaimForItsPodAndAVolumeForItsClaim) {
  constexpr const char* kClaim =
      "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
  const Value claim =
      Make(kPersistentVolumeClaim, "data", Yaml(kClaim).WithPath({"spec", "volumeName"}, "disk"));
  Make(kVolumes, "disk",
       Yaml("{spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: "
            "/d}}, status: {phase: Bound}}")
           .WithPath({"spec", "claimRef"}, Value::Object({{"namespace", ns_},
                                                          {"name", "data"},
                                                          {"uid", ObjectView(claim).uid()}})));
  Make(kPersistentVolumeClaim, "spare", kClaim);
  RunPod("user", true, "spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}");
  Make(kPod, "unbound",
       Pod("unbound", "",
           "spec: {schedulerName: none, volumes: [{name: v, persistentVolumeClaim: {claimName: "
           "spare}}]}"));
  Delete(kVolumes, "disk");
  Delete(kPersistentVolumeClaim, "data");
  Delete(kPersistentVolumeClaim, "spare");
  EXPECT_TRUE(Eventually([&] { return !Exists(kPersistentVolumeClaim, "spare"); }));
  EXPECT_TRUE(Exists(kPersistentVolumeClaim, "data"));
  EXPECT_TRUE(Exists(kVolumes, "disk"));
  Delete(kPod, "user", "gracePeriodSeconds: 0");
  EXPECT_TRUE(Eventually(
      [&] { return !Exists(kPersistentVolumeClaim, "data") && !Exists(kVolumes, "disk"); }));
}

TEST_P(ControllerManager, AggregatesClusterRolesThroughOneAnother) {
  const auto admin_may = [&] {
    const Value admin = Get(kClusterRoles, "admin");
    return std::ranges::count(
        admin["rules"].items(),
        Yaml("{apiGroups: [example.com], resources: [widgets], verbs: [get]}"));
  };
  for (const char* name : {"widgets", "widgets-again"}) {
    Make(kClusterRoles, name, R"(
      metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
      rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}])");
  }
  EXPECT_TRUE(Eventually([&] { return admin_may() == 1; }));
  for (const char* name : {"widgets", "widgets-again"}) Delete(kClusterRoles, name);
  EXPECT_TRUE(Eventually([&] { return admin_may() == 0; }));
  EXPECT_FALSE(Get(kClusterRoles, "admin")["rules"].empty());
}

TEST_F(ServedStandIns, SettleRolesThatAggregateEachOther) {
  for (const char* name : {"a", "b"}) {
    Make(kClusterRoles, name, R"(
      metadata: {labels: {ring: in}}
      aggregationRule: {clusterRoleSelectors: [{matchLabels: {ring: in}}]})");
  }
  Make(kClusterRoles, "c",
       "{metadata: {labels: {ring: in}}, rules: [{nonResourceURLs: [/c], verbs: [get]}]}");
  EXPECT_TRUE(Becomes([&] { return Get(kClusterRoles, "a")["rules"]; },
                      "[{nonResourceURLs: [/c], verbs: [get]}]"));
  Delete(kClusterRoles, "c");
  EXPECT_TRUE(Eventually([&] { return Get(kClusterRoles, "b")["rules"].empty(); }));
}

TEST_P(ControllerManager, AllowsAsManyEvictionsAsABudgetHasSparePods) {
  for (const char* name : {"a", "b", "c"}) RunPod(name);
  RunPod("unready", false);
  Make(kBudgets, "web", "spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}");
  Make(kBudgets, "none", "spec: {minAvailable: 1}");
  ASSERT_TRUE(Becomes(CountsOf("web"), "[4, 2, 3, 1, SufficientPods]"));
  EXPECT_TRUE(Becomes(CountsOf("none"), "[0, 1, 0, 0, InsufficientPods]"));
  EXPECT_TRUE(Evict("a"));
  EXPECT_EQ(Evict("b").error_or(ApiError()).code, 429);
  EXPECT_TRUE(Becomes(CountsOf("web"), "[4, 2, 2, 0, InsufficientPods]"));
  EXPECT_TRUE(Eventually([&] { return Get(kBudgets, "web")["status"]["disruptedPods"].empty(); }));
  Patch(kPod, "unready", "status: {conditions: [{type: Ready, status: 'True'}]}", "status");
  EXPECT_TRUE(Becomes(CountsOf("web"), "[4, 2, 3, 1, SufficientPods]"));
}

TEST_P(ControllerManager, MeasuresAPercentageAgainstTheSizeOfTheDeployment) {
  Make(kDeployment, "web", Value::Object({{"spec", Yaml(kWebTemplate).With("replicas", 5)}}));
  ASSERT_TRUE(Eventually([&] { return List(kPod).size() == 5; }));
  for (const Value& pod : List(kPod)) Report(ObjectView(pod).name(), true);
  Make(kBudgets, "most", "spec: {maxUnavailable: 30%, selector: {}}");
  Make(kBudgets, "least",
       "spec: {minAvailable: 70%, selector: {matchExpressions: [{key: app, operator: Exists}]}}");
  EXPECT_TRUE(Becomes(CountsOf("most"), "[5, 3, 5, 2, SufficientPods]"));
  EXPECT_TRUE(Becomes(CountsOf("least"), "[5, 4, 5, 1, SufficientPods]"));
  Patch(kDeployment, "web", "spec: {replicas: 10}");
  EXPECT_TRUE(Becomes(CountsOf("most"), "[10, 7, 5, 0, InsufficientPods]"));
}

TEST_P(ControllerManager, AllowsNoEvictionIfAnOwnerHasNoSize) {
  const Value owner = Make(kConfigMap, "owner");
  Make(kPod, "a",
       Pod("a", "worker")
           .WithPath({"metadata", "ownerReferences"},
                     Value::Array({OwnerReference(owner, Ownership::kController)})));
  Make(kBudgets, "all", "spec: {maxUnavailable: 1, selector: {}}");
  EXPECT_TRUE(Becomes(CountsOf("all"), "[0, 0, 0, 0, SyncFailed]"));
}

TEST_F(ServedStandIns, ReadTheSizeOfACustomWorkloadWhereItsCrdSays) {
  Make(kCrd, "herds.example.com", R"(
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Herd, plural: herds}
      versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        subresources: {scale: {specReplicasPath: .spec.head, statusReplicasPath: .status.head}})");
  const KindRef herds{"example.com/v1", "Herd"};
  ASSERT_TRUE(Eventually([&] { return user_->List(herds).has_value(); }));
  const Value herd = Make(herds, "cows", "spec: {head: 4}");
  Make(kPod, "a",
       Pod("a", "worker")
           .WithPath({"metadata", "ownerReferences"},
                     Value::Array({OwnerReference(herd, Ownership::kController)})));
  Make(kBudgets, "all", "spec: {maxUnavailable: 1, selector: {}}");
  EXPECT_TRUE(Becomes(CountsOf("all"), "[4, 3, 0, 0, InsufficientPods]"));
}

TEST_F(ServedStandIns, CountAnEvictedPodAgainIfItIsNotDeletedInTwoMinutes) {
  RunPod("a");
  Make(kBudgets, "web", "spec: {minAvailable: 0, selector: {}}");
  Patch(
      kBudgets, "web",
      fmt::format("status: {{disruptedPods: {{a: '{0}', gone: '{0}'}}}}", FormatTime(clock_.Now())),
      "status");
  clock_.RunFor(110s);
  EXPECT_EQ(CountsOf("web")(), Yaml("[1, 0, 0, 0, InsufficientPods]"));
  EXPECT_EQ(Value::Array(Get(kBudgets, "web")["status"]["disruptedPods"].keys()), Yaml("[a]"));
  clock_.RunFor(20s);
  EXPECT_EQ(CountsOf("web")(), Yaml("[1, 0, 1, 1, SufficientPods]"));
}

TEST_P(ControllerManager, ListsAServicesPodsByTheirPorts) {
  const Value service = Make(kService, "web", R"(
    metadata: {labels: {tier: front}}
    spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]})");
  ASSERT_TRUE(Eventually([&] { return List(kSlices).size() == 1; }));
  const Value empty = List(kSlices)[0];
  EXPECT_EQ(empty["addressType"], "IPv4");
  EXPECT_EQ(ObjectView(empty).controller().uid(), ObjectView(service).uid());
  EXPECT_EQ(ObjectView(empty).labels(), Yaml(R"(
    tier: front
    kubernetes.io/service-name: web
    endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io)"));

  RunPod("a", true,
         "spec: {hostname: first, subdomain: web, containers: [{name: c, image: c, ports: [{name: "
         "http, containerPort: 8080}]}]}");
  RunPod("b", false,
         "spec: {containers: [{name: c, image: c, ports: [{name: http, containerPort: 9090}]}]}");
  RunPod("portless");
  RunPod("ended");
  Patch(kPod, "ended", "status: {phase: Succeeded}", "status");
  Delete(kPod, "portless");
  EXPECT_TRUE(Becomes([&] { return Endpoints(); }, R"(
    a:
      conditions: {ready: true, serving: true, terminating: false}
      hostname: first
      nodeName: worker
      zone: north
      ports: [{name: "", port: 8080, protocol: TCP}]
    b:
      conditions: {ready: false, serving: false, terminating: false}
      nodeName: worker
      zone: north
      ports: [{name: "", port: 9090, protocol: TCP}]
    portless:
      conditions: {ready: false, serving: true, terminating: true}
      nodeName: worker
      zone: north
      ports: [])"));
  Patch(kService, "web", "spec: {publishNotReadyAddresses: true}");
  EXPECT_TRUE(Becomes([&] { return Endpoints()["b"]["conditions"]; },
                      "{ready: true, serving: false, terminating: false}"));
  Patch(kService, "web", "spec: {selector: {app: other}}");
  EXPECT_TRUE(Eventually([&] { return List(kSlices).size() == 1 && Endpoints().empty(); }));
}

TEST_F(ServedStandIns, RewriteOnlyTheSliceOfAPodThatChanges) {
  for (int i = 0; i < 250; ++i) RunPod(fmt::format("pod-{}", i));
  Make(kService, "web", "spec: {clusterIP: None, selector: {app: web}}");
  clock_.RunFor(1s);
  const std::vector<Value> before = List(kSlices);
  std::multiset<size_t> sizes;
  for (const Value& slice : before) sizes.insert(slice["endpoints"].size());
  ASSERT_EQ(sizes, (std::multiset<size_t>{50, 100, 100}));
  EXPECT_TRUE(ObjectView(before[0]).labels().has("service.kubernetes.io/headless"));
  Delete(kPod, "pod-0", "gracePeriodSeconds: 0");
  clock_.RunFor(1s);
  EXPECT_EQ(Endpoints().size(), 249U);
  EXPECT_EQ(
      std::ranges::count_if(
          List(kSlices), [&](const Value& slice) { return std::ranges::contains(before, slice); }),
      2);
  Delete(kNode, "worker");
  clock_.RunFor(1s);
  EXPECT_TRUE(Endpoints().empty());
}

TEST_F(ServedStandIns, PassOverManyPodsOnlyAFewTimesInABurst) {
  for (int i = 0; i < 300; ++i) RunPod(fmt::format("pod-{}", i), false);
  Make(kService, "web", "spec: {clusterIP: None, selector: {app: web}}");
  Make(kBudgets, "web", "spec: {minAvailable: 1, selector: {}}");
  clock_.RunFor(1s);
  const auto writes = std::make_shared<int>();
  cluster_->Observe(
      [writes](const Value&, const Value& after) { *writes += after["kind"] == "Pod" ? 0 : 1; });
  for (int i = 0; i < 300; ++i) {
    Report(fmt::format("pod-{}", i), true);
    clock_.RunFor(1ms);
  }
  clock_.RunFor(1s);
  EXPECT_EQ(CountsOf("web")(), Yaml("[300, 1, 300, 299, SufficientPods]"));
  const Value endpoints = Endpoints();
  EXPECT_EQ(
      std::ranges::count(endpoints.values(), Value(true),
                         [](const Value& endpoint) { return endpoint["conditions"]["ready"]; }),
      300);
  EXPECT_LT(*writes, 30);
}

TEST_P(ControllerManager, RunsOnlyTheLatestOfTheTimesThatACronJobHasMissed) {
  const Value cron_job = MakeCronJob("{schedule: '0 0 1 1 *', timeZone: Asia/Kolkata}");
  Patch(kCronJob, "report", "status: {lastScheduleTime: '2020-06-01T00:00:00Z'}", "status");
  ASSERT_TRUE(Eventually([&] { return Get(kCronJob, "report")["status"]["active"].size() == 1; }));
  const std::string new_year =
      FormatTime(executor_->Now() + 330min).substr(0, 4) + "-01-01T00:00:00+05:30";
  ASSERT_EQ(JobTimes(), std::vector{new_year});
  const Value job = List(kJob)[0];
  const JobView view(job);
  EXPECT_EQ(view.name(), fmt::format("report-{}", ParseTime(new_year)->time_since_epoch() / 1min));
  EXPECT_EQ(view.controller().uid(), ObjectView(cron_job).uid());
  EXPECT_EQ(view.label("app"), "report");
  EXPECT_EQ(view.annotation("note"), "kept");
  EXPECT_EQ(Get(kCronJob, "report")["status"]["lastScheduleTime"],
            FormatTime(*ParseTime(new_year)));

  ASSERT_TRUE(Eventually([&] { return !List(kPod).empty(); }));
  EndPods("Succeeded");
  ASSERT_TRUE(
      Eventually([&] { return Get(kCronJob, "report")["status"].has("lastSuccessfulTime"); }));
  EXPECT_TRUE(Get(kCronJob, "report")["status"]["active"].empty());
  Patch(kCronJob, "report", "spec: {successfulJobsHistoryLimit: 0}");
  EXPECT_TRUE(Eventually([&] { return List(kJob).empty(); }));
}

using Times = std::vector<std::string>;

TEST_F(ServedStandIns, KeepTheLastThreeJobsThatSucceeded) {
  MakeCronJob("schedule: '*/10 * * * *'");
  for (int i = 0; i < 5; ++i) {
    clock_.RunFor(10min);
    EndPods("Succeeded");
  }
  clock_.RunFor(1s);
  EXPECT_EQ(JobTimes(),
            (Times{"2030-03-01T10:30:00Z", "2030-03-01T10:40:00Z", "2030-03-01T10:50:00Z"}));
}

TEST_F(ServedStandIns, AllowReplaceOrForbidJobsThatOverlap) {
  MakeCronJob("schedule: '*/10 * * * *'");
  clock_.RunFor(20min);
  EXPECT_EQ(JobTimes(), (Times{"2030-03-01T10:10:00Z", "2030-03-01T10:20:00Z"}));
  Patch(kCronJob, "report", "spec: {concurrencyPolicy: Replace}");
  clock_.RunFor(10min);
  EXPECT_EQ(JobTimes(), Times{"2030-03-01T10:30:00Z"});
  Patch(kCronJob, "report", "spec: {concurrencyPolicy: Forbid}");
  clock_.RunFor(25min);
  EXPECT_EQ(JobTimes(), Times{"2030-03-01T10:30:00Z"});
  EndPods("Succeeded");
  clock_.RunFor(1s);
  EXPECT_EQ(JobTimes(), (Times{"2030-03-01T10:30:00Z", "2030-03-01T10:50:00Z"}));
}

TEST_F(ServedStandIns, StartNoJobWhileSuspendedOrPastTheDeadline) {
  MakeCronJob("{schedule: '@hourly', suspend: true, startingDeadlineSeconds: 600}");
  clock_.RunFor(24h + 15min);
  Patch(kCronJob, "report", "spec: {suspend: false}");
  clock_.RunFor(1min);
  EXPECT_EQ(JobTimes(), Times());
  clock_.RunFor(1h);
  EXPECT_EQ(JobTimes(), Times{"2030-03-02T11:00:00Z"});
}

TEST_F(ServedStandIns, KeepTheBeatOfAnIntervalThroughAPause) {
  MakeCronJob("{schedule: '@every 7m', suspend: true}");
  clock_.RunFor(703min);
  Patch(kCronJob, "report", "spec: {suspend: false}");
  clock_.RunFor(1s);
  EXPECT_EQ(JobTimes(), Times{"2030-03-01T21:40:30Z"});
}

TEST_F(ServedStandIns, DoNoWorkForHeartbeatsOrForPodsThatNothingSelects) {
  Make(kService, "external", "spec: {ports: [{port: 80}]}");
  clock_.RunFor(1s);
  const std::string work = stand_ins_->metrics().Render();
  Patch(kNode, "worker",
        "status: {conditions: [{type: Ready, status: 'True', lastHeartbeatTime: "
        "'2030-03-01T10:01:00Z'}]}",
        "status");
  RunPod("a");
  clock_.RunFor(1h);
  EXPECT_EQ(stand_ins_->metrics().Render(), work);
}

class SomeStandIns : public Served {
 protected:
  // Starts them beside a Deployment and a pod that has no node.
  void StartWithWork(StandInRoles roles) {
    StartEmbedded(std::move(roles));
    ns_ = "default";
    Make(kAccounts, "own");
    Make(kNode, "worker",
         "status: {allocatable: {pods: '9'}, conditions: [{type: Ready, status: 'True'}]}");
    Make(kDeployment, "web", Value::Object({{"spec", Yaml(kWebTemplate)}}));
    Make(kPod, "unbound",
         Pod("unbound", "", "spec: {serviceAccountName: own, tolerations: [{operator: Exists}]}"));
    clock_.RunFor(1s);
  }
};

TEST_F(SomeStandIns, BindPodsAndNothingElseAsTheScheduler) {
  StartWithWork({.controller_manager = false, .served = true});
  EXPECT_TRUE(PodView(Get(kPod, "unbound")).bound());
  EXPECT_TRUE(List(kReplicaSet).empty());
  EXPECT_FALSE(Exists(kAccounts, "default"));
}

TEST_F(SomeStandIns, BindNoPodsAsTheControllerManager) {
  StartWithWork({.scheduler = false, .served = true});
  EXPECT_FALSE(PodView(Get(kPod, "unbound")).bound());
  EXPECT_EQ(List(kPod).size(), 2U);
}

}  // namespace
}  // namespace kstage::testing
