apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: release}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector: {matchExpressions: [{key: .metadata.deletionTimestamp, operator: Exists}]}
  next: {finalizers: {empty: true}, delete: true}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: finalizer-after-node-gone}
spec:
  packs: [fast]
  config: [finalizer-after-node-gone.yaml]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - {apiVersion: v1, kind: Pod, metadata: {name: web, finalizers: [example.com/fake]}, spec: {nodeName: n1, containers: [{name: c, image: app}]}}
  - expect: {kind: Pod, name: web, match: {status: {phase: Running}}}
  - delete: {kind: Node, name: n1}
  - delete: {kind: Pod, name: web}
  - expect: {kind: Pod, count: 0, within: 5m}
