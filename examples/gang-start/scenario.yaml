apiVersion: v1
kind: List
items:
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: gang-waits-under-fast}
  spec:
    packs: [fast]
    config: [stages.yaml]
    steps: &steps
    - apply: {file: cluster.yaml}
    - expect: {kind: Pod, count: 2, cel: has(self.spec.nodeName)}
    - expect: {kind: Pod, count: 3, match: {status: {phase: Pending}}, holds: 1s}
    - apply:
        objects: [{apiVersion: v1, kind: Node, metadata: {name: node-2}}]
    - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}}
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: gang-waits-under-kubelet}
  spec:
    packs: [kubelet]
    config: [stages.yaml]
    steps: *steps
