apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-runs-containers-in-order}
spec:
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: work
          annotations: &quick
            kubelet.kstage.dev/start-time: 0s
            kubelet.kstage.dev/pull-time: 0s
            kubelet.kstage.dev/run-time: 1s
            kubelet.kstage.dev/run-time.first: 0s
            kubelet.kstage.dev/run-time.second: 0s
            kubelet.kstage.dev/run-time.short: 0s
        spec:
          nodeName: a
          restartPolicy: Never
          initContainers:
          - {name: first, image: tool}
          - {name: proxy, image: proxy, restartPolicy: Always}
          - {name: second, image: tool}
          containers: [{name: long, image: app}, {name: short, image: app}]
      - apiVersion: v1
        kind: Pod
        metadata:
          name: bad-init
          annotations: {<<: *quick, kubelet.kstage.dev/exit-code.second: "7"}
        spec:
          nodeName: a
          restartPolicy: Never
          initContainers: [{name: proxy, image: proxy, restartPolicy: Always}, {name: second, image: tool}]
          containers: [{name: long, image: app}]
  - expect:
      kind: Pod
      name: work
      seen:
      - status: {initContainerStatuses: [{name: first, started: true}, {name: proxy, started: false}]}
      - status: {initContainerStatuses: [{name: first, ready: true}, {name: proxy, ready: true}, {name: second, started: true}]}
      - status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
      - status: {containerStatuses: [{name: long, ready: true}, {name: short, state: {terminated: {exitCode: 0}}}]}
      - status: {phase: Succeeded, initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 0}}}]}
  - expect:
      kind: Pod
      name: bad-init
      match:
        status:
          phase: Failed
          conditions: [{type: Initialized, status: "False"}, {type: Ready, reason: PodFailed}]
          initContainerStatuses: [{name: proxy, started: false}, {name: second, state: {terminated: {exitCode: 7}}}]
          containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-restarts-by-policy}
spec:
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: flaky
          annotations: &failing
            kubelet.kstage.dev/start-time: 0s
            kubelet.kstage.dev/pull-time: 0s
            kubelet.kstage.dev/run-time: 0s
            kubelet.kstage.dev/exit-code: "2"
            kubelet.kstage.dev/back-off: 2s
        spec: {nodeName: a, restartPolicy: OnFailure, containers: [{name: app, image: app}]}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: always
          annotations: {<<: *failing, kubelet.kstage.dev/exit-code: "0"}
        spec: {nodeName: a, containers: [{name: app, image: app}]}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: init
          annotations: {<<: *failing, kubelet.kstage.dev/exit-code.setup: "1", kubelet.kstage.dev/run-time.setup: 0s}
        spec: {nodeName: a, initContainers: [{name: setup, image: tool}], containers: [{name: app, image: app}]}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: sidecar
          annotations: {<<: *failing, kubelet.kstage.dev/run-time: 1h, kubelet.kstage.dev/run-time.proxy: 0s}
        spec:
          nodeName: a
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          initContainers: [{name: proxy, image: proxy, restartPolicy: Always}]
          containers: [{name: app, image: app}]
  - expect:
      kind: Pod
      name: sidecar
      match:
        status:
          phase: Running
          conditions: [{type: Initialized, status: "True"}, {type: Ready, status: "False"}]
          initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]
          containerStatuses: [{ready: true, restartCount: 0}]
  - expect:
      kind: Pod
      name: flaky
      match:
        status:
          phase: Running
          containerStatuses:
          - {state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 2, reason: Error}}}
  - patch: {kind: Pod, name: flaky, merge: {metadata: {annotations: {kubelet.kstage.dev/exit-code: "0"}}}}
  - expect: {kind: Pod, name: flaky, match: {status: {phase: Succeeded}}}
  - expect:
      kind: Pod
      name: always
      match: {status: {phase: Running, containerStatuses: [{lastState: {terminated: {reason: Completed}}}]}}
  - expect:
      kind: Pod
      name: init
      match: {status: {phase: Pending, initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}}
  - delete: {kind: Pod}
  - expect: {kind: Pod, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-doubles-the-back-off-up-to-five-minutes}
