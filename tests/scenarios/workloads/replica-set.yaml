apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: replica-set-adopts-releases-and-scales-down-in-order}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: cheap, labels: {app: web}}
        spec:
          nodeName: a
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: plain, labels: {app: web}}
        spec:
          nodeName: a
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: dear, labels: {app: web}}
        spec:
          nodeName: a
          containers: [{name: main, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: stuck, labels: {app: web}}
        spec:
          nodeSelector: {zone: none}
          containers: [{name: main, image: app}]
  - patch:
      kind: Pod
      name: cheap
      merge: {metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "-5"}}}
  - patch:
      kind: Pod
      name: dear
      merge: {metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "5"}}}
  - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}}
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
              containers: [{name: main, image: "web:1"}]
  - expect:
      kind: ReplicaSet
      name: web
      match:
        status:
          {replicas: 4, fullyLabeledReplicas: 4, readyReplicas: 3, availableReplicas: 3}
  - expect: {kind: Pod, match: {metadata: {ownerReferences: [{name: web, controller: true}]}}}
  - patch: {kind: ReplicaSet, name: web, merge: {spec: {replicas: 3}}}
  - expect: {kind: Pod, cel: "self.metadata.name in ['cheap', 'plain', 'dear']"}
  - patch: {kind: ReplicaSet, name: web, merge: {spec: {replicas: 2}}}
  - expect: {kind: Pod, cel: "self.metadata.name in ['plain', 'dear']"}
  - patch: {kind: ReplicaSet, name: web, merge: {spec: {replicas: 1}}}
  - expect: {kind: Pod, match: {metadata: {name: dear}}}
  - patch: {kind: Pod, name: dear, merge: {metadata: {labels: {app: debug}}}}
  - expect: {kind: Pod, name: dear, cel: "!has(self.metadata.ownerReferences)"}
  - expect: {kind: Pod, selector: app=web, count: 1, match: {status: {phase: Running}}}
  # A pod that fails is kept, and replaced.
  - patch: {kind: Pod, selector: app=web, subresource: status, merge: {status: {phase: Failed}}}
  - expect: {kind: Pod, selector: app=web, count: 1, match: {status: {phase: Running}}}
  - expect: {kind: Pod, selector: app=web, count: 2}
