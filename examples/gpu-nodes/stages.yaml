# A node with the label example.com/gpus=N offers N GPUs in both ways: as an extended resource, like
# a device plugin, and in a ResourceSlice, like a DRA driver.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: gpu-capacity}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  lane: gpu-capacity
  selector:
    matchCEL:
    # The base fills in a node's resources only if it has none, so that goes first.
    - expression: self.status.phase == 'Running'
    - expression: self.status.allocatable['example.com/gpu'].asInteger() != vars.gpus
  variables:
  - name: gpus
    expression: int(target.metadata.labels[?'example.com/gpus'].orValue('0'))
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        capacity: {example.com/gpu: {{ Quote (var "gpus") }}}
        allocatable: {example.com/gpu: {{ Quote (var "gpus") }}}
---
# It matches for as long as the slice is missing or wrong, so it also repairs one.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: gpu-slice}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: vars.offered != vars.gpus
    matchExtraResources:
    - name: slices
      resourceRef: {apiGroup: resource.k8s.io/v1, kind: ResourceSlice}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.metadata.name + '-gpus'
  variables:
  - name: gpus
    expression: int(target.metadata.labels[?'example.com/gpus'].orValue('0'))
  # The server stores an empty list of devices as null.
  - name: offered
    expression: extra.slices.map(slice, slice.spec.devices != null, size(slice.spec.devices)).sum()
  - name: generation
    expression: extra.slices.map(slice, slice.spec.pool.generation).sum() + 1
  steps:
  - apply:
      type: merge
      template: |
        apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata:
          name: {{ .metadata.name }}-gpus
          ownerReferences:
          - {apiVersion: v1, kind: Node, name: {{ Quote .metadata.name }}, uid: {{ Quote .metadata.uid }}}
        spec:
          driver: gpu.example.com
          nodeName: {{ Quote .metadata.name }}
          pool: {name: {{ Quote .metadata.name }}, generation: {{ var "generation" }}, resourceSliceCount: 1}
          devices:
          {{- range until (var "gpus") }}
          - name: gpu-{{ . }}
            capacity: {memory: {value: 80Gi}}
          {{- end }}
