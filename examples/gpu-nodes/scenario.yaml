apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: gpus-follow-the-label}
spec:
  packs: [fast]
  config: [stages.yaml]
  steps:
  - apply: {file: cluster.yaml}
  - expect: {kind: Pod, match: {spec: {nodeName: accelerated}, status: {phase: Running}}}
  - expect:
      kind: ResourceSlice
      match: {spec: {nodeName: accelerated, driver: gpu.example.com, devices: [{name: gpu-0}, {name: gpu-1}]}}
  - patch: {kind: Node, name: accelerated, merge: {metadata: {labels: {example.com/gpus: "4"}}}}
  - expect: {kind: Node, name: accelerated, match: {status: {capacity: {example.com/gpu: "4", cpu: 1k}}}}
  - expect: {kind: ResourceSlice, match: {spec: {pool: {generation: 2}}}, cel: size(self.spec.devices) == 4}
  - delete: {kind: ResourceSlice}
  - expect: {kind: ResourceSlice, match: {spec: {devices: [{name: gpu-3}]}}}
  - patch: {kind: Node, name: accelerated, merge: {metadata: {labels: {example.com/gpus: null}}}}
  - expect: {kind: Node, name: accelerated, match: {status: {allocatable: {example.com/gpu: "0"}}}}
  - expect: {kind: ResourceSlice, match: {spec: {devices: null}}}
  - delete: {kind: Node, name: accelerated}
  - expect: {kind: ResourceSlice, count: 0}
