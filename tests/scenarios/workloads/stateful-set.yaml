apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: stateful-set-keeps-order-and-rolls-down-to-its-partition}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - stop: pod-ready
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          replicas: 3
          serviceName: peers
          updateStrategy: {rollingUpdate: {partition: 1}}
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              containers: [{name: main, image: "db:1"}]
  - expect: {kind: Pod, match: {metadata: {name: db-0}}, holds: 500ms}
  - start: pod-ready
  - expect:
      kind: StatefulSet
      name: db
      match:
        status:
          {replicas: 3, readyReplicas: 3, availableReplicas: 3, currentReplicas: 3}
  - expect:
      kind: Pod
      name: db-2
      match:
        metadata:
          labels: {statefulset.kubernetes.io/pod-name: db-2, apps.kubernetes.io/pod-index: "2"}
        spec: {hostname: db-2, subdomain: peers}
  - patch:
      kind: StatefulSet
      name: db
      strategic: {spec: {template: {spec: {containers: [{name: main, image: "db:2"}]}}}}
  - expect:
      kind: StatefulSet
      name: db
      match:
        status:
          {observedGeneration: 2, readyReplicas: 3, currentReplicas: 1, updatedReplicas: 2}
  # Below the partition a pod comes back as it was.
  - remember: {as: first, kind: Pod, name: db-0}
  - delete: {kind: Pod, name: db-0}
  - expect:
      kind: Pod
      name: db-0
      cel: self.metadata.uid != saved.first.metadata.uid
      match: {spec: {containers: [{image: "db:1"}]}, status: {phase: Running}}
  - patch: {kind: StatefulSet, name: db, merge: {spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}}
  - expect:
      kind: StatefulSet
      name: db
      cel: self.status.currentRevision == self.status.updateRevision
      match: {status: {readyReplicas: 3, updatedReplicas: 3}}
  - expect: {kind: ControllerRevision, count: 2}
  # Pods go one by one, from the last.
  - stop: pod-delete
  - patch: {kind: StatefulSet, name: db, merge: {spec: {replicas: 1}}}
  - expect: {kind: Pod, name: db-2, cel: has(self.metadata.deletionTimestamp)}
  - expect: {kind: Pod, name: db-1, cel: "!has(self.metadata.deletionTimestamp)", holds: 500ms}
  - start: pod-delete
  - expect: {kind: Pod, match: {metadata: {name: db-0}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: parallel-stateful-set-makes-pods-and-claims-at-once}
spec:
  steps:
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          replicas: 3
          podManagementPolicy: Parallel
          ordinals: {start: 5}
          volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              containers: [{name: main, image: "db:1"}]
  - expect: {kind: Pod, count: 3, match: {status: {phase: Pending}}}
  - expect:
      kind: Pod
      name: db-7
      match: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-7}}]}}
  - patch: {kind: StatefulSet, name: db, merge: {spec: {replicas: 1}}}
  - expect: {kind: Pod, match: {metadata: {name: db-5}}}
  - expect: {kind: PersistentVolumeClaim, selector: app=db, count: 3}
