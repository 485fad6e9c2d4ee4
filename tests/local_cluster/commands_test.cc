// The commands on running clusters, seen through kubectl.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "base/file.h"
#include "cli/kstage.h"
#include "kube/object.h"
#include "real/programs.h"
#include "real/user_home.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kConfiguration = R"(
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlConfiguration
componentsPatches:
- name: kube-controller-manager
  extraArgs: [{key: horizontal-pod-autoscaler-sync-period, value: 1s}]
---
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlResource
metadata: {name: subnet}
parameters: {base: 10.8.0.0/24}
template: |
  apiVersion: v1
  kind: ConfigMap
  data: {cidr: {{ AddCIDR .base Index }}, me: {{ Name }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterExec
metadata: {name: all}
spec: {execs: [{local: {}}]}
)";

// The tests keep apart by a namespace each.
const UserHome& Shared() {
  static const UserHome home;
  [[maybe_unused]] static const std::string created =
      home.Kstage({"create", "cluster", "--nodes=2", "-c", "-", "--kube-audit-policy",
                   home.files().Write("audit.yaml", R"(
         apiVersion: audit.k8s.io/v1
         kind: Policy
         rules: [{level: Metadata, users: [tester]}])")},
                  std::string(kConfiguration));
  return home;
}

std::string NewNamespace(const std::string& name) {
  Shared().Kubectl({"create", "namespace", name});
  Shared().Kubectl({"wait", "--for=create", "serviceaccount/default", "-n", name});
  return "--namespace=" + name;
}

Value Get(const UserHome& home, Words words) {
  words.insert(words.begin(), {"get", "-o=json"});
  return Json(home.Kubectl(words));
}

TEST(LocalCluster, IsReadyAndListedWhenCreateReturns) {
  const UserHome& home = Shared();
  EXPECT_EQ(home.Kubectl({"get", "nodes", "-l=kwok.x-k8s.io/kwokctl-scale=node",
                          "-o=jsonpath={..phase}{..taints}"}),
            "Running Running");
  EXPECT_EQ(home.Kstage({"get", "clusters"}), "kwok\n");
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o", "wide"}).contains("6/6     Ready"));
  EXPECT_EQ(home.Kstage({"get", "components"}),
            "loopback-gate\netcd\nkube-apiserver\nkwok-controller\nkube-controller-manager\n"
            "kube-scheduler\n");
  EXPECT_EQ(home.Kstage({"kubectl", "config", "current-context"}), "kwok-kwok\n");
  EXPECT_EQ(home.TryKstage({"kubectl", "get", "node", "absent"}).exit_code, 1);
  EXPECT_TRUE(home.Kstage({"logs", "kwok-controller"}).contains("Stages on https://127.0.0.1"));
  EXPECT_TRUE(home.TryKstage({"logs", "proxy"}).err.contains("no component \"proxy\""));
  const pid_t server = home.PidOf("kube-apiserver");
  home.Kubectl({"config", "unset", "current-context"});
  EXPECT_TRUE(home.TryKstage({"create", "cluster"}).err.contains("exists"));
  EXPECT_EQ(home.Kubectl({"config", "current-context"}), "kwok-kwok\n");
  EXPECT_EQ(home.PidOf("kube-apiserver"), server);
}

TEST(LocalCluster, KeepsItsFilesPrivateAndListensOnlyOnLoopback) {
  const UserHome& home = Shared();
  const auto is_private = [](const fs::path& path) {
    return (fs::status(path).permissions() & ~fs::perms::owner_all) == fs::perms::none;
  };
  EXPECT_TRUE(is_private(home.folder()) && is_private(home.kubeconfig()));
  for (const fs::path& folder : {home.folder(), home.folder() / "pki"}) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder))
      EXPECT_TRUE(!file.is_regular_file() || is_private(file)) << file;
  }
  Words sockets;
  for (const std::string_view name :
       absl::StrSplit(home.Kstage({"get", "components"}), '\n', absl::SkipEmpty())) {
    std::error_code ignored;
    for (const auto& fd :
         fs::directory_iterator(fmt::format("/proc/{}/fd", home.PidOf(std::string(name)))))
      sockets.push_back(fs::read_symlink(fd, ignored));
  }
  int listeners = 0;
  const std::string table = Contents("/proc/net/tcp") + ReadFile("/proc/net/tcp6").value_or("");
  for (const std::string_view line : absl::StrSplit(table, '\n', absl::SkipEmpty())) {
    const Words fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (fields[3] != "0A" || !std::ranges::contains(sockets, "socket:[" + fields[9] + "]"))
      continue;
    EXPECT_TRUE(fields[1].starts_with("0100007F:")) << line;
    ++listeners;
  }
  EXPECT_EQ(listeners, 5);
}

