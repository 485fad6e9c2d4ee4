apiVersion: v1
kind: List
items:
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: chaos-under-fast}
  spec:
    packs: [fast, chaos]
    steps: &steps
    - apply: {file: node.yaml}
    - apply:
        objects:
        - apiVersion: v1
          kind: Pod
          metadata:
            name: main
            labels: {pod-container-running-failed.stage.kwok.x-k8s.io: "true"}
            annotations:
              pod-container-running-failed.stage.kwok.x-k8s.io/delay: 100ms
              pod-container-running-failed.stage.kwok.x-k8s.io/jitter-delay: 200ms
              pod-container-running-failed.stage.kwok.x-k8s.io/container-name: app
              pod-container-running-failed.stage.kwok.x-k8s.io/exit-code: "9"
              pod-container-running-failed.stage.kwok.x-k8s.io/message: "disk: full"
              kubelet.kstage.dev/start-time: 0s
              kubelet.kstage.dev/pull-time: 0s
          spec: {nodeName: a, containers: [{name: app, image: app}, {name: other, image: app}]}
        - apiVersion: v1
          kind: Pod
          metadata:
            name: init
            labels: {pod-init-container-running-failed.stage.kwok.x-k8s.io: "true"}
            annotations:
              pod-init-container-running-failed.stage.kwok.x-k8s.io/delay: 100ms
              pod-init-container-running-failed.stage.kwok.x-k8s.io/container-name: second
          spec:
            nodeName: a
            initContainers: [{name: first, image: tool}, {name: second, image: tool}]
            containers: [{name: app, image: app}]
    - expect:
        kind: Pod
        name: main
        match:
          status:
            phase: Failed
            conditions: [{type: Ready, status: "False"}]
            containerStatuses:
            - {name: app, state: {terminated: {exitCode: 9, reason: containerFailed, message: "disk: full"}}}
            - {name: other, state: {terminated: null}}
    - expect:
        kind: Pod
        name: init
        match:
          status:
            phase: Failed
            conditions: [{type: Initialized, status: "False"}]
            initContainerStatuses:
            - {name: first, state: {terminated: {exitCode: 0}}}
            - {name: second, state: {terminated: {exitCode: 1, reason: initContainerError}}}
            containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]
    - patch:
        kind: Node
        merge:
          metadata:
            labels: {node-not-ready.stage.kwok.x-k8s.io: "true"}
            annotations:
              node-not-ready.stage.kwok.x-k8s.io/delay: 100ms
              node-not-ready.stage.kwok.x-k8s.io/type: DiskPressure
              node-not-ready.stage.kwok.x-k8s.io/reason: DiskFull
    - expect:
        kind: Node
        holds: 1s
        match:
          status:
            conditions:
            - {type: Ready, status: "False", reason: DiskFull, message: node failed}
            - {type: DiskPressure, status: "True", reason: DiskFull}
    - patch: {kind: Node, merge: {metadata: {labels: {node-not-ready.stage.kwok.x-k8s.io: null}}}}
    - expect:
        kind: Node
        match: {status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "False"}]}}
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: chaos-under-kubelet}
  spec:
    packs: [kubelet, chaos]
    steps: *steps
