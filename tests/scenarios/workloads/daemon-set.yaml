apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: daemon-set-follows-labels-and-taints}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - patch: {kind: Node, name: a, merge: {spec: {unschedulable: true}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              nodeSelector: {zone: east}
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms: [{matchExpressions: [{key: retired, operator: DoesNotExist}]}]
              containers: [{name: main, image: "agent:1"}]
  # It tolerates a cordon without being asked to.
  - expect: {kind: Pod, match: {spec: {nodeName: a}, status: {phase: Running}}}
  - patch: {kind: Node, name: b, merge: {metadata: {labels: {zone: east}}}}
  - expect:
      kind: DaemonSet
      name: agent
      match:
        status:
          {desiredNumberScheduled: 2, currentNumberScheduled: 2, numberAvailable: 2}
  - patch: {kind: Node, name: b, merge: {spec: {taints: [{key: drain, effect: NoSchedule}]}}}
  # The real controller counts again only when something else wakes it.
  - patch: {kind: DaemonSet, name: agent, merge: {metadata: {annotations: {touched: "true"}}}}
  - expect:
      kind: DaemonSet
      name: agent
      match:
        status:
          {desiredNumberScheduled: 1, numberMisscheduled: 1, numberReady: 1}
  - expect: {kind: Pod, count: 2}
  - patch: {kind: Node, name: b, merge: {spec: {taints: [{key: drain, effect: NoExecute}]}}}
  - expect: {kind: Pod, match: {spec: {nodeName: a}}}
  - patch: {kind: Node, name: a, merge: {metadata: {labels: {retired: "true"}}}}
  - expect: {kind: Pod, count: 0}
  - expect:
      kind: DaemonSet
      name: agent
      match:
        status:
          {desiredNumberScheduled: 0, currentNumberScheduled: 0, numberMisscheduled: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: daemon-set-rolls-node-by-node}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec:
              containers: [{name: main, image: "agent:1"}]
  - expect:
      kind: DaemonSet
      name: agent
      match:
        status:
          {numberAvailable: 2, updatedNumberScheduled: 2}
  - stop: pod-ready
  - patch:
      kind: DaemonSet
      name: agent
      strategic: {spec: {template: {spec: {containers: [{name: main, image: "agent:2"}]}}}}
  - expect:
      kind: DaemonSet
      name: agent
      holds: 500ms
      match:
        status:
          {observedGeneration: 2, numberAvailable: 1, numberUnavailable: 1, updatedNumberScheduled: 1}
  - start: pod-ready
  - expect:
      kind: DaemonSet
      name: agent
      match:
        status:
          {numberAvailable: 2, updatedNumberScheduled: 2}
  # With a surge, the old pod stays until the new one is available.
  - stop: pod-ready
  - patch:
      kind: DaemonSet
      name: agent
      merge: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}
  - patch:
      kind: DaemonSet
      name: agent
      strategic: {spec: {template: {spec: {containers: [{name: main, image: "agent:3"}]}}}}
  - expect: {kind: Pod, count: 3, holds: 500ms}
  - expect: {kind: Pod, count: 2, match: {spec: {containers: [{image: "agent:2"}]}, status: {phase: Running}}}
  - start: pod-ready
  - expect: {kind: Pod, match: {spec: {containers: [{image: "agent:3"}]}, status: {phase: Running}}}
  - expect:
      kind: DaemonSet
      name: agent
      match:
        status:
          {observedGeneration: 4, numberAvailable: 2, updatedNumberScheduled: 2}