spec:
  cluster: embedded
  faults: false
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: loop, annotations: {kubelet.kstage.dev/exit-code: "1"}}
        spec: {nodeName: a, containers: [{name: app, image: app}]}
  - expect: &gap
      kind: Pod
      within: 1h
      match: {status: {containerStatuses: [{restartCount: 1, started: true}]}}
      cel: >-
        self.status.containerStatuses.all(c,
          (timestamp(c.state.running.startedAt) - timestamp(c.lastState.terminated.finishedAt)).getSeconds()
          == {1: 1, 2: 10, 3: 20, 6: 160, 7: 300, 12: 300, 13: 1}[c.restartCount])
  - expect: {<<: *gap, match: {status: {containerStatuses: [{restartCount: 2, started: true}]}}}
  - expect: {<<: *gap, match: {status: {containerStatuses: [{restartCount: 3, started: true}]}}}
  - expect: {<<: *gap, match: {status: {containerStatuses: [{restartCount: 6, started: true}]}}}
  - expect: {<<: *gap, match: {status: {containerStatuses: [{restartCount: 7, started: true}]}}}
  - expect: {<<: *gap, match: {status: {containerStatuses: [{restartCount: 12, started: true}]}}}
  # A long run is forgiven.
  - patch: {kind: Pod, merge: {metadata: {annotations: {kubelet.kstage.dev/run-time: 10m}}}}
  - expect: {<<: *gap, match: {status: {containerStatuses: [{restartCount: 13, started: true}]}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-waits-for-configuration-and-gates}
spec:
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: env
          annotations: &quick {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 0s}
        spec:
          nodeName: a
          containers:
          - {name: free, image: app}
          - name: app
            image: app
            envFrom: [{configMapRef: {name: settings}}]
            env: [{name: PLAIN, value: x}, {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: token}}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: volume, annotations: *quick}
        spec:
          nodeName: a
          containers: [{name: app, image: app}]
          volumes:
          - {name: settings, configMap: {name: settings}}
          - {name: token, projected: {sources: [{secret: {name: token}}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: gated, annotations: *quick}
        spec:
          nodeName: a
          readinessGates: [{conditionType: example.com/gate}]
          containers: [{name: app, image: app, envFrom: [{secretRef: {name: absent, optional: true}}]}]
          volumes:
          - {name: absent, configMap: {name: absent, optional: true}}
          - {name: ca, configMap: {name: kube-root-ca.crt}}
  - expect:
      kind: Pod
      name: env
      match:
        status:
          phase: Pending
          containerStatuses:
          - {name: free, ready: true}
          - {name: app, state: {waiting: {reason: CreateContainerConfigError, message: configmap "settings" not found}}}
  - apply:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}]
  - expect:
      kind: Pod
      name: env
      match: {status: {containerStatuses: [{state: {waiting: {message: secret "token" not found}}}]}}
  - expect:
      kind: Pod
      name: volume
      match: {status: {containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
      holds: 500ms
  - apply:
      objects: [{apiVersion: v1, kind: Secret, metadata: {name: token}, data: {token: eA==}}]
  - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}}
  - expect: &closed
      kind: Pod
      name: gated
      match: {status: {conditions: [{type: Ready, status: "False", reason: ReadinessGatesNotReady}]}}
  - patch:
      kind: Pod
      name: gated
      subresource: status
      strategic: {status: {conditions: [{type: example.com/gate, status: "True"}]}}
  - expect: {kind: Pod, count: 3, match: {status: {conditions: [{type: Ready, status: "True", reason: null}]}}}
  - patch:
      kind: Pod
      name: gated
      subresource: status
      strategic: {status: {conditions: [{type: example.com/gate, status: "False"}]}}
  - expect: *closed
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-terminates-gracefully}
spec:
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: stubborn
          finalizers: [example.com/keep]
          annotations: &quick {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 0s}
        spec: {nodeName: a, terminationGracePeriodSeconds: 3, containers: [{name: app, image: app}]}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: server
          annotations: &prompt {<<: *quick, kubelet.kstage.dev/stop-time: 0s}
        spec: {nodeName: a, terminationGracePeriodSeconds: 3600, containers: [{name: app, image: app}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: batch, finalizers: [example.com/keep], annotations: *prompt}
        spec: {nodeName: a, restartPolicy: Never, containers: [{name: app, image: app}]}
  - expect: {kind: Pod, match: {status: {phase: Running}}}
  - remember: {as: before, kind: Pod, name: stubborn}
  - delete: {kind: Pod}
  - expect:
      kind: Pod
      name: server
      seen: [{status: {phase: Succeeded, containerStatuses: [{state: {terminated: {exitCode: 0}}}]}}]
  - expect:
      kind: Pod
      name: batch
      match: {status: {phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 143}}}]}}
  - expect:
      kind: Pod
      name: stubborn
      match: {status: {phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 137}}}]}}
      cel: >-
        self.status.containerStatuses.all(c,
          timestamp(c.state.terminated.finishedAt) - timestamp(saved.before.status.startTime) >= duration('3s'))
  - expect: {kind: Pod, count: 2, match: {metadata: {deletionGracePeriodSeconds: 0}}}
  - expect: {kind: Pod, name: server, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-fails-a-job-after-three-pods}
