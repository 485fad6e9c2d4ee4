apiVersion: v1
kind: List
items:
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: oom-under-fast}
  spec:
    packs: [fast, oom]
    config: [oom-leak.yaml]
    steps: &steps
    - apply: {file: node.yaml}
    - apply: {file: oom-pods.yaml}
    - expect:
        kind: Pod
        name: fails
        match:
          status:
            phase: Failed
            conditions: [{type: Ready, status: "False", reason: PodFailed}]
            containerStatuses: [{restartCount: 0, state: {terminated: {reason: OOMKilled, exitCode: 137}}}]
    - expect: {kind: Pod, name: restarts, match: {status: {phase: Running}}}
    - patch: {kind: Pod, name: restarts, merge: {metadata: {annotations: {leaky-runs: "1"}}}}
    - expect:
        kind: Pod
        name: restarts
        seen:
        - status:
            conditions: [{type: Ready, status: "False"}]
            containerStatuses: [{name: small, ready: false, state: {terminated: {reason: OOMKilled}}}]
        - status: {containerStatuses: [{name: small, restartCount: 1}]}
    - expect:
        kind: Pod
        name: restarts
        holds: 1s
        match:
          status:
            phase: Running
            conditions: [{type: Ready, status: "True"}]
            containerStatuses:
            - {name: small, ready: true, restartCount: 1, lastState: {terminated: {reason: OOMKilled}}}
            - {name: roomy, ready: true, restartCount: 0}
            - {name: unlimited, ready: true, restartCount: 0}
    - patch: {kind: Pod, name: restarts, merge: {metadata: {annotations: {leaky-runs: "2"}}}}
    - expect:
        kind: Pod
        name: restarts
        match: {status: {containerStatuses: [{name: small, ready: true, restartCount: 2}]}}
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: oom-under-kubelet}
  spec:
    packs: [kubelet, oom]
    config: [oom-leak.yaml]
    steps: *steps
---
# A metrics server's sample outlives the container that it is of.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: oom-kills-once-for-a-sample-that-stays}
spec:
  cluster: embedded
  packs: [kubelet, oom]
  config: [pod-metrics-crd.yaml]
  steps:
  - apply: {file: node.yaml}
  - apply: {file: oom-pods.yaml}
  - expect: {kind: Pod, match: {status: {phase: Running}}}
  - wait: 1m
  - apply:
      objects:
      - apiVersion: metrics.k8s.io/v1beta1
        kind: PodMetrics
        metadata: {name: restarts}
        timestamp: "2025-01-01T00:01:00Z"
        containers: [{name: small, usage: {memory: 1Gi}}]
  - expect:
      kind: Pod
      name: restarts
      match: {status: {containerStatuses: [{name: small, ready: true, restartCount: 1}]}}
      holds: 1h
