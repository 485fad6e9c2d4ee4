#include <gtest/gtest.h>

#include "kube/object.h"
#include "talk.h"

namespace kstage::testing {
namespace {

const std::string kCore = "/api/v1/namespaces/NS/";

Value PodNamed(const char* name, const char* more = "{}") {
  return Value::Object(
      {{"metadata", Value::Object({{"name", name}, {"labels", Yaml("{app: web}")}})},
       {"spec",
        Yaml(more).With("containers",
                        Yaml("[{name: a, image: a, resources: {requests: {cpu: '1'}}}]"))}});
}

TEST(Behaviour, ANewServerHasItsFirstObjects) {
  ExpectSameTalk([](Talk& t) {
    for (const char* target :
         {"/api/v1/namespaces/kube-node-lease",
          "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical",
          "/apis/rbac.authorization.k8s.io/v1/clusterroles/system:kube-scheduler",
          "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:discovery"}) {
      t.Note(Comparable(t.Quietly(std::string("GET ") + target)
                            .WithoutPath({"metadata", "managedFields"})
                            .Without("description")));
    }
    t.Note(t.Quietly("GET /api/v1/namespaces/default/services/kubernetes")["spec"]["clusterIPs"]);
    t("DELETE /apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical");
  });
}

TEST(Behaviour, ServicesGetAddressesAndPortsThatNobodyElseHas) {
  ExpectSameTalk([](Talk& t) {
    const std::string services = kCore + "services";
    t("POST " + services,
      "{metadata: {name: a}, spec: {type: NodePort, clusterIP: 10.96.0.20, ports: [{port: 80, "
      "nodePort: 30020}]}}");
    t("POST " + services,
      "{metadata: {name: b}, spec: {clusterIP: 10.96.0.20, ports: [{port: 80}]}}");
    t("POST " + services,
      "{metadata: {name: b}, spec: {clusterIP: 10.1.0.20, ports: [{port: 80}]}}");
    t("POST " + services,
      "{metadata: {name: b}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30020}]}}");
    t("POST " + services,
      "{metadata: {name: b}, spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}}");
    t("PUT " + services + "/a",
      "{metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80}]}}");
    t("PATCH " + services + "/a", "{spec: {clusterIP: 10.96.0.21}}");
    t("PATCH " + services + "/a", "{spec: {type: ClusterIP}}");
    t("PATCH " + services + "/a", "{spec: {type: ExternalName, externalName: a.example}}");
    t("POST " + services,
      "{metadata: {name: b}, spec: {type: NodePort, clusterIP: 10.96.0.20, ports: [{port: 80, "
      "nodePort: 30020}]}}");
    t("DELETE " + services + "/b");
  });
}

TEST(Behaviour, AnEvictionHonoursBudgets) {
  ExpectSameTalk([](Talk& t) {
    const std::string budgets = "/apis/policy/v1/namespaces/NS/poddisruptionbudgets";
    const auto evict = [&](const std::string& name, const std::string& query = "") {
      t("POST " + kCore + "pods/" + name + "/eviction" + query,
        Yaml("{apiVersion: policy/v1, kind: Eviction}").WithPath({"metadata", "name"}, name));
    };
    for (const char* name : {"a", "b", "pending"})
      t("POST " + kCore + "pods", PodNamed(name, "{nodeName: n1}"));
    for (const char* name : {"a", "b"})
      t("PATCH " + kCore + "pods/" + name + "/status",
        "{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}");
    t("POST " + budgets,
      "{metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}");
    t("PATCH " + budgets + "/web/status",
      "{status: {observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: "
      "1, expectedPods: 2}}");
    evict("a", "?dryRun=All");
    evict("a");
    evict("b");
    evict("pending");
    evict("absent");
    t.Note(Comparable(t.Quietly("GET " + budgets + "/web")["status"]));
    t.Note(Comparable(
        t.Quietly("GET " + kCore + "pods/a").WithoutPath({"metadata", "managedFields"})));
  });
}

TEST(Behaviour, BothGroupsOfEventsShareOneStore) {
  ExpectSameTalk([](Talk& t) {
    const std::string modern = "/apis/events.k8s.io/v1/namespaces/NS/events";
    t("POST " + modern,
      R"({metadata: {name: e}, eventTime: '2001-01-01T00:00:00.000000Z', reportingController: a.b/c,
        reportingInstance: i, action: Bind, reason: Scheduled, type: Normal, note: done, regarding: {kind: Pod, namespace: NS, name: p}})");
    t("GET " + kCore + "events?fieldSelector=involvedObject.name=p");
    t("GET " + modern + "?fieldSelector=regarding.name=p");
    t("PATCH " + modern + "/e",
      "{series: {count: 2, lastObservedTime: '2001-01-01T00:00:01.000000Z'}}", kStrategicPatch);
    t("POST " + modern, "{metadata: {name: bare}}");
    t("DELETE " + kCore + "events/e");
    t("GET " + modern + "/e");
  });
}

TEST(Behaviour, AnAutoscalerHasTwoVersions) {
  ExpectSameTalk([](Talk& t) {
    const auto in = [](const char* version) {
      return fmt::format("/apis/autoscaling/{}/namespaces/NS/horizontalpodautoscalers", version);
    };
    t("POST " + in("v1"),
      "{metadata: {name: h}, spec: {maxReplicas: 3, targetCPUUtilizationPercentage: 50, "
      "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}");
    t("GET " + in("v2") + "/h");
    t("GET " + in("v1"));
  });
}

TEST(Behaviour, AdmissionCompletesPodsNodesAndClaims) {
  ExpectSameTalk([](Talk& t) {
    t("POST " + kCore + "pods", PodNamed("a", "{priorityClassName: system-node-critical}"));
    t("POST " + kCore + "pods", PodNamed("b", "{priorityClassName: absent}"));
    t("POST " + kCore + "pods", PodNamed("b", "{serviceAccountName: absent}"));
    t("POST " + kCore + "pods", PodNamed("b", "{runtimeClassName: absent}"));
    t("POST /api/v1/nodes?dryRun=All", "{metadata: {name: fresh}}");
    const std::string classes = "/apis/storage.k8s.io/v1/storageclasses";
    t("POST " + classes,
      "{metadata: {name: usual, annotations: {storageclass.kubernetes.io/is-default-class: "
      "'true'}}, provisioner: a.b/c}");
    const Payload claim =
        "{metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: "
        "{storage: 1Gi}}}}";
    t.Until("POST " + kCore + "persistentvolumeclaims?dryRun=All", claim,
            [](const Value& made) { return made["spec"].has("storageClassName"); });
    t("POST " + kCore + "persistentvolumeclaims", claim);
    t("DELETE " + classes + "/usual");
    t.Until("POST " + kCore + "persistentvolumeclaims?dryRun=All",
            claim.value.WithPath({"metadata", "name"}, "d"),
            [](const Value& made) { return !made["spec"].has("storageClassName"); });
  });
}

TEST(Behaviour, APodsSubresourcesChangeOnlyTheirPart) {
  ExpectSameTalk([](Talk& t) {
    const std::string pod = kCore + "pods/a";
    t("POST " + kCore + "pods", PodNamed("a"));
    t("GET " + pod + "/log?container=absent");
    t.Note(t.Raw("GET " + pod + "/log").status);
    t("POST " + kCore + "bindings", "{metadata: {name: a}, target: {kind: Node, name: n1}}");
    t("POST " + pod + "/binding", "{metadata: {name: a}, target: {kind: Node, name: n2}}");
    const Payload bigger =
        "{spec: {containers: [{name: a, resources: {requests: {cpu: "
        "'2'}}}]}}";
    t("PATCH " + pod, bigger, kStrategicPatch);
    t("PATCH " + pod + "/resize", bigger, kStrategicPatch);
    t("PATCH " + pod + "/ephemeralcontainers",
      "{spec: {ephemeralContainers: [{name: debug, image: d}]}}", kStrategicPatch);
    t("PATCH " + pod + "/ephemeralcontainers",
      "{spec: {ephemeralContainers: [{name: debug, image: other}]}}", kStrategicPatch);
    t.Note(t.Quietly("PATCH " + pod + "/resize",
                     "{metadata: {labels: {a: b}}}")["metadata"]["labels"]);
  });
}

TEST(Behaviour, ScaleIsReadAndWrittenInEveryWay) {
  ExpectSameTalk([](Talk& t) {
    const std::string sets = "/apis/apps/v1/namespaces/NS/replicasets";
    t("POST " + sets, Yaml("{metadata: {name: r}, spec: {selector: {matchLabels: {app: web}}}}")
                          .WithPath({"spec", "template"}, PodNamed("p")));
    t("GET " + sets + "/r/scale");
    t("PUT " + sets + "/r/scale",
      "{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: r}, spec: {replicas: 3}}");
    t("PATCH " + sets + "/r/scale", "{spec: {replicas: -1}}");
    t("PATCH " + sets + "/r/scale", "{spec: {replicas: 4}}", kStrategicPatch);
    t("PATCH " + sets + "/r/scale?fieldManager=m&force=true",
      "{apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 5}}", kApplyPatch);
    t("GET " + sets + "/r");
  });
}

TEST(Behaviour, ANamespaceThatIsBeingDeletedTakesNothingNew) {
  ExpectSameTalk([](Talk& t) {
    t.Quietly("DELETE /api/v1/namespaces/NS");
    t.Until("POST " + kCore + "configmaps?dryRun=All", "{metadata: {name: a}}",
            [](const Value& answer) { return answer["code"] == 403; });
    t("POST " + kCore + "configmaps", "{metadata: {name: a}}");
  });
}

}  // namespace
}  // namespace kstage::testing
