#include <gtest/gtest.h>

#include "base/random.h"
#include "objects.h"
#include "patch/patch.h"
#include "schema/catalog.h"
#include "schema/normalize.h"
#include "transcript.h"

namespace kstage::testing {
namespace {

TEST(Contract, CreateChecksAndCompletesAnObject) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("v1 ConfigMap a",
             "{metadata: {uid: mine, creationTimestamp: '2001-01-01T00:00:00Z'}, data: {k: v}, "
             "bogus: 1}");
    t.Create("v1 ConfigMap a");
    t.Create("v1 ConfigMap", "{metadata: {generateName: made-}}");
    t.Create("v1 ConfigMap");
    t.Create("v1 ConfigMap Not_Valid");
    t.Create("v1 ConfigMap b", "{data: {k: 1}}");
    t.Create("v1 ConfigMap b", "{metadata: {labels: {k: not valid}}}");
    t.Create("v1 ConfigMap b", "{metadata: {namespace: other}}");
    t.Create("v1 ConfigMap b", "{metadata: {resourceVersion: '5'}}");
    t.Create("v1 ConfigMap b", "{metadata: {ownerReferences: [{name: x}]}}");
    t.Create("v1 ConfigMap b", "{apiVersion: v1, kind: Secret}");
    t.Get("v1 ConfigMap b");
    t.Get("v1 ConfigMap a/status");
    t.Enter("absent");
    t.Create("v1 ConfigMap a");
  });
}

TEST(Contract, UpdateHonoursPreconditionsAndKeepsTheVersionOfANoOp) {
  ExpectSameAnswers([](Transcript& t) {
    const Value first = t.Create("v1 ConfigMap a");
    t.Update("v1 ConfigMap a", first);
    const Value second = t.Update("v1 ConfigMap a", first.WithPath({"data", "k"}, "v"));
    t.Update("v1 ConfigMap a", first);
    t.Update("v1 ConfigMap a", second.WithPath({"metadata", "uid"}, "other"));
    t.Update("v1 ConfigMap a", second.WithPath({"metadata", "name"}, "b"));
    t.Update("v1 ConfigMap a", "{metadata: {name: a}, immutable: true}");
    t.Merge("v1 ConfigMap a", "{data: {k: w}}");
    t.Update("v1 ConfigMap b", "{metadata: {name: b}}");

    const char* lease =
        "{metadata: {name: l}, spec: {renewTime: '2001-01-01T01:00:00.123456+01:00'}}";
    const Value held = t.Update("coordination.k8s.io/v1 Lease l", lease);
    t.Update("coordination.k8s.io/v1 Lease l", lease);
    t.Update("coordination.k8s.io/v1 Lease l", held.WithPath({"spec", "holderIdentity"}, ""));
  });
}

TEST(Contract, PatchesOfEveryTypeHonourPreconditions) {
  ExpectSameAnswers([](Transcript& t) {
    const Value stale = t.Create("v1 Pod p", PodWith())["metadata"]["resourceVersion"];
    t.Merge("v1 Pod p", "{metadata: {labels: {a: b}}}");
    for (const char* target : {"v1 Pod p", "v1 Pod p/status"}) {
      t.Merge(target, Value().WithPath({"metadata", "resourceVersion"}, stale));
      t.Strategic(target, Value().WithPath({"metadata", "resourceVersion"}, stale));
      t.Merge(target, "{metadata: {uid: other}}");
      t.Strategic(target, "{metadata: {uid: other}}");
      t.JsonPatch(target, "[{op: test, path: /metadata/uid, value: other}]");
      t.Merge(target, "{metadata: {name: q}}");
      t.Merge(target, "{metadata: {generation: 9, creationTimestamp: null}}");
      t.Merge(target, "{metadata: {deletionTimestamp: '2001-01-01T00:00:00Z'}}");
      t.Merge(target, "{status: {phase: 1}}");
      t.Strategic(target, "{status: {phase: 1}}");
      t.Merge(target, "[]");
      t.Strategic(target, "[]");
      t.JsonPatch(target, "{}");
    }
    t.Merge("v1 Pod absent", "{}");
  });
}

