# It has each step and field of a Scenario.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: every-step}
spec:
  packs: [kubelet]
  config: [stages.yaml]
  controllers: [pod-probe-marker]
  cluster: embedded
  faults: false
  steps:
  - apply: {file: app.yaml}
  - expect: {kind: Pod, selector: app=shop, count: 2, match: {status: {phase: Pending}}, holds: 10s}
  - apply:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {colour: blue}}]
  - expect: {kind: Pod, selector: app=shop, seen: [{status: {phase: Running}}], within: 1m}
  - expect: {kind: Pod, count: 2, match: {metadata: {labels: {colour: blue}}}}
  - remember: {as: shop, apiVersion: apps/v1, kind: Deployment, namespace: default, name: shop}
  - stop: paint
  - patch: {kind: ConfigMap, name: shop, json: [{op: replace, path: /data/colour, value: red}]}
  - expect: {kind: Pod, match: {metadata: {labels: {colour: blue}}}, holds: 1m, writes: 0}
  - start: paint
  - expect: {kind: Pod, match: {metadata: {labels: {colour: red}}}}
  - patch: {kind: Deployment, name: shop, strategic: {spec: {replicas: 3}}}
  - expect: {kind: Deployment, name: shop, cel: self.status.readyReplicas == saved.shop.spec.replicas + 1}
  - patch: {kind: Node, name: node-0, subresource: status, merge: {status: {allocatable: {pods: "9"}}}}
  - delete: {kind: Deployment, name: shop}
  - wait: 1m
  - expect: {kind: Pod, count: 0, within: 0s}
