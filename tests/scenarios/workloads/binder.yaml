apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: binder-honours-selectors-taints-cordons-and-gates}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: selects}
        spec:
          nodeSelector: {zone: west}
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: affine}
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                - matchExpressions: [{key: zone, operator: In, values: [north]}]
                - matchExpressions: [{key: zone, operator: NotIn, values: [west]}]
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: lost}
        spec:
          nodeSelector: {zone: north}
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: gated}
        spec:
          schedulingGates: [{name: example.com/quota}]
          nodeSelector: {zone: east}
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: foreign}
        spec:
          schedulerName: other
          containers: [{name: main, image: app}]
  - expect: {kind: Pod, name: selects, match: {spec: {nodeName: b}}}
  - expect: {kind: Pod, name: affine, match: {spec: {nodeName: a}}}
  # The pods of one owner are spread.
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
              containers: [{name: main, image: "web:1"}]
  - expect: {kind: Pod, selector: app=web, count: 1, match: {spec: {nodeName: a}}}
  - expect: {kind: Pod, selector: app=web, count: 1, match: {spec: {nodeName: b}}}
  - expect:
      kind: Pod
      name: lost
      cel: >-
        self.status.conditions.exists(c, c.type == 'PodScheduled' && c.status == 'False' &&
        c.reason == 'Unschedulable' && c.message.startsWith(
        "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector."))
  - expect:
      kind: Pod
      name: gated
      match:
        status:
          conditions:
          - {type: PodScheduled, status: "False", reason: SchedulingGated}
  - patch: {kind: Pod, name: gated, merge: {spec: {schedulingGates: null}}}
  - expect: {kind: Pod, name: gated, match: {spec: {nodeName: a}}}
  - patch: {kind: Node, name: a, merge: {spec: {unschedulable: true}}}
  - patch:
      kind: Node
      name: b
      merge: {metadata: {labels: {team: ml}}, spec: {taints: [{key: team, value: ml, effect: NoSchedule}]}}
  # Once this pod is bound, the scheduler has seen both changes.
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: tolerant}
        spec:
          nodeSelector: {team: ml}
          tolerations: [{key: team, value: ml}]
          containers: [{name: main, image: app}]
  - expect: {kind: Pod, name: tolerant, match: {spec: {nodeName: b}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: plain}
        spec:
          containers: [{name: main, image: app}]
  - expect:
      kind: Pod
      name: plain
      cel: >-
        self.status.conditions.exists(c, c.type == 'PodScheduled' && c.status == 'False' &&
        c.reason == 'Unschedulable' && c.message.startsWith(
        "0/2 nodes are available: 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable."))
  - patch: {kind: Node, name: a, merge: {metadata: {labels: {zone: north}}, spec: {unschedulable: false}}}
  - expect: {kind: Pod, name: plain, match: {spec: {nodeName: a}}}
  - expect: {kind: Pod, name: lost, match: {spec: {nodeName: a}}}
  - expect: {kind: Pod, name: foreign, cel: "!has(self.spec.nodeName) && !has(self.status.conditions)"}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: binder-counts-requests-and-waits-for-room}
spec:
  steps:
  - apply:
      objects:
      - apiVersion: v1
        kind: Node
        metadata: {name: small}
        status:
          allocatable: {cpu: "4", memory: 8Gi, pods: "3", example.com/gpu: "1"}
          capacity: {cpu: "4", memory: 8Gi, pods: "3", example.com/gpu: "1"}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  # The larger of an init container and the rest counts: 3 CPUs. The sidecar adds a half.
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: heavy}
        spec:
          initContainers:
          - {name: sidecar, image: app, restartPolicy: Always, resources: {requests: {cpu: 500m}}}
          - {name: setup, image: app, resources: {requests: {cpu: "3"}}}
          containers: [{name: main, image: app, resources: {requests: {cpu: "1"}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: trainer}
        spec:
          containers: [{name: main, image: app, resources: {requests: {cpu: 500m}, limits: {example.com/gpu: "1"}}}]
  - expect: {kind: Pod, name: heavy, match: {spec: {nodeName: small}}}
  - expect: {kind: Pod, name: trainer, match: {spec: {nodeName: small}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: greedy}
        spec:
          containers: [{name: main, image: app, resources: {requests: {cpu: 100m}, limits: {example.com/gpu: "1"}}}]
  - expect:
      kind: Pod
      name: greedy
      cel: >-
        self.status.conditions.exists(c, c.type == 'PodScheduled' && c.status == 'False' &&
        c.reason == 'Unschedulable' && c.message.startsWith(
        "0/1 nodes are available: 1 Insufficient cpu, 1 Insufficient example.com/gpu."))
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: third}
        spec:
          containers: [{name: main, image: app}]
  - expect: {kind: Pod, name: third, match: {spec: {nodeName: small}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: fourth}
        spec:
          containers: [{name: main, image: app}]
  - expect:
      kind: Pod
      name: fourth
      cel: >-
        self.status.conditions.exists(c, c.type == 'PodScheduled' && c.status == 'False' &&
        c.reason == 'Unschedulable' && c.message.startsWith(
        "0/1 nodes are available: 1 Too many pods."))
  - delete: {kind: Pod, name: third}
  - expect: {kind: Pod, name: fourth, match: {spec: {nodeName: small}}}
  # A pod that has ended takes no room.
  - patch: {kind: Pod, name: trainer, subresource: status, merge: {status: {phase: Succeeded}}}
  - expect: {kind: Pod, name: greedy, match: {spec: {nodeName: small}}}
