apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: anti-affinity-keeps-pods-apart-and-affinity-together}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: follower}
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: leader}}}
          containers: &main [{name: main, image: app}]
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: lonely}
        spec:
          replicas: 3
          selector: {matchLabels: {app: lonely}}
          template:
            metadata: {labels: {app: lonely}}
            spec:
              affinity:
                podAntiAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: lonely}}}
              containers: *main
  - expect: {kind: Pod, selector: app=lonely, count: 2, match: {status: {phase: Running}}}
  - expect: {kind: Pod, selector: app=lonely, count: 1, match: {spec: {nodeName: w1}}}
  - expect:
      kind: Pod
      selector: app=lonely
      count: 1
      cel: >-
        self.status.conditions.exists(c, c.type == 'PodScheduled' && c.status == 'False' &&
        c.message.startsWith("0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules."))
  - expect:
      kind: Pod
      name: follower
      cel: self.status.conditions.exists(c, c.message.contains("3 node(s) didn't match pod affinity rules"))
  # The pods in place keep out a pod that has no terms of its own.
  - apply:
      objects:
      - {apiVersion: v1, kind: Pod, metadata: {name: lookalike, labels: {app: lonely}, ownerReferences: [{apiVersion: v1, kind: Pod, name: follower, controller: true}]}, spec: {containers: *main}}
      - {apiVersion: v1, kind: Pod, metadata: {name: leader, labels: {app: leader}}, spec: {nodeName: e2, containers: *main}}
  - expect:
      kind: Pod
      name: lookalike
      cel: self.status.conditions.exists(c, c.message.contains("3 node(s) didn't satisfy existing pods anti-affinity rules"))
  - expect: {kind: Pod, name: follower, match: {spec: {nodeName: e2}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: spread-counts-a-zone-that-takes-no-pods}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - patch: {kind: Node, name: w1, merge: {spec: {taints: [{key: closed, effect: NoSchedule}]}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: web}
        spec:
          replicas: 4
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              topologySpreadConstraints:
              - topologyKey: topology.kubernetes.io/zone
                maxSkew: 1
                whenUnsatisfiable: DoNotSchedule
                labelSelector: {matchLabels: {app: web}}
              containers: [{name: main, image: app}]
  - expect:
      kind: Pod
      count: 3
      cel: self.status.conditions.exists(c, c.message.contains("2 node(s) didn't match pod topology spread constraints"))
  - patch: {kind: Node, name: w1, merge: {spec: {taints: null}}}
  - expect: {kind: Pod, count: 4, match: {status: {phase: Running}}}
  - expect: {kind: Pod, count: 2, match: {spec: {nodeName: w1}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-host-port-is-taken-once-on-each-node}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: proxy}
        spec:
          replicas: 4
          selector: {matchLabels: {app: proxy}}
          template:
            metadata: {labels: {app: proxy}}
            spec:
              containers: [{name: main, image: app, ports: [{containerPort: 53, hostPort: 53}]}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: udp}
        spec:
          containers: [{name: main, image: app, ports: [{containerPort: 53, hostPort: 53, protocol: UDP}]}]
  - expect: {kind: Pod, count: 4, match: {status: {phase: Running}}}
  - expect:
      kind: Pod
      selector: app=proxy
      count: 1
      cel: self.status.conditions.exists(c, c.message.contains("3 node(s) didn't have free ports"))
