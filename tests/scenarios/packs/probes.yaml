apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: probes-gate-readiness-and-restart-containers}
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
          name: late
          annotations: &quick
            kubelet.kstage.dev/start-time: 0s
            kubelet.kstage.dev/pull-time: 0s
            kubelet.kstage.dev/stop-time: 0s
        spec:
          nodeName: a
          containers:
          - name: app
            image: app
            readinessProbe: {tcpSocket: &port {port: 80}, initialDelaySeconds: 2, periodSeconds: 1, failureThreshold: 1}
      - <<: *pod
        metadata:
          name: sidecar
          annotations: {<<: *quick, kubelet.kstage.dev/startup-probe.proxy: pass from 2s}
        spec:
          nodeName: a
          initContainers:
          - {name: proxy, image: proxy, restartPolicy: Always, startupProbe: {tcpSocket: *port, periodSeconds: 1}}
          containers: [{name: app, image: app}]
      - <<: *pod
        metadata:
          name: hangs
          annotations: {<<: *quick, kubelet.kstage.dev/liveness-probe.app: fail}
        spec:
          nodeName: a
          containers:
          - {name: app, image: app, livenessProbe: &twice {tcpSocket: *port, periodSeconds: 1, failureThreshold: 2}}
          - {name: sound, image: app, livenessProbe: *twice}
      - <<: *pod
        metadata:
          name: never-starts
          annotations: {<<: *quick, kubelet.kstage.dev/startup-probe: fail}
        spec: {nodeName: a, restartPolicy: Never, containers: [{name: app, image: app, startupProbe: *twice}]}
  - expect: &ready
      kind: Pod
      name: late
      match: {status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{ready: true, restartCount: 0}]}}
      cel: >-
        self.status.conditions.exists(c, c.type == 'Ready'
          && c.lastTransitionTime - self.status.containerStatuses[0].state.running.startedAt >= duration('2s'))
  - expect:
      kind: Pod
      name: sidecar
      match: {status: {conditions: [{type: Ready, status: "True"}], initContainerStatuses: [{started: true}]}}
      cel: >-
        self.status.containerStatuses[0].state.running.startedAt
        - self.status.initContainerStatuses[0].state.running.startedAt >= duration('2s')
  - expect:
      kind: Pod
      name: never-starts
      match: {status: {phase: Failed, containerStatuses: [{started: false, state: {terminated: {exitCode: 143}}}]}}
  - expect:
      kind: Pod
      name: hangs
      match:
        status:
          containerStatuses:
          - {name: app, state: {waiting: {reason: CrashLoopBackOff}}}
          - {name: sound, ready: true, restartCount: 0}
  - patch: {kind: Pod, name: late, merge: {metadata: {annotations: {kubelet.kstage.dev/readiness-probe: fail}}}}
  - expect:
      kind: Pod
      name: late
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: ContainersNotReady}]
          containerStatuses: [{ready: false, started: true, restartCount: 0}]
  - patch: {kind: Pod, name: late, merge: {metadata: {annotations: {kubelet.kstage.dev/readiness-probe: null}}}}
  - expect: *ready
