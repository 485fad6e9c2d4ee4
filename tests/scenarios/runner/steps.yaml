apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: pod-lifecycle}
spec:
  steps:
  - apply: {file: cluster.yaml}
  - expect:
      kind: Pod
      name: web
      seen: [{status: {phase: Pending}}, {status: {phase: Running}}]
  - remember: {as: first, kind: Pod, name: web}
  - patch: {kind: Pod, name: web, merge: {metadata: {labels: {a: "1"}}}}
  - expect: {kind: Pod, name: web, match: {metadata: {labels: {a: "1"}}}, writes: 0, holds: 200ms}
  - patch: {kind: Pod, selector: a=1, json: [{op: remove, path: /metadata/labels/a}]}
  - patch:
      kind: Pod
      name: web
      subresource: status
      strategic: {status: {conditions: [{type: Tested, status: "True"}]}}
  - expect:
      kind: Pod
      name: web
      within: 0s
      match:
        metadata: {labels: {a: null}}
        status: {conditions: [{type: Tested}, {type: Ready, status: "True"}]}
  - delete: {kind: Pod, selector: app=web}
  - expect: {kind: Pod, count: 0}
  - apply: {file: cluster.yaml}
  - expect:
      kind: Pod
      name: web
      cel: self.status.phase == 'Running' && self.metadata.uid != saved.first.metadata.uid
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: given-status-is-kept}
spec:
  steps:
  - apply: {file: cluster.yaml}
  - expect: {kind: Pod, name: web, match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: done, namespace: shop, finalizers: [example.com/never]}
        spec: {nodeName: n1, containers: [{name: app, image: web}]}
        status: {phase: Succeeded}
  - expect:
      kind: Pod
      namespace: shop
      match: {status: {phase: Succeeded, podIP: null}}
      writes: 0
      holds: 200ms
  - expect: {kind: ConfigMap, namespace: shop, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: stop-and-start-a-pack}
spec:
  packs: [fast]
  steps:
  - stop: fast
  - apply: {file: cluster.yaml}
  - expect: {kind: Node, match: {status: {conditions: null}}, holds: 200ms}
  - start: node-initialize
  - expect: {kind: Node, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - expect: {kind: Pod, match: {status: {phase: Pending}}, holds: 200ms}
  - start: fast
  - expect: {kind: Pod, match: {status: {phase: Running}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: custom-kind}
spec:
  config: [lights.yaml]
  steps:
  - apply:
      objects:
      - {apiVersion: example.com/v1, kind: Light, metadata: {name: a}, status: {colour: red}}
      - apiVersion: v1
        kind: Secret
        metadata:
          name: owned
          ownerReferences: [{apiVersion: example.com/v1, kind: Light, name: a}]
  - expect:
      kind: Light
      name: a
      seen: [{status: {colour: red}}, {status: {colour: amber}}, {status: {colour: green}}]
  - expect: {kind: ConfigMap, count: 1, match: {data: {was: green}}}
  - remember: {as: light, kind: Light, name: a}
  - expect: {kind: Secret, cel: "self.metadata.ownerReferences[0].uid == saved.light.metadata.uid"}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: applied-stage
  annotations:
    kstage.dev/also-with-corpus: kwok/kustomize/crd/bases/kwok.x-k8s.io_stages.yaml
spec:
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
      - apiVersion: kwok.x-k8s.io/v1alpha1
        kind: Stage
        metadata: {name: remove}
        spec:
          resourceRef: {apiGroup: v1, kind: ConfigMap}
          selector: {}
          steps: [{delete: true}]
  - expect: {kind: ConfigMap, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: heartbeat-after-ten-minutes}
spec:
  cluster: embedded
  faults: false
  steps:
  - stop: pod-ready
  - apply: {file: cluster.yaml}
  - start: pod-ready
  - expect: {kind: Pod, name: web, writes: 1, holds: 1m}
  - wait: 8m
  - expect: {kind: Node, writes: 0, holds: 59s}
  - expect: {kind: Node, writes: 1, holds: 1m}
  - expect: {kind: Pod, within: 1h, cel: "Now() - self.status.startTime > duration('30m')"}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: stop-and-start-a-controller}
spec:
  controllers: [pod-probe-marker]
  steps:
  - stop: pod-probe-marker
  - apply: {file: cluster.yaml}
  - apply:
      objects:
      - apiVersion: apps.kruise.io/v1alpha1
        kind: PodProbeMarker
        metadata: {name: m}
        spec:
          selector: {matchLabels: {app: web}}
          probes: [{name: idle, containerName: app, podConditionType: a.io/idle, probe: {exec: {command: [x]}}}]
  - expect: {kind: PodProbeMarker, match: {status: null}, holds: 200ms}
  - start: pod-probe-marker
  - expect: {kind: PodProbeMarker, match: {status: {matchedPods: 1}}}