spec:
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: doomed}
        spec:
          backoffLimit: 2
          template:
            metadata:
              annotations:
                kubelet.kstage.dev/start-time: 0s
                kubelet.kstage.dev/pull-time: 0s
                kubelet.kstage.dev/run-time: 0s
                kubelet.kstage.dev/exit-code: "1"
            spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
  - expect:
      kind: Job
      within: 2m
      match: {status: {failed: 3, conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}}
  - expect:
      kind: Pod
      count: 3
      match: {status: {phase: Failed, containerStatuses: [{restartCount: 0, state: {terminated: {exitCode: 1}}}]}}
---
# Another holder takes the node's Lease and falls silent. The controller manager does the rest.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-recovers-from-a-missed-lease}
spec:
  cluster: real
  packs: [kubelet]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 0s}
        spec: {nodeName: a, containers: [{name: app, image: app}]}
  - expect: &ready
      kind: Pod
      match: {status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{restartCount: 0}]}}
  - patch:
      kind: Lease
      namespace: kube-node-lease
      name: a
      merge: {spec: {holderIdentity: silent, leaseDurationSeconds: 3600}}
  - expect: {kind: Node, within: 2m, match: {status: {conditions: [{type: Ready, status: Unknown}]}}}
  - expect: {kind: Pod, match: {status: {conditions: [{type: Ready, status: "False"}]}}, holds: 500ms}
  - patch: {kind: Lease, namespace: kube-node-lease, name: a, merge: {spec: {leaseDurationSeconds: 1}}}
  - expect: {kind: Node, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - expect: *ready
---
# The embedded cluster has no node lifecycle controller, so a step plays its part.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: kubelet-readies-pods-only-once-their-node-is-back}
spec:
  cluster: embedded
  packs: [kubelet, chaos]
  steps:
  - apply: {file: node.yaml}
  - apply:
      objects:
      - {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: a, containers: [{name: app, image: app}]}}
  - expect: &ready {kind: Pod, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - patch: {kind: Node, merge: {metadata: {labels: {node-not-ready.stage.kwok.x-k8s.io: "true"}}}}
  - expect: {kind: Node, match: {status: {conditions: [{type: Ready, status: "False"}]}}, holds: 1m}
  - patch: {kind: Pod, subresource: status, strategic: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - expect: {kind: Pod, match: {status: {conditions: [{type: Ready, status: "False"}]}}, holds: 1h}
  - patch: {kind: Node, merge: {metadata: {labels: {node-not-ready.stage.kwok.x-k8s.io: null}}}}
  - expect: *ready