TEST(LocalCluster, EtcdTakesOnlyItsOwnClientCertificates) {
  const UserHome& home = Shared();
  EXPECT_TRUE(home.Kstage({"etcdctl", "get", "/registry/minions", "--prefix", "--keys-only"})
                  .contains("node-000001"));
  const Value etcd = Yaml(Contents(home.folder() / "cluster.yaml"))["components"].at(1);
  const std::string keys = home.folder() / "pki";
  const auto reaches = [&](const Words& identity) {
    Words words{"kubectl",
                "get",
                "--raw=/version",
                "--server",
                std::string(etcd["probeServer"].str()),
                "--token=none",
                "--certificate-authority=" + keys + "/etcd-ca.crt"};
    for (const std::string& name : identity) {
      words.push_back(fmt::format("--client-certificate={}/{}.crt", keys, name));
      words.push_back(fmt::format("--client-key={}/{}.key", keys, name));
    }
    return Subprocess::Run(words).out.contains("etcdserver");
  };
  EXPECT_TRUE(reaches({"etcd-client"}));
  EXPECT_FALSE(reaches({"admin"}));
  EXPECT_FALSE(reaches({}));
}

TEST(LocalCluster, AnotherUserHasOnlyWhatRbacGrantsAndIsAudited) {
  const UserHome& home = Shared();
  Subprocess audit(KstageCommand({"logs", "audit", "-f"}), home.options());
  const std::string file = home.files().Write(
      "tester.yaml", home.Kstage({"get", "kubeconfig", "--user=tester", "--group=testers"}));
  const Words list{"--kubeconfig", file, "get", "pods"};
  EXPECT_TRUE(home.TryKubectl(list).err.contains("User \"tester\" cannot list"));
  EXPECT_TRUE(audit.WaitForOutput(R"("username":"tester")")) << audit.err();
  home.Kubectl({"create", "rolebinding", "testers", "--clusterrole=view", "--group=testers"});
  EXPECT_TRUE(Eventually([&] { return home.TryKubectl(list).exit_code == 0; }));
}

TEST(LocalCluster, MetricsSayWhichCertificateTheyNeed) {
  const UserHome& home = Shared();
  const std::string keys = home.folder() / "pki/";
  const int64_t port = Yaml(Contents(home.folder() / "cluster.yaml"))["kubeletPort"].integer();
  const auto scrape = [&](const std::string& name) {
    return Subprocess::Run({"kubectl", "get", "--raw=/metrics", "-v=8",
                            fmt::format("--server=https://127.0.0.1:{}", port),
                            "--certificate-authority=" + keys + "ca.crt",
                            "--client-certificate=" + keys + name + ".crt",
                            "--client-key=" + keys + name + ".key"});
  };
  EXPECT_TRUE(scrape("admin").err.contains("that is pki/kubelet-admin.crt"));
  EXPECT_TRUE(scrape("kubelet-admin").out.contains("# TYPE kstage_"));
}

TEST(LocalCluster, ExportsItsLogsAndNoKey) {
  const UserHome& home = Shared();
  const ScratchFolder target;
  home.Kstage({"export", "logs", target.path()});
  EXPECT_TRUE(
      Contents(target.path() / "kwok/components/kwok-controller.log").contains("Stages on"));
  EXPECT_TRUE(fs::exists(target.path() / "kwok/components/audit.log"));
  EXPECT_TRUE(Contents(target.path() / "kwok/kwok.yaml").contains("ClusterExec"));
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(target.path()))
    EXPECT_FALSE(file.is_regular_file() && Contents(file.path()).contains("PRIVATE KEY")) << file;
  EXPECT_TRUE(home.TryKstage({"export", "logs", target.path()}).err.contains("an earlier export"));
  home.Kstage({"export", "logs"});
  EXPECT_TRUE(fs::exists(home.folder() / "export/logs/components/etcd.log"));
  EXPECT_EQ(home.TryKstage({"export", "logs", "--name=absent"}).exit_code, 1);
}