TEST(Contract, JsonPatchIsAsLaxAsTheServer) {
  ExpectSameAnswers([](Transcript& t) {
    const char* map = "v1 ConfigMap a";
    t.Create(map, "{metadata: {finalizers: [a.b/x, a.b/y]}, data: {k: v}}");
    t.JsonPatch(map, "[{op: replace, path: /data/absent, value: w}]");
    t.JsonPatch(map, "[{op: test, path: /data/none, value: null}]");
    t.JsonPatch(map, "[{op: remove, path: /data/none}]");
    t.JsonPatch(map, "[{op: add, path: /metadata/labels/a, value: b}]");
    t.JsonPatch(map, "[{op: add, path: /metadata/finalizers/-1, value: a.b/z}]");
    t.JsonPatch(map, "[{op: remove, path: /metadata/finalizers/-1}]");
    t.JsonPatch(map, "[{op: remove, path: /metadata/finalizers/01}]");
    t.JsonPatch(map, "[{op: remove, path: /metadata/finalizers/5}]");
    t.JsonPatch(
        map,
        "[{op: move, from: /data/k, path: /data/m}, {op: copy, from: /data/m, path: /data/c}]");
    t.JsonPatch(map, "[{op: dance, path: /data}]");
  });
}

TEST(Contract, StrategicMergeFollowsDirectives) {
  ExpectSameAnswers([](Transcript& t) {
    const char* target = "apps/v1 Deployment d";
    const auto pod_spec = [&](const char* yaml) {
      return Value().WithPath({"spec", "template", "spec"}, Yaml(yaml));
    };
    t.Create(target, WorkloadWith());
    t.Strategic(target, pod_spec("{containers: [{name: b, image: b}, {name: c, image: c}]}"));
    t.Strategic(target, pod_spec("{$setElementOrder/containers: [{name: app}, {name: c}]}"));
    t.Strategic(target, pod_spec("{containers: [{name: b, $patch: delete}, {name: d, image: d}]}"));
    t.Strategic(target, pod_spec("{containers: [{$patch: replace}, {name: e, image: e}]}"));
    t.Strategic(target, pod_spec("{containers: [{image: f}]}"));
    t.Strategic(target, pod_spec("{$patch: shuffle}"));
    t.Strategic(target, pod_spec("{nodeSelector: {a: b, c: d}}"));
    t.Strategic(target, pod_spec("{nodeSelector: {$patch: replace, e: f}}"));
    t.Strategic(target, pod_spec("{nodeSelector: {$patch: delete}}"));
    t.Strategic(target, "{spec: {strategy: {$retainKeys: [type], type: Recreate}}}");
    t.Strategic(target, "{metadata: {finalizers: [a.b/x, a.b/y]}}");
    t.Strategic(target, "{metadata: {finalizers: [a.b/z, a.b/y]}}");
    t.Strategic(target, "{metadata: {$deleteFromPrimitiveList/finalizers: [a.b/x]}}");
  });
}

TEST(Contract, ApplyRemovesWhatItsManagerDropped) {
  ExpectSameAnswers([](Transcript& t) {
    const char* map = "v1 ConfigMap a";
    t.Apply(map, "one", "{metadata: {labels: {l: x}}, data: {a: '1', b: '2', c: '3'}}");
    t.Apply(map, "two", "{data: {b: '2'}}");
    t.Apply(map, "two", "{data: {b: '2', c: other}}");
    t.Merge(map, "{data: {c: edited, d: added}}");
    t.Apply(map, "one", "{data: {c: '3'}}");
    t.Apply(map, "one", "{data: {e: '5'}}");
    t.Apply(map, "two", "{data: {d: taken}}", true);
    t.Apply(map, "two", "{}");
    t.Apply(map, "one", "{bogus: 1}");
    t.Apply(map, "one", "{data: {e: 5}}");
    t.Apply(map, "one", "{metadata: {uid: other}}");
    t.Apply(map, "one", "{metadata: {resourceVersion: '1'}}");
    t.Apply("v1 ConfigMap absent", "one", "{metadata: {uid: gone}}");
  });
}

