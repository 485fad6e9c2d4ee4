apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-pod-fails-at-its-deadline}
spec:
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - &pod
        apiVersion: v1
        kind: Pod
        metadata:
          name: server
          annotations: &quick
            kubelet.kstage.dev/start-time: 0s
            kubelet.kstage.dev/pull-time: 0s
            kubelet.kstage.dev/stop-time: 0s
        spec: &spec {nodeName: a, activeDeadlineSeconds: 2, containers: [{name: app, image: app}]}
      - <<: *pod
        metadata: {name: stuck, annotations: *quick}
        spec: {<<: *spec, volumes: [{name: data, secret: {secretName: absent}}]}
      - <<: *pod
        metadata: {name: in-time, annotations: {<<: *quick, kubelet.kstage.dev/run-time: 0s}}
        spec: {<<: *spec, activeDeadlineSeconds: 3600, restartPolicy: Never}
  - expect:
      kind: Pod
      count: 2
      match: {status: {phase: Failed, reason: DeadlineExceeded, conditions: [{type: Ready, status: "False"}]}}
      cel: >-
        self.status.containerStatuses.all(c, has(c.state.terminated) && c.restartCount == 0)
        && self.status.containerStatuses.all(c, !has(c.state.terminated.finishedAt)
          || c.state.terminated.finishedAt - self.status.startTime >= duration('2s'))
  - expect: {kind: Pod, name: in-time, match: {status: {phase: Succeeded, reason: null}}}
