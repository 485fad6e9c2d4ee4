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