TEST(LocalCluster, OfAnotherVersionIsNotTakenForTheOneThatIsWanted) {
  const Finished run = Shared().TryKstage({"create", "cluster", "--kube-version=1.30"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("exists with Kubernetes 1.34")) << run.err;
}

TEST(Scale, AddsAtTheLowestFreeNamesAndRemovesTheYoungest) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("scale");
  const auto names = [&] {
    return home.Kubectl({"get", "pods", ns, "-o=jsonpath={.items[*].metadata.name}"});
  };
  const auto scale = [&](const char* replicas) {
    home.Kstage({"scale", "pod", "web", ns, "--serial-length=2", "--replicas", replicas, "--param",
                 R"(.containers[0] += {image: "web", resources: {requests: {cpu: "1"}}})"});
  };
  scale("3");
  home.Kubectl({"wait", "--for=condition=Ready", "pods", "--all", ns});
  EXPECT_EQ(Get(home, {"pod", "web-02", ns})["spec"]["containers"].at(0)["resources"],
            Yaml(R"({requests: {cpu: "1"}, limits: {cpu: "1"}})"));
  home.Kubectl({"delete", "pod", "web-01", ns});
  scale("4");
  EXPECT_EQ(names(), "web-00 web-01 web-02 web-03");
  scale("1");
  EXPECT_TRUE(Eventually([&] { return names() == "web-00"; })) << names();
}

TEST(Scale, TakesParametersAndResourcesOfTheUser) {
  const UserHome& home = Shared();
  home.Kstage({"scale", "node", "big", "--replicas=2", "--param", R"(.allocatable.cpu="128")"});
  const Value node = Get(home, {"node", "big-000001"});
  EXPECT_EQ(node["status"]["capacity"]["cpu"], "128");
  EXPECT_EQ(node["spec"]["podCIDR"], "10.0.1.0/24");
  home.Kstage({"scale", "node", "big", "--replicas=0"});
  EXPECT_TRUE(
      home.Kstage({"--dry-run", "scale", "subnet", "--replicas=9"}).contains("10.8.0.0/24"));
  home.Kstage({"scale", "subnet", "--replicas=3", "--param", R"(.base="10.9.0.0/16")"});
  EXPECT_EQ(Get(home, {"configmap", "subnet-000002"})["data"],
            Yaml("{cidr: 10.11.0.0/16, me: subnet-000002}"));
  EXPECT_TRUE(home.TryKstage({"scale", "nod"}).err.contains("no KwokctlResource \"nod\""));
}

TEST(Scale, FailsIfAnyObjectDoes) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("taken");
  home.Kubectl({"create", "configmap", "subnet-000001", ns});
  const Finished run = home.TryKstage({"scale", "subnet", "--replicas=3", ns});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("1 of 3 objects could not be created:\n  subnet-000001")) << run.err;
  EXPECT_EQ(Get(home, {"configmaps", ns, "-l=kwok.x-k8s.io/kwokctl-scale"})["items"].size(), 2);
}

TEST(LocalCluster, TopShowsUsageAndAnAutoscalerFollowsIt) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("autoscaling");
  home.Kubectl({"apply", ns, "-f", "-"}, R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {kwok.x-k8s.io/usage-cpu: 40m}}
    spec: {containers: [{name: web, image: web, resources: {requests: {cpu: 100m}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
)");
  home.Kubectl(
      {"wait", "hpa/web", ns, "--timeout=55s",
       "--for=jsonpath={.status.currentMetrics[0].resource.current.averageUtilization}=40"});
  EXPECT_EQ(Get(home, {"deployment/web", ns})["spec"]["replicas"], 1);
  EXPECT_TRUE(home.Kubectl({"top", "pods", ns}).contains(" 40m "));
  EXPECT_TRUE(home.Kubectl({"top", "nodes"}).contains(" 40m "));
  home.Kubectl({"annotate", "pods", "--all", "--overwrite", ns, "kwok.x-k8s.io/usage-cpu=400m"});
  home.Kubectl(
      {"wait", "deployment/web", ns, "--timeout=55s", "--for=jsonpath={.status.readyReplicas}=3"});
  home.Kubectl({"delete", "hpa/web", ns});
}

TEST(LocalCluster, HelmInstallsAChartAndWaitsForIt) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("helm");
  const Finished run = Subprocess::Run(
      {ProgramFrom("tests/local_cluster/environment.yml", "helm"), "install", "shop",
       "tests/local_cluster/chart", "--set=replicas=3", "--wait", "--timeout=55s", ns},
      home.options());
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(Get(home, {"deployment/shop", ns})["status"]["readyReplicas"], 3);
  EXPECT_EQ(Get(home, {"job/migrate", ns})["status"]["succeeded"], 1);
}

TEST(LocalCluster, KeepsItsObjectsAcrossStopAndStart) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("restart");
  const auto run_pod = [&](const std::string& name) {
    home.Kubectl({"run", name, "--image=none", ns});
    home.Kubectl({"wait", "--for=condition=Ready", "pod", name, ns});
  };
  run_pod("before");
  const Value before = Get(home, {"pod/before", ns});
  // Its Leases would keep a successor out for minutes.
  kill(home.PidOf("kwok-controller"), SIGKILL);
  EXPECT_TRUE(Eventually(
      [&] { return home.Kstage({"get", "clusters", "-o=wide"}).contains("5/6     NotReady"); }));
  EXPECT_TRUE(home.Kstage({"stop", "cluster", "--dry-run"}).contains("# etcd"));
  home.Kstage({"stop", "cluster"});
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o=wide"}).contains("0/6     Stopped"));
  EXPECT_TRUE(home.TryKstage({"scale", "node"}).err.contains("is stopped"));
  home.Kstage({"start", "cluster"});
  home.Kubectl({"top", "nodes"});
  EXPECT_EQ(Get(home, {"pod/before", ns}), before);
  run_pod("after");
  EXPECT_EQ(home.Kubectl({"exec", "before", ns, "--", "echo", "here"}), "here\n");
}

