# The pods use 1000Mi together. The node shrinks, each time by enough for one more eviction.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: eviction-goes-in-the-kubelets-order}
spec:
  packs: [fast, eviction]
  steps:
  - apply: {file: node.yaml}
  - patch: {kind: Node, merge: {metadata: {annotations: {eviction.kstage.dev/interval: 100ms}}}}
  - apply:
      objects:
      - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
  # The API server's admission learns of the class through a watch.
  - wait: 500ms
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: far-above, annotations: {kwok.x-k8s.io/usage-memory: 150Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app, resources: {requests: {memory: 10Mi}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: just-above, annotations: {kwok.x-k8s.io/usage-memory: 250Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app, resources: {requests: {memory: 240Mi}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: important, annotations: {kwok.x-k8s.io/usage-memory: 300Mi}}
        spec:
          nodeName: a
          priorityClassName: high
          priority: 1000
          containers: [{name: app, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: within, annotations: {kwok.x-k8s.io/usage-memory: 200Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app, resources: {requests: {memory: 200Mi}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: critical, annotations: {kwok.x-k8s.io/usage-memory: 100Mi}}
        spec:
          nodeName: a
          priorityClassName: system-node-critical
          priority: 2000001000
          containers: [{name: app, image: app}]
  - expect: {kind: Pod, count: 5, match: {status: {phase: Running}}, holds: 400ms}
  - patch: {kind: Node, subresource: status, merge: {status: {allocatable: {memory: 900Mi}}}}
  - expect:
      kind: Node
      seen:
      - status: {conditions: [{type: MemoryPressure, status: "True", reason: KubeletHasInsufficientMemory}]}
      - status: {conditions: [{type: MemoryPressure, status: "False"}]}
  - expect:
      kind: Pod
      name: far-above
      match: &evicted
        status:
          phase: Failed
          reason: Evicted
          conditions: [{type: DisruptionTarget, reason: TerminationByKubelet}, {type: Ready, status: "False"}]
          containerStatuses: [{ready: false, state: {terminated: {exitCode: 137}}}]
  - expect: {kind: Pod, count: 4, match: {status: {phase: Running}}, holds: 400ms}
  - patch: {kind: Node, subresource: status, merge: {status: {allocatable: {memory: 600Mi}}}}
  - expect: {kind: Pod, name: just-above, match: *evicted}
  - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}, holds: 400ms}
  - patch: {kind: Node, subresource: status, merge: {status: {allocatable: {memory: 400Mi}}}}
  - expect: {kind: Pod, name: important, match: *evicted}
  - expect: {kind: Pod, count: 2, match: {status: {phase: Running}}, holds: 400ms}
  - patch: {kind: Node, subresource: status, merge: {status: {allocatable: {memory: 50Mi}}}}
  - expect: {kind: Pod, name: within, match: *evicted}
  - expect: {kind: Pod, count: 1, match: {status: {phase: Running}}, holds: 400ms}
  - expect: {kind: Node, match: {status: {conditions: [{type: MemoryPressure, status: "True"}]}}}
  - delete: {kind: Pod, name: critical}
  - expect: {kind: Node, match: {status: {conditions: [{type: MemoryPressure, status: "False"}]}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: eviction-goes-on-until-the-node-is-relieved}
spec:
  cluster: embedded
  packs: [kubelet, eviction]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p, annotations: {kwok.x-k8s.io/usage-memory: 400Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: q, annotations: {kwok.x-k8s.io/usage-memory: 400Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: r, annotations: {kwok.x-k8s.io/usage-memory: 400Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: s, annotations: {kwok.x-k8s.io/usage-memory: 400Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: t, annotations: {kwok.x-k8s.io/usage-memory: 400Mi}}
        spec:
          nodeName: a
          containers: [{name: app, image: app}]
  - expect: {kind: Pod, count: 3, match: {status: {phase: Failed, reason: Evicted}}, holds: 1h}
  - expect: {kind: Node, match: {status: {conditions: [{type: MemoryPressure, status: "False"}]}}}
