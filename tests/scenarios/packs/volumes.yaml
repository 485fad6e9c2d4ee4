apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: volumes-are-provisioned-bound-and-released}
spec:
  packs: [fast, volumes]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: late}
        provisioner: kwok.x-k8s.io/volume
        reclaimPolicy: Retain
        volumeBindingMode: WaitForFirstConsumer
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: foreign}, provisioner: example.com/disks}
  - apply:
      objects:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: plain}
        spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: kwok}, spec: {<<: *claim, storageClassName: kwok-volume}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: late}, spec: {<<: *claim, storageClassName: late}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: foreign}, spec: {<<: *claim, storageClassName: foreign}}
  - expect: &bound
      kind: PersistentVolumeClaim
      count: 2
      match: {status: {phase: Bound, capacity: {storage: 3Gi}, accessModes: [ReadWriteOnce]}}
      cel: self.spec.volumeName == 'pvc-' + self.metadata.uid
      holds: 500ms
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: consumer}
        spec:
          containers: [{name: app, image: app}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: late}}]
  - expect: {kind: Pod, match: {status: {phase: Running}}}
  - expect: {<<: *bound, count: 3}
  - expect: {kind: PersistentVolume, count: 3, match: {status: {phase: Bound}}}
  - expect: {kind: PersistentVolumeClaim, name: foreign, match: {spec: {volumeName: null}}}
  - delete: {kind: Pod}
  - delete: {kind: PersistentVolumeClaim}
  - expect: {kind: PersistentVolume, match: {spec: {claimRef: {name: late}}, status: {phase: Released}}, holds: 500ms}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-late-volume-is-in-the-zone-of-the-selected-node}
spec:
  packs: [fast, volumes]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: a, labels: {topology.kubernetes.io/zone: east}}}
      - {apiVersion: v1, kind: Node, metadata: {name: b, labels: {topology.kubernetes.io/zone: west}}}
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: late}
        provisioner: kwok.x-k8s.io/volume
        volumeBindingMode: WaitForFirstConsumer
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect: {kind: PersistentVolume, count: 0, holds: 300ms}
  - patch: {kind: PersistentVolumeClaim, merge: {metadata: {annotations: {volume.kubernetes.io/selected-node: b}}}}
  - expect: {kind: PersistentVolumeClaim, match: {status: {phase: Bound}}}
  - expect:
      kind: PersistentVolume
      cel: >-
        self.spec.nodeAffinity.required.nodeSelectorTerms
        == [{'matchExpressions': [{'key': 'topology.kubernetes.io/zone', 'operator': 'In', 'values': ['west']}]}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-waits-for-claims}
spec:
  packs: [kubelet, volumes]
  steps:
  - stop: volumes
  - apply: {file: node.yaml}
  - apply:
      objects:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata:
          name: missing
          annotations: &quick {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 0s}
        spec: &spec
          nodeName: a
          containers: [{name: app, image: app}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: later}}]
      - <<: *pod
        metadata: {name: unbound, annotations: *quick}
        spec: {<<: *spec, volumes: [{name: data, persistentVolumeClaim: {claimName: stranger-data}}]}
      - <<: *pod
        metadata: {name: own, annotations: *quick}
        spec: &ephemeral
          <<: *spec
          volumes:
          - name: data
            ephemeral:
              volumeClaimTemplate:
                spec: &size {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      # The name that this claim takes is that of the next pod's ephemeral volume.
      - &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: stranger-data}, spec: *size}
      - {<<: *pod, metadata: {name: stranger, annotations: *quick}, spec: *ephemeral}
  - expect: &waiting
      kind: Pod
      count: 4
      match: {status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
      holds: 500ms
  - apply:
      objects:
      - {<<: *claim, metadata: {name: later}}
      - <<: *claim
        metadata: {name: own-data, ownerReferences: [{apiVersion: v1, kind: Pod, name: own, controller: true}]}
  - start: volumes
  - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}}
  - expect: {<<: *waiting, name: stranger, count: 1}
