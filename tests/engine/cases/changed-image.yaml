apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: changed-image}
spec:
  packs: [kubelet]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          nodeName: n1
          restartPolicy: Never
          initContainers: [{name: proxy, image: "proxy:1", restartPolicy: Always}]
          containers: [{name: app, image: "app:1"}, {name: other, image: "other:1"}]
  - expect: {kind: Pod, name: web, match: {status: {phase: Running}}}
  - patch:
      kind: Pod
      name: web
      json:
      - {op: replace, path: /spec/containers/0/image, value: "app:2"}
      - {op: replace, path: /spec/initContainers/0/image, value: "proxy:2"}
  - expect:
      kind: Pod
      name: web
      holds: 1m
      match:
        status:
          phase: Running
          conditions: [{type: Ready, status: "True"}]
          initContainerStatuses: [{name: proxy, image: "proxy:2", restartCount: 1}]
          containerStatuses:
          - {name: app, image: "app:2", restartCount: 1, lastState: {terminated: {reason: Completed}}}
          - {name: other, image: "other:1", restartCount: 0}