constexpr std::string_view kLinkedObjects = R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: once}]}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /disk}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: disk}
spec: {resources: {requests: {storage: 1Gi}}, accessModes: [ReadWriteOnce], volumeName: disk}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: games.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Game, plural: games}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
)";

constexpr std::string_view kToken = R"(
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}
type: kubernetes.io/service-account-token
)";

std::string OwnerOfToken(const UserHome& home, const std::string& ns) {
  const std::string token =
      home.Kubectl({"get", "secret/token", ns, "-o=go-template={{base64decode .data.token}}"});
  return home.Kubectl(
      {"create", "-f", "-", "-o=jsonpath={.status.user.username}"},
      "apiVersion: authentication.k8s.io/v1\nkind: TokenReview\nspec:\n  token: " + token);
}

// By name, each object's status and owners. Every owner must be among them, with the right UID.
Value Portrait(const UserHome& home, const std::string& ns) {
  const Value objects = Get(home, {"deploy,rs,job,pod,svc,pvc,games,endpointslices", ns})["items"];
  Value portrait;
  for (const Value& object : objects.items()) {
    const ObjectView view(object);
    Value owners;
    for (const Value& reference : view.owners()) {
      owners = owners.Appended(reference.Without("uid"));
      EXPECT_TRUE(std::ranges::contains(objects.items(), reference["uid"], [](const Value& o) {
        return ObjectView(o).uid();
      })) << view.Describe();
    }
    portrait = portrait.With(view.Describe(), Value::Array({view.status(), owners}));
  }
  return portrait;
}

