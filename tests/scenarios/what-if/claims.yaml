apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-pod-waits-for-its-claim-and-follows-the-volume}
spec:
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: db}
        spec:
          containers: [{name: main, image: app}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  - expect:
      kind: Pod
      cel: self.status.conditions.exists(c, c.message.contains('persistentvolumeclaim "data" not found'))
  - apply:
      objects:
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: too-small}
        spec: &volume
          storageClassName: disk
          accessModes: [ReadWriteOnce]
          capacity: {storage: 1Gi}
          hostPath: {path: /data}
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: in-west}
        spec:
          <<: *volume
          capacity: {storage: 5Gi}
          nodeAffinity:
            required:
              nodeSelectorTerms:
              - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [west]}]
  - expect: {kind: PersistentVolume, count: 2, match: {status: {phase: Available}}}
  - apply:
      objects:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
  - expect: {kind: PersistentVolumeClaim, match: {spec: {volumeName: in-west}, status: {phase: Bound}}}
  - expect: {kind: Pod, match: {spec: {nodeName: w1}}}
  - delete: {kind: Pod, name: db}
  - delete: {kind: PersistentVolumeClaim, name: data}
  - expect: {kind: PersistentVolume, name: in-west, match: {status: {phase: Released}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-volume-is-made-where-its-first-pod-may-run}
spec:
  packs: [volumes]
  steps:
  - apply: {file: zones.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - apply:
      objects:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: west-only}
        provisioner: kwok.x-k8s.io/volume
        volumeBindingMode: WaitForFirstConsumer
        allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [west]}]}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: db}
        spec:
          containers: [{name: main, image: app}]
          volumes:
          - name: scratch
            ephemeral:
              volumeClaimTemplate:
                spec: {storageClassName: west-only, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect: {kind: Pod, match: {spec: {nodeName: w1}, status: {phase: Running}}}
  - expect:
      kind: PersistentVolumeClaim
      name: db-scratch
      match: {metadata: {annotations: {volume.kubernetes.io/selected-node: w1}}, status: {phase: Bound}}
