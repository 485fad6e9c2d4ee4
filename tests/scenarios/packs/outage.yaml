apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: outage-under-fast}
spec:
  faults: false   # An engine that lags learns late of the outage.
  packs: [fast]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: &quick
            kubelet.kstage.dev/start-time: 0s
            kubelet.kstage.dev/pull-time: 0s
            kubelet.kstage.dev/stop-time: 0s
        spec: {nodeName: a, containers: [{name: app, image: app}]}
      - {<<: *pod, metadata: {name: old, annotations: *quick}}
  - expect: &ready {kind: Pod, count: 2, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - patch: {kind: Node, merge: {metadata: {annotations: {kubelet.kstage.dev/down: "true"}}}}
  - wait: 1s
  # What the node lifecycle controller does, without its wait.
  - patch:
      kind: Node
      subresource: status
      strategic: {status: {conditions: [{type: Ready, status: Unknown}, {type: DiskPressure, status: Unknown}]}}
  - patch: {kind: Pod, subresource: status, strategic: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - delete: {kind: Pod, name: old}
  - apply: {objects: [{<<: *pod, metadata: {name: new, annotations: *quick}}]}
  - expect: {kind: Node, match: {status: {conditions: [{type: Ready, status: Unknown}]}}, holds: 300ms}
  - expect: {kind: Pod, name: old, match: {status: {phase: Running}}}
  - expect: {kind: Pod, name: new, match: {status: {phase: Pending, containerStatuses: null}}}
  - expect: {kind: Pod, name: web, match: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - patch: {kind: Node, merge: {metadata: {annotations: {kubelet.kstage.dev/down: null}}}}
  - expect:
      kind: Node
      match: {status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "False"}]}}
  - expect: {kind: Pod, name: old, count: 0}
  - expect: *ready
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: outage-under-kubelet}
spec:
  faults: false   # An engine that lags learns late of the outage.
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: &quick
            kubelet.kstage.dev/start-time: 0s
            kubelet.kstage.dev/pull-time: 0s
            kubelet.kstage.dev/stop-time: 0s
        spec: {nodeName: a, containers: [{name: app, image: app}]}
      - {<<: *pod, metadata: {name: old, annotations: *quick}}
  - expect: &ready {kind: Pod, count: 2, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - patch: {kind: Node, merge: {metadata: {annotations: {kubelet.kstage.dev/down: "true"}}}}
  - wait: 1s
  # What the node lifecycle controller does, without its wait.
  - patch:
      kind: Node
      subresource: status
      strategic: {status: {conditions: [{type: Ready, status: Unknown}, {type: DiskPressure, status: Unknown}]}}
  - patch: {kind: Pod, subresource: status, strategic: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - delete: {kind: Pod, name: old}
  - apply: {objects: [{<<: *pod, metadata: {name: new, annotations: *quick}}]}
  - expect: {kind: Node, match: {status: {conditions: [{type: Ready, status: Unknown}]}}, holds: 300ms}
  - expect: {kind: Pod, name: old, match: {status: {phase: Running}}}
  - expect: {kind: Pod, name: new, match: {status: {phase: Pending, containerStatuses: null}}}
  - expect: {kind: Pod, name: web, match: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - patch: {kind: Node, merge: {metadata: {annotations: {kubelet.kstage.dev/down: null}}}}
  - expect:
      kind: Node
      match: {status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "False"}]}}
  - expect: {kind: Pod, name: old, count: 0}
  - expect: *ready