TEST(Snapshot, RestoresObjectsStatusAndOwnersInAnotherCluster) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("saved");
  home.Kubectl({"apply", ns, "-f", "-"}, std::string(kLinkedObjects));
  home.Kubectl({"wait", "--for=condition=Established", "crd/games.example.com"});
  home.Kubectl({"wait", "--for=condition=Available", "deployment/web", ns});
  home.Kubectl({"wait", "--for=condition=Complete", "job/once", ns});
  home.Kubectl({"wait", "--for=jsonpath={.status.phase}=Bound", "pvc/disk", ns});
  home.Kubectl({"create", ns, "-f", "-"},
               fmt::format(R"({{"apiVersion": "example.com/v1", "kind": "Game", "metadata": {{
                 "name": "chess", "finalizers": ["example.com/hold"], "ownerReferences": [
                 {{"apiVersion": "batch/v1", "kind": "Job", "name": "once", "uid": {}}}]}}}})",
                           ToJson(Get(home, {"job/once", ns})["metadata"]["uid"])));
  home.Kubectl({"patch", "game/chess", ns, "--subresource=status", "--type=merge", "-p",
                R"({"status": {"moves": 7}})"});
  home.Kubectl({"delete", "game/chess", ns, "--wait=false"});
  home.Kubectl({"create", ns, "-f", "-"}, std::string(kToken));
  home.Kubectl({"wait", "--for=jsonpath={.data.token}", "secret/token", ns});
  const std::string path = home.files().path() / "snapshot.yaml.gz";
  home.Kstage({"snapshot", "save", "--format=k8s", "--path", path});
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0600));
  EXPECT_TRUE(home.TryKstage({"snapshot", "save", "--path", path}).err.contains("exists"));

  const UserHome other;
  other.Kstage({"create", "cluster", "-c", "-"}, std::string(kConfiguration));
  other.Kstage({"snapshot", "restore", "--format=k8s", "--path", path});
  EXPECT_EQ(ToYaml(Portrait(other, ns)), ToYaml(Portrait(home, ns)));
  EXPECT_EQ(Get(other, {"pv/disk"})["spec"]["claimRef"]["uid"],
            Get(other, {"pvc/disk", ns})["metadata"]["uid"]);
  const Value job = Get(other, {"job/once", ns});
  EXPECT_EQ(Get(other, {"pods", ns,
                        fmt::format("-l=batch.kubernetes.io/controller-uid={}",
                                    ObjectView(job).uid().str())})["items"]
                .size(),
            1);
  EXPECT_TRUE(ObjectView(Get(other, {"game/chess", ns})).terminating());
  EXPECT_TRUE(Eventually([&] {
    return other.TryKubectl({"exec", "deploy/web", ns, "--", "echo", "moved"}).out == "moved\n";
  }));

  other.Kubectl({"wait", "--for=jsonpath={.data.token}", "secret/token", ns});
  EXPECT_EQ(OwnerOfToken(other, ns), "system:serviceaccount:saved:default");
  const Value token = Get(other, {"secret/token", ns})["data"];
  other.Kstage({"snapshot", "restore", "--filter=secrets", "--path", path});
  EXPECT_EQ(Get(other, {"secret/token", ns})["data"], token);

  const pid_t etcd = other.PidOf("etcd");
  other.Kstage({"delete", "cluster"});
  EXPECT_FALSE(fs::exists(other.folder()) || fs::exists(fmt::format("/proc/{}/cwd", etcd)));
  EXPECT_EQ(other.Kstage({"get", "clusters"}), "");
  EXPECT_EQ(other.Kubectl({"config", "get-contexts", "-o=name"}), "");
  EXPECT_TRUE(other.TryKstage({"delete", "cluster"}).err.starts_with("warning"));
}

// As kwokctl exports: times as offsets, dependents before owners, and recorded changes at the end.
constexpr std::string_view kExported = R"yaml(apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "$(time-offset-nanosecond -7200000000000)"
  name: taken
  namespace: exported
  ownerReferences:
  - {apiVersion: v1, kind: ConfigMap, name: a, uid: uid-a}
  - {apiVersion: apps/v1, kind: ReplicaSet, name: not-exported, uid: uid-gone}
  - {apiVersion: example.org/v1, kind: Unknown, name: far, uid: uid-far}
spec:
  containers: [{name: other, image: app}]
  ephemeralContainers: [{name: debug, image: debug}]
  nodeName: node-000000
  serviceAccountName: not-exported
status:
  phase: Failed
  startTime: "$(time-offset-nanosecond -3600000000000)"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a, namespace: exported, uid: uid-a, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: b, uid: uid-b}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: b, namespace: exported, uid: uid-b, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: uid-a}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: filtered, namespace: exported}}
---
{apiVersion: v1, kind: Pod, metadata: {name: spared, namespace: exported}, spec: {containers: []}}
---
{apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: default}, spec: {clusterIP: 10.0.0.1, ports: [{port: 1}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: absent}, spec: {clusterIP: 10.0.0.7, ports: [{port: 1}]}}
---
{apiVersion: example.org/v1, kind: Unknown, metadata: {name: near}}
---
{apiVersion: action.kwok.x-k8s.io/v1alpha1, kind: ResourcePatch, method: delete}
)yaml";