TEST(Contract, ApplyMergesListsAndRespectsEarlierWriters) {
  ExpectSameAnswers([](Transcript& t) {
    const char* target = "apps/v1 Deployment d";
    const auto containers = [&](const char* yaml) {
      return Value().WithPath({"spec", "template", "spec", "containers"}, Yaml(yaml));
    };
    t.Create(target, WorkloadWith("{replicas: 2}"));
    t.Apply(target, "one", "{spec: {replicas: 3}}");
    t.Apply(target, "one",
            containers("[{name: b, image: b, ports: [{containerPort: 80}]}, {name: c, image: c}]"));
    t.Apply(
        target, "one",
        containers("[{name: c, image: c}, {name: app, env: [{name: E}]}, {name: b, image: b}]"));
    t.Apply(target, "one", "{spec: {replicas: 3}}", true);
    t.Apply(target, "one", "{}");

    t.Create("v1 Pod p", PodWith());
    const char* status = "v1 Pod p/status";
    t.Apply(status, "one", "{status: {phase: Running, conditions: [{type: A, status: 'True'}]}}");
    t.Apply(status, "two", "{status: {conditions: [{type: B, status: 'True'}]}}");
    t.Apply(status, "one", "{status: {phase: Running}}");
    t.Apply(status, "one", "{status: {phase: Running}}");
    t.Apply("v1 Pod absent/status", "one", "{status: {phase: Running}}");
  });
}

TEST(Contract, StatusAndScaleAreWrittenApartFromTheSpec) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("apps/v1 Deployment d", WorkloadWith().With("status", Yaml("{replicas: 5}")));
    t.Merge("apps/v1 Deployment d", "{spec: {replicas: 2}, status: {replicas: 7}}");
    t.Merge("apps/v1 Deployment d", "{metadata: {labels: {a: b}}}");
    t.Merge("apps/v1 Deployment d", "{metadata: {annotations: {a: b}}}");
    t.Merge("apps/v1 Deployment d", "{spec: {selector: {matchLabels: {a: b}}}}");
    t.Merge("apps/v1 Deployment d/status",
            "{metadata: {labels: {c: d}, annotations: {c: d}}, spec: {replicas: 9}, status: "
            "{replicas: 2}}");
    const Value scale = t.Get("apps/v1 Deployment d/scale");
    t.Update("apps/v1 Deployment d/scale", scale.WithPath({"spec", "replicas"}, 0));
    t.Update("apps/v1 Deployment d/scale", scale);
    t.Merge("apps/v1 Deployment d/scale", "{spec: {replicas: 4}}");
    t.Merge("apps/v1 Deployment d/scale", "{spec: {replicas: -1}}");
    t.Get("apps/v1 Deployment d");
  });
}

TEST(Contract, PodWritesAreValidated) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("v1 Pod bad", PodWith("{containers: []}"));
    t.Create("v1 Pod bad", PodWith("{containers: [{name: a}]}"));
    for (const std::string policy : {"Always", "OnFailure", "Never"}) {
      for (const int code : {0, 1}) {
        const std::string pod = fmt::format("v1 Pod p{}-{}", policy.size(), code);
        t.Create(pod, PodWith("{restartPolicy: " + policy + "}"));
        t.Strategic(pod + "/status",
                    "status: {containerStatuses: [{name: app, state: {terminated: {exitCode: " +
                        std::to_string(code) + "}}}]}");
        t.Strategic(pod + "/status",
                    "status: {containerStatuses: [{name: app, state: {running: {}}}]}");
      }
    }
    t.Create("v1 Pod p", PodWith());
    t.Merge("v1 Pod p", "{spec: {nodeName: n1}}");
    t.Strategic("v1 Pod p", "{spec: {containers: [{name: app, image: 'app:2'}]}}");
    t.Merge("v1 Pod p/status",
            "{metadata: {labels: {a: b}, finalizers: [a.b/c]}, spec: {hostname: h}}");
    t.Merge("v1 Pod p/status", "{status: {qosClass: Guaranteed}}");
    t.Merge("v1 Pod p/status", "{status: {qosClass: null, hostIP: 10.0.0.1, podIP: 10.1.0.1}}");
    t.Merge("v1 Pod p/status", "{status: {podIP: 10.1.0.2}}");
    t.Strategic("v1 Pod p/status", "{status: {podIP: 10.1.0.3, podIPs: [{ip: 10.1.0.3}]}}");
    t.Merge("v1 Pod p/status", "{status: {hostIPs: [{ip: 10.0.0.2}]}}");
  });
}

TEST(Contract, BindingPutsAPodOnANodeOnce) {
  ExpectSameAnswers([](Transcript& t) {
    const Value binding = Yaml(
        "{apiVersion: v1, kind: Binding, metadata: {annotations: {a: b}}, target: {name: n1}}");
    t.Create("v1 Pod p", PodWith());
    t.Create("v1 Pod p/binding", binding.WithPath({"metadata", "uid"}, "other"));
    t.Create("v1 Pod p/binding", binding.Without("target"));
    t.Create("v1 Pod p/binding", binding);
    t.Get("v1 Pod p");
    t.Create("v1 Pod p/binding", binding);
    t.Create("v1 Pod absent/binding", binding);
    t.Create("v1 Pod gated", PodWith("{schedulingGates: [{name: a.b/c}]}"));
    t.Create("v1 Pod gated/binding", binding);
    t.Merge("v1 Pod gated", "{spec: {schedulingGates: null}}");
    t.Create("v1 Pod gated/binding", binding);
    t.Get("v1 Pod gated");
  });
}

