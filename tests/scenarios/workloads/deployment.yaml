apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: deployment-rolls-out-within-its-limits}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 4
          progressDeadlineSeconds: 2
          revisionHistoryLimit: 1
          strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: "web:1"}]
  - expect:
      kind: Deployment
      name: web
      match:
        status:
          {observedGeneration: 1, replicas: 4, updatedReplicas: 4, availableReplicas: 4}
  - expect:
      kind: Deployment
      name: web
      match:
        status:
          conditions:
          - {type: Available, status: "True", reason: MinimumReplicasAvailable}
          - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
  - expect:
      kind: Pod
      count: 4
      cel: self.metadata.ownerReferences[0].name == 'web-' + self.metadata.labels['pod-template-hash']
  # The new pods fit nowhere: one more than wanted is made, and one old pod is given up.
  - patch: {kind: Deployment, name: web, merge: {spec: {template: {spec: {nodeSelector: {zone: none}}}}}}
  - expect:
      kind: Deployment
      name: web
      match:
        status:
          replicas: 5
          updatedReplicas: 2
          availableReplicas: 3
          unavailableReplicas: 2
          conditions:
          - {type: Available, status: "True", reason: MinimumReplicasAvailable}
          - {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}
  # Scaling in the middle of a rollout keeps the proportion.
  - patch: {kind: Deployment, name: web, merge: {spec: {replicas: 9}}}
  - expect:
      kind: Deployment
      name: web
      match:
        status:
          {replicas: 10, updatedReplicas: 4, availableReplicas: 6}
  # Going back revives the first ReplicaSet, as revision 3.
  - patch:
      kind: Deployment
      name: web
      merge: {spec: {template: {spec: {nodeSelector: null}}}}
  - expect:
      kind: Deployment
      name: web
      match:
        status:
          replicas: 9
          updatedReplicas: 9
          availableReplicas: 9
          conditions:
          - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
  - expect: {kind: ReplicaSet, count: 2}
  - expect:
      kind: ReplicaSet
      count: 1
      match: {metadata: {annotations: {deployment.kubernetes.io/revision: "3"}}, spec: {replicas: 9}}
  - patch:
      kind: Deployment
      name: web
      strategic: {spec: {template: {spec: {containers: [{name: main, image: "web:2"}]}}}}
  - expect: {kind: Pod, match: {spec: {containers: [{image: "web:2"}]}, status: {phase: Running}}}
  - expect:
      kind: Deployment
      name: web
      match: {metadata: {annotations: {deployment.kubernetes.io/revision: "4"}}}
  # Revision 2 is past the history limit.
  - expect:
      kind: ReplicaSet
      cel: self.metadata.annotations['deployment.kubernetes.io/revision'] in ['3', '4']
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: deployment-pauses-and-recreates}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          minReadySeconds: 4
          strategy: {type: Recreate}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: "web:1"}]
  - expect:
      kind: Deployment
      name: web
      seen:
      - status: {readyReplicas: 2, unavailableReplicas: 2}
      - status: {readyReplicas: 2, availableReplicas: 2}
  - patch: {kind: Deployment, name: web, merge: {spec: {paused: true}}}
  - patch:
      kind: Deployment
      name: web
      strategic: {spec: {template: {spec: {containers: [{name: main, image: "web:2"}]}}}}
  - patch: {kind: Deployment, name: web, merge: {spec: {replicas: 3}}}
  - expect:
      kind: Deployment
      name: web
      match:
        status:
          readyReplicas: 3
          conditions:
          - {type: Progressing, status: "Unknown", reason: DeploymentPaused}
  - expect: {kind: ReplicaSet, count: 1}
  # No new pod is made while an old one is still terminating.
  - stop: pod-delete
  - patch: {kind: Deployment, name: web, merge: {spec: {paused: false}}}
  - expect: {kind: Pod, count: 3, cel: has(self.metadata.deletionTimestamp)}
  - expect: {kind: Pod, count: 3, holds: 500ms}
  - start: pod-delete
  - expect: {kind: Pod, count: 3, match: {spec: {containers: [{image: "web:2"}]}}}