TEST(Snapshot, RestoresWhatItCanOfAnExportOfKwokctlAndNamesTheRest) {
  const UserHome& home = Shared();
  const std::string ns = NewNamespace("exported");
  for (const char* name : {"taken", "spared"}) home.Kubectl({"run", name, "--image=none", ns});
  const Finished run =
      home.TryKstage({"snapshot", "restore", "--path=-", "--filter=po,configmaps,svc,unknowns"},
                     std::string(kExported));
  EXPECT_EQ(run.exit_code, 1);
  for (const char* said : {"1 recorded changes", "such as Pod exported/taken, have an owner",
                           "Service absent/db gets another address", "2 of 6 objects",
                           "Pod exported/spared: ", "does not serve example.org/v1 Unknown"}) {
    EXPECT_TRUE(run.err.contains(said)) << said << " is not in\n" << run.err;
  }
  const Value pod = Get(home, {"pod/taken", ns});
  const Value a = Get(home, {"configmap/a", ns});
  const Value b = Get(home, {"configmap/b", ns});
  EXPECT_EQ(pod["spec"]["containers"].at(0)["name"], "other");
  EXPECT_EQ(pod["spec"]["ephemeralContainers"].size(), 1);
  EXPECT_EQ(pod["status"]["phase"], "Failed");
  EXPECT_EQ(
      std::chrono::round<std::chrono::hours>(std::chrono::system_clock::now() -
                                             ParseTime(pod["status"]["startTime"].str()).value()),
      1h);
  const auto owner = [](const Value& object, size_t index = 0) {
    return object["metadata"]["ownerReferences"].at(index)["uid"];
  };
  EXPECT_EQ(
      Value::Array({owner(pod), owner(pod, 1), owner(a), owner(b)}),
      Value::Array({ObjectView(a).uid(), "uid-far", ObjectView(b).uid(), ObjectView(a).uid()}));
  EXPECT_EQ(home.Kubectl({"get", "secrets,pods", ns, "-o=name"}), "pod/spared\npod/taken\n");
  EXPECT_EQ(Get(home, {"service/kubernetes"})["spec"]["ports"].at(0)["port"], 443);
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o=wide"}).contains("6/6"));
}

TEST(Snapshot, RestoreThatIsKilledStillStartsTheControllers) {
  const UserHome& home = Shared();
  std::string objects;
  for (int i = 0; i < 2000; ++i)
    objects += fmt::format(
        "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{}, namespace: killed}}}}\n",
        i);
  Subprocess restore(KstageCommand({"snapshot", "restore", "--path=-"}), home.options(objects));
  ASSERT_TRUE(Eventually([&] { return !fs::exists(home.folder() / "pids/kube-scheduler.pid"); }));
  restore.Signal(SIGKILL);
  EXPECT_EQ(restore.Wait(), 128 + SIGKILL);
  EXPECT_TRUE(Eventually([&] {
    return home.Kstage({"get", "clusters", "-o=wide"}).contains("6/6") &&
           home.TryKubectl({"top", "nodes"}).exit_code == 0;
  }));
  home.Kubectl({"delete", "--raw=/api/v1/namespaces/killed/configmaps"});
}

TEST(Snapshot, ExportReadsAnyClusterAsAnyUser) {
  const UserHome nowhere;
  const auto exported = [&](const Words& more) {
    Words words{"snapshot", "export", "--path=-", "--kubeconfig", Shared().kubeconfig()};
    words.append_range(more);
    return nowhere.TryKstage(words);
  };
  const std::string all = exported({}).out;
  EXPECT_TRUE(all.contains("\nkind: Node\n") && all.contains("\nkind: ServiceAccount\n"));
  EXPECT_FALSE(all.contains("\nkind: Lease\n") || all.contains("kstage-metrics"));
  EXPECT_EQ(Must(ParseYamlStream(exported({"--filter=no,node", "--page-size=1"}).out)).size(), 2);
  EXPECT_TRUE(exported({"--as=nobody"}).err.contains("User \"nobody\" cannot list"));
  EXPECT_EQ(exported({"--as=nobody", "--as-group=system:masters"}).exit_code, 0);
  EXPECT_TRUE(exported({"--filter=nodez"}).err.contains("no resource \"nodez\""));
  EXPECT_TRUE(exported({"--record"}).err.contains("--record is not supported"));
}

TEST(Snapshot, FileThatCannotBeReadIsRefusedBeforeAnythingChanges) {
  const UserHome nowhere;
  for (const auto& [bytes, said] : std::vector<std::pair<std::string, std::string>>{
           {std::string(16, '\0') + "\xed\xda\x0c\xed", "snapshot of etcd"},
           {"\x1f\x8b\x08", "cut short"},
           {"", "has no object"},
           {"apiVersion: v1\nkind: Pod\n", "needs `apiVersion` and `metadata.name`"},
           {"kind: [", "<stdin>:"}}) {
    const Finished run = nowhere.TryKstage({"snapshot", "restore", "--path=-"}, bytes);
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_TRUE(run.err.contains(said)) << run.err;
  }
}

}  // namespace
}  // namespace kstage::testing