// Sends random patches, which repeat often enough for many to be no-ops.
void CheckNoOpPrediction(Transcript& t, const std::string& target, Value object,
                         const Value& fragments) {
  const schema::Type* type =
      schema::Catalog::Builtin().FindType({"v1", std::string(object["kind"].str())});
  Random random(7);
  int no_ops = 0;
  constexpr int kPatches = 250;
  for (int i = 0; i < kPatches; ++i) {
    const Value patch = Value::Object({{"status", fragments.at(random.Below(fragments.size()))}});
    const bool strategic = random.Chance(0.8);
    const Value patched = Must(
        ApplyPatch(strategic ? PatchType::kStrategic : PatchType::kMerge, object, patch, type));
    const Value predicted = Must(schema::Normalize(patched, type, object));
    const Value actual = strategic ? t.Strategic(target, patch) : t.Merge(target, patch);
    ASSERT_EQ(predicted["status"], actual["status"]) << ToJson(patch);
    ASSERT_EQ(predicted == object, actual == object) << ToJson(patch);
    no_ops += actual == object ? 1 : 0;
    object = actual;
  }
  EXPECT_GT(no_ops, kPatches / 10);
  EXPECT_LT(no_ops, kPatches * 9 / 10);
}

TEST(Contract, NormalizePredictsWhichPatchesOfAPodsStatusAreNoOps) {
  ExpectSameAnswers([](Transcript& t) {
    CheckNoOpPrediction(t, "v1 Pod p/status", t.Create("v1 Pod p", PodWith()), Yaml(R"(
- {phase: Running, bogus: 1, reason: ''}
- {reason: Busy, observedGeneration: 0}
- {startTime: '2001-01-01T00:00:00.5Z'}
- {startTime: '2001-01-01T02:00:00+02:00'}
- {startTime: null}
- {conditions: []}
- {conditions: [{type: A, status: 'True', lastProbeTime: null}]}
- {conditions: [{type: B, status: 'True', reason: ''}, {type: A, status: 'True'}]}
- {conditions: [{type: A}, {type: C, status: 'False'}, {type: B, lastTransitionTime: '2001-01-01T00:00:00Z'}]}
- {conditions: [{type: D, status: 'True'}, {type: C, status: 'False'}]}
- {containerStatuses: [{name: app, state: {running: {}}}]}
- {containerStatuses: [{name: app, ready: false, restartCount: 0, state: {running: {startedAt: null}}}]}
- {containerStatuses: [{name: app, started: false, state: {terminated: {exitCode: 0, signal: 0}}}]}
- {containerStatuses: [{name: app, allocatedResources: {cpu: 0.5}, volumeMounts: [], resources: {}}]}
- {initContainerStatuses: []})"));
  });
}

TEST(Contract, NormalizePredictsWhichPatchesOfANodesStatusAreNoOps) {
  ExpectSameAnswers([](Transcript& t) {
    const Value node = t.Create("v1 Node predicted", "{status: {capacity: {cpu: 1}}}");
    CheckNoOpPrediction(t, "v1 Node predicted/status", node, Yaml(R"(
- {capacity: {cpu: 1000m, memory: 1024Mi}}
- {capacity: {memory: 1Gi}, allocatable: {pods: 1000}}
- {capacity: {memory: '1073741824'}}
- {nodeInfo: {architecture: '', bogus: x}, daemonEndpoints: {kubeletEndpoint: {Port: 0}}}
- {nodeInfo: {architecture: arm64, swap: {capacity: 0}}}
- {nodeInfo: null}
- {addresses: [{type: InternalIP, address: 10.0.0.1}]}
- {addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 10.0.0.1}]}
- {conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2001-01-01T00:00:00.25Z'}]}
- {conditions: [{type: DiskPressure, status: 'False'}]}
- {images: [{names: [a], sizeBytes: 0}]}
- {images: [{names: []}]}
- {images: []}
- {features: {supplementalGroupsPolicy: false}, volumesInUse: []})"));
  });
}

}  // namespace
}  // namespace kstage::testing
