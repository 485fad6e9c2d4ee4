#include <gtest/gtest.h>

#include "objects.h"
#include "schema/catalog.h"
#include "transcript.h"

namespace kstage::testing {
namespace {

// Each test defines its own group, as they share the real cluster.
Value WidgetCrd(const char* group) {
  return Yaml(R"(
spec:
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions:
  - &version
    name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.pods}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {size: {type: integer}, pods: {type: string}}}
          spec:
            type: object
            properties:
              size: {type: integer, default: 3}
              mode: {type: string, enum: [fast, slow]}
              maybe: {type: string, nullable: true}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              tags: {type: object, additionalProperties: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, weight: {type: integer, default: 1}}
  - {<<: *version, name: v2, storage: false})")
      .WithPath({"spec", "group"}, group);
}

TEST(Contract, DiscoveryOfBuiltinKinds) {
  ExpectSameAnswers([](Transcript& t) {
    for (const std::string& version : schema::Catalog::Builtin().ApiVersions()) t.Discover(version);
    t.Discover("metrics.k8s.io/v1beta1");
  });
}

TEST(Contract, PodsGetTheirDefaults) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("v1 Pod plain", PodWith().With("status", Yaml("{phase: Running}")));
    t.Create(
        "v1 Pod limited",
        PodWith(
            "{containers: [{name: a, image: a, resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}"));
    t.Create("v1 Pod rich", PodWith(R"(
hostNetwork: true
terminationGracePeriodSeconds: 0
tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]
initContainers: [{name: init, image: 'host:5000/init', resources: {requests: {cpu: 1}}}]
volumes:
- {name: a}
- {name: b, configMap: {name: b}}
- {name: c, hostPath: {path: /c}}
- {name: d, downwardAPI: {items: [{path: d, fieldRef: {fieldPath: metadata.name}}]}}
containers:
- name: a
  image: a:latest
  ports: [{containerPort: 80}]
  env:
  - {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
  readinessProbe: {httpGet: {port: 80}}
  livenessProbe: {grpc: {port: 81}}
  lifecycle: {preStop: {httpGet: {port: 80}}})"));
    t.Create("scheduling.k8s.io/v1 PriorityClass urgent", "{value: 7}");
    // The real server admits pods by its cache of classes, which may be behind.
    t.AwaitAdmitted("v1 Pod first", PodWith("{priorityClassName: urgent}"));
    t.Create("v1 Pod urgent", PodWith("{priorityClassName: urgent}"));
  });
}

TEST(Contract, WorkloadsGetTheirDefaults) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("apps/v1 Deployment a", WorkloadWith());
    t.Create("apps/v1 Deployment b",
             WorkloadWith().WithPath({"spec", "selector", "matchLabels", "app"}, "db"));
    t.Create("apps/v1 ReplicaSet a", WorkloadWith("{replicas: 0}"));
    t.Create("apps/v1 DaemonSet a", WorkloadWith());
    t.Merge("apps/v1 DaemonSet a", "{spec: {minReadySeconds: 1}}");
    t.Merge("apps/v1 DaemonSet a", "{spec: {template: {spec: {hostname: h}}}}");
    t.Create("apps/v1 StatefulSet a", WorkloadWith(R"(
volumeClaimTemplates:
- {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})"));
    t.Create("apps/v1 StatefulSet b", WorkloadWith("{updateStrategy: {type: RollingUpdate}}"));
    t.Create("v1 ReplicationController a", WorkloadWith().WithoutPath({"spec", "selector"}));
    const Value job = Value().WithPath({"spec", "template"}, PodWith("{restartPolicy: Never}"));
    t.Create("batch/v1 Job a", job);
    t.Create("batch/v1 Job b",
             job.WithPath({"spec", "parallelism"}, 2).With("metadata", Yaml("{labels: {a: b}}")));
    t.Create("batch/v1 CronJob a",
             Yaml("{spec: {schedule: '@daily'}}").WithPath({"spec", "jobTemplate"}, job));
    t.Delete("batch/v1 Job a");
    t.AwaitGone("batch/v1 Job a");
  });
}

