apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-dead-nodes-pods-turn-unready-and-are-replaced}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]
              topologySpreadConstraints:
              - topologyKey: topology.kubernetes.io/zone
                maxSkew: 1
                whenUnsatisfiable: DoNotSchedule
                nodeTaintsPolicy: Honor
                labelSelector: {matchLabels: {app: web}}
              containers: &main [{name: main, image: app}]
      - {apiVersion: v1, kind: Pod, metadata: {name: patient}, spec: {nodeName: w1, containers: *main}}
  - expect: {kind: Pod, count: 3, cel: &ready "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"}
  - patch: {kind: Node, name: w1, merge: {metadata: {annotations: {kubelet.kstage.dev/down: "true"}}}}
  - expect:
      kind: Node
      name: w1
      within: 90s
      cel: >-
        self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'Unknown' && c.reason == 'NodeStatusUnknown')
        && ['NoSchedule', 'NoExecute'].all(effect,
          self.spec.taints.exists(t, t.key == 'node.kubernetes.io/unreachable' && t.effect == effect))
  - expect:
      kind: Pod
      name: patient
      cel: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False') && !has(self.metadata.deletionTimestamp)
  # No kubelet confirms that the evicted pod has stopped, so it stays.
  - expect:
      kind: Pod
      count: 1
      cel: has(self.metadata.deletionTimestamp) && self.status.conditions.exists(c, c.reason == 'DeletionByTaintManager')
  - expect: {kind: Pod, selector: app=web, count: 2, cel: *ready}
  - patch: {kind: Node, name: w1, merge: {metadata: {annotations: {kubelet.kstage.dev/down: null}}}}
  - expect: {kind: Node, cel: "!has(self.spec.taints)"}
  - expect: {kind: Pod, selector: app=web, count: 2}
  - expect: {kind: Pod, name: patient, cel: *ready}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: no-execute-evicts-the-pods-that-do-not-tolerate-it}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - {apiVersion: v1, kind: Pod, metadata: {name: plain}, spec: {nodeName: e1, containers: &main [{name: main, image: app}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: brief}
        spec: {nodeName: e1, containers: *main, tolerations: [{key: fire, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: lasting}
        spec: {nodeName: e1, containers: *main, tolerations: [{key: fire, operator: Exists}]}
  - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}}
  - patch: {kind: Node, name: e1, merge: {spec: {taints: [{key: fire, effect: NoExecute}]}}}
  - expect: {kind: Pod, count: 1}
  - expect: {kind: Pod, name: lasting, cel: "!has(self.metadata.deletionTimestamp)"}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-drain-waits-for-the-budget}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template: {metadata: {labels: {app: agent}}, spec: {containers: &main [{name: main, image: app}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {nodeName: w1, containers: *main}}
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {nodeSelector: {topology.kubernetes.io/zone: east}, containers: *main}
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: web}
        spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
  - expect: {kind: Pod, count: 6, match: {status: {phase: Running}}}
  - expect: {kind: PodDisruptionBudget, match: {status: {currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}}}
  - drain: {name: w1}
  - expect: {kind: Pod, count: 1, match: {spec: {nodeName: w1}}, within: 0s}
  # The evicted pod has nowhere to go, so the other one must stay.
  - drain: {selector: topology.kubernetes.io/zone=east, wait: false}
  - expect: {kind: Node, count: 3, match: {spec: {unschedulable: true}}}
  - expect: {kind: Pod, selector: app=web, count: 1, match: {status: {phase: Pending}}}
  - expect: {kind: Pod, selector: app=web, count: 1, match: {status: {phase: Running}}, holds: 2s}
  - delete: {kind: PodDisruptionBudget, name: web}
  - expect: {kind: Pod, selector: app=web, count: 2, match: {status: {phase: Pending}}}
  - expect: {kind: Pod, selector: app=agent, count: 3, match: {status: {phase: Running}}}
