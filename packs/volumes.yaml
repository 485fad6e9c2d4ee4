# Claims get a volume and are bound to it. When the claim goes, the volume is released.
#
# On a real cluster the controller manager binds and releases too. Either may come first.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: claim-provision
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
  selector:
    matchCEL:
    - expression: "!has(self.spec.volumeName) && !has(self.metadata.deletionTimestamp)"
    - expression: >-
        self.spec.?storageClassName.orValue('kwok-volume') == 'kwok-volume'
        || extra.classes.exists(class, class.provisioner == 'kwok.x-k8s.io/volume')
    - expression: "!vars.waitsForConsumer || size(extra.chosen) > 0"
    matchExtraResources:
    - resourceRef: {apiGroup: v1, kind: PersistentVolume}
      count: {max: 0}
      selector:
        matchCEL:
        - expression: self.spec.?claimRef.?uid.orValue('') == target.metadata.uid
    - name: classes
      resourceRef: {apiGroup: storage.k8s.io/v1, kind: StorageClass}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.spec.?storageClassName.orValue('')
    - name: consumers
      resourceRef: {apiGroup: v1, kind: Pod}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.spec.nodeName != ''
        - expression: >-
            target.metadata.name in self.spec.volumes.map(v,
              has(v.ephemeral) ? self.metadata.name + '-' + v.name : v.persistentVolumeClaim.claimName)
    - name: chosen
      resourceRef: {apiGroup: v1, kind: Node}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: vars.waitsForConsumer && self.metadata.name == vars.nodeName
  variables:
  - name: waitsForConsumer
    expression: extra.classes.exists(class, class.?volumeBindingMode.orValue('') == 'WaitForFirstConsumer')
  # The scheduler's choice, or else the node of a pod that did without the scheduler.
  - name: nodeName
    expression: >-
      target.metadata.?annotations[?'volume.kubernetes.io/selected-node']
        .or(extra.consumers.map(pod, pod.spec.nodeName).first()).orValue('')
  - name: zones
    expression: extra.chosen.map(node, node.metadata.labels[?'topology.kubernetes.io/zone']).unwrapOpt()
  - name: reclaimPolicy
    expression: extra.classes.map(class, class.reclaimPolicy).first().orValue('Delete')
  steps:
  - apply:
      template: |
        apiVersion: v1
        kind: PersistentVolume
        metadata:
          name: {{ print "pvc-" .metadata.uid | Quote }}
          annotations: {pv.kubernetes.io/provisioned-by: kwok.x-k8s.io/volume}
        spec:
          storageClassName: {{ .spec.storageClassName | default "" | Quote }}
          capacity: {storage: {{ Quote .spec.resources.requests.storage }}}
          accessModes: {{ toJson .spec.accessModes }}
          volumeMode: {{ .spec.volumeMode | default "Filesystem" | Quote }}
          persistentVolumeReclaimPolicy: {{ var "reclaimPolicy" | Quote }}
          hostPath: {path: {{ print "/tmp/kstage-volumes/" .metadata.uid | Quote }}}
          {{- with var "zones" }}
          nodeAffinity:
            required:
              nodeSelectorTerms:
              - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: {{ toJson . }}}]
          {{- end }}
          claimRef:
            apiVersion: v1
            kind: PersistentVolumeClaim
            namespace: {{ Quote .metadata.namespace }}
            name: {{ Quote .metadata.name }}
            uid: {{ Quote .metadata.uid }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: claim-bind
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
  selector:
    matchExpressions:
    - {key: .status.phase, operator: NotIn, values: [Bound, Lost]}
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    matchExtraResources:
    - name: volumes
      resourceRef: {apiGroup: v1, kind: PersistentVolume}
      selector:
        matchAnnotations: {pv.kubernetes.io/provisioned-by: kwok.x-k8s.io/volume}
        matchCEL:
        - expression: self.spec.?claimRef.?uid.orValue('') == target.metadata.uid
        - expression: target.spec.?volumeName.orValue(self.metadata.name) == self.metadata.name
  variables:
  - name: volume
    expression: extra.volumes[0]
  # The phase ends the match, so it comes last: a restart in between loses nothing.
  steps:
  - patch:
      template: |
        metadata:
          annotations:
            pv.kubernetes.io/bind-completed: "yes"
            pv.kubernetes.io/bound-by-controller: "yes"
        spec:
          volumeName: {{ Quote (var "volume").metadata.name }}
  - patch:
      subresource: status
      root: status
      template: |
        phase: Bound
        accessModes: {{ toJson (var "volume").spec.accessModes }}
        capacity: {{ toJson (var "volume").spec.capacity }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: volume-bind
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolume}
  selector:
    matchAnnotations: {pv.kubernetes.io/provisioned-by: kwok.x-k8s.io/volume}
    matchExpressions:
    - {key: .status.phase, operator: NotIn, values: [Bound, Released, Failed]}
    matchExtraResources:
    - resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
      selector:
        matchCEL:
        - expression: self.metadata.uid == target.spec.?claimRef.?uid.orValue('')
        - expression: self.spec.?volumeName.orValue('') == target.metadata.name
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Bound
        lastPhaseTransitionTime: {{ Quote Now }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: volume-release
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolume}
  selector:
    matchAnnotations: {pv.kubernetes.io/provisioned-by: kwok.x-k8s.io/volume}
    matchExpressions:
    - {key: .spec.claimRef.uid, operator: Exists}
    - {key: .status.phase, operator: NotIn, values: [Released, Failed]}
    matchExtraResources:
    - resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
      count: {max: 0}
      selector:
        matchCEL:
        - expression: self.metadata.uid == target.spec.claimRef.uid
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Released
        lastPhaseTransitionTime: {{ Quote Now }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: volume-delete
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolume}
  selector:
    matchAnnotations: {pv.kubernetes.io/provisioned-by: kwok.x-k8s.io/volume}
    matchExpressions:
    - {key: .status.phase, operator: In, values: [Released]}
    - {key: .spec.persistentVolumeReclaimPolicy, operator: In, values: [Delete]}
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
  steps:
  - delete: true
