apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: the-web-tier-outlives-a-zone}
spec:
  # It waits for minutes.
  cluster: embedded
  packs: [kubelet]
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, count: 3, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply: {file: apps.yaml}
  - expect: {kind: StatefulSet, name: db, match: {status: {readyReplicas: 3}}, within: 1m}
  - patch:
      kind: Node
      selector: topology.kubernetes.io/zone=b
      merge: {metadata: {annotations: {kubelet.kstage.dev/down: "true"}}}
  - expect: {kind: Deployment, name: web, match: {status: {readyReplicas: 4}}, within: 5m}
  - expect: {kind: Deployment, name: web, match: {status: {readyReplicas: 6}}, within: 7m}
  - expect: {kind: StatefulSet, name: db, match: {status: {readyReplicas: 2}}, holds: 1m}
