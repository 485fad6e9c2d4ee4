apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: node-images-lists-each-once}
spec:
  packs: [fast, node-images]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: a}, status: {images: [{names: [old, alias], sizeBytes: 7}]}}
      - {apiVersion: v1, kind: Node, metadata: {name: b}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: one}
        spec:
          nodeName: a
          initContainers: [{name: setup, image: tool}]
          containers: [{name: app, image: app}, {name: twin, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: two}
        spec: {nodeName: a, containers: [{name: app, image: app}, {name: known, image: alias}]}
  - expect: &listed
      kind: Node
      name: a
      match: {status: {images: [{names: [old, alias], sizeBytes: 7}, {names: [app]}, {names: [tool]}]}}
      cel: size(self.status.images) == 3
  - delete: {kind: Pod}
  - expect: {kind: Pod, count: 0}
  - expect: *listed
  - expect: {kind: Node, name: b, match: {status: {images: null}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: node-images-spare-the-pull}
spec:
  packs: [kubelet, node-images]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: a}}
      - {apiVersion: v1, kind: Node, metadata: {name: b}}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: first
          annotations: {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 100ms}
        spec: {nodeName: a, containers: &app [{name: app, image: app}]}
  - expect: {kind: Node, name: a, match: {status: {images: [{names: [app]}]}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: cold
          annotations: &slow {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 1h}
        spec: {nodeName: b, containers: *app}
      - {apiVersion: v1, kind: Pod, metadata: {name: warm, annotations: *slow}, spec: {nodeName: a, containers: *app}}
  - expect: {kind: Pod, name: warm, match: {status: {phase: Running}}}
  - expect:
      kind: Pod
      name: cold
      match: {status: {containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
      holds: 500ms
  - expect: {kind: Node, name: b, match: {status: {images: null}}}