TEST(Contract, OtherKindsGetTheirDefaultsAndInitialStatus) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("v1 Namespace fresh");
    t.Create("v1 Node fresh", "{status: {capacity: {cpu: 2}, phase: Running}}");
    t.Create(
        "v1 PersistentVolume fresh",
        "{spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}}");
    t.Create("v1 PersistentVolumeClaim a",
             "{spec: {accessModes: [ReadWriteOnce], storageClassName: '', resources: {requests: "
             "{storage: 1Gi}}}}");
    t.Create("storage.k8s.io/v1 StorageClass fresh", "{provisioner: a.b/c}");
    t.Create("v1 Secret a", "{stringData: {k: v}}");
    t.Create("v1 Event a.1",
             Yaml("{reason: R, count: 1}").WithPath({"involvedObject", "namespace"}, t.ns()));
    t.Create("policy/v1 PodDisruptionBudget a", "{spec: {minAvailable: 1}}");
  });
}

TEST(Contract, CustomResourcesArePrunedDefaultedAndValidated) {
  ExpectSameAnswers([](Transcript& t) {
    t.Define(WidgetCrd("pruned.test"));
    t.Discover("pruned.test/v1");
    const char* widget = "pruned.test/v1 Widget a";
    t.Create(widget, R"(
bogus: 1
status: {size: 1}
spec: {size: null, maybe: null, bogus: 1, free: {a: {b: 0}}, tags: {a: b, c: null}, parts: [{name: p}]})");
    t.Create("pruned.test/v1 Widget b", "{spec: {size: big}}");
    t.Create("pruned.test/v1 Widget b", "{spec: {mode: medium}}");
    t.Create("pruned.test/v1 Widget b", "{spec: {parts: [{weight: 2}]}}");
    t.Merge(widget, "{spec: {bogus: 2}}");
    t.Merge(widget, "{spec: {size: 0}}");
    t.Merge(widget, "{metadata: {labels: {a: b}}}");
    t.Merge(widget, "{metadata: {uid: other}}");
    t.Strategic(widget, "{}");
    t.Update(widget, "{apiVersion: pruned.test/v1, kind: Widget, metadata: {name: a}}");
    t.Apply(widget, "one", "{spec: {parts: [{name: q}]}}");
    t.Apply(widget, "one", "{spec: {mode: fast}}");
    t.Get("pruned.test/v2 Widget a");
    t.Merge("pruned.test/v2 Widget a", "{spec: {size: 5}}");
    t.Get(widget);
    t.Delete(widget);
  });
}

TEST(Contract, CustomResourcesHaveStatusAndScale) {
  ExpectSameAnswers([](Transcript& t) {
    t.Define(WidgetCrd("scaled.test"));
    const Value created = t.Create("scaled.test/v1 Widget a", "{spec: {}}");
    t.Merge(
        "scaled.test/v1 Widget a/status",
        "{metadata: {uid: other, labels: {a: b}}, spec: {size: 9}, status: {size: 2, pods: a=b}}");
    t.Merge("scaled.test/v1 Widget a/status", Value().With("metadata", created["metadata"]));
    t.Merge("scaled.test/v1 Widget a", "{status: {size: 7}}");
    t.Get("scaled.test/v1 Widget a/scale");
    t.Merge("scaled.test/v1 Widget a/scale", "{spec: {replicas: 6}}");
    t.Get("scaled.test/v1 Widget a");
  });
}

TEST(Contract, DeletingACrdDeletesItsObjectsFirst) {
  ExpectSameAnswers([](Transcript& t) {
    const char* crd = "apiextensions.k8s.io/v1 CustomResourceDefinition widgets.removed.test";
    t.Create("apiextensions.k8s.io/v1 CustomResourceDefinition misnamed.test",
             WidgetCrd("removed.test"));
    t.Define(WidgetCrd("removed.test"));
    t.Create("removed.test/v1 Widget a", "{metadata: {finalizers: [a.b/c]}}");
    t.Delete(crd);
    t.Await("removed.test/v1 Widget a",
            [](const Value& w) { return w["metadata"].has("deletionTimestamp"); });
    t.Merge("removed.test/v1 Widget a", "{metadata: {finalizers: null}}");
    t.AwaitGone(crd);
    t.AwaitServed("removed.test/v1", false);
    t.Get("removed.test/v1 Widget a");
  });
}

}  // namespace
}  // namespace kstage::testing
