# The whole path, from the marker to the pod.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 01-a-passing-probe-marks-its-pod
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  steps:
  - apply: {file: pod.yaml}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: '[{"exitCode": 0, "message": "ok"}]'}}}
  - apply: {file: marker.yaml}
  - expect:
      kind: PodProbeMarker
      name: m
      match:
        metadata: {finalizers: [kruise.io/node-pod-probe-cleanup]}
        status: {matchedPods: 1, observedGeneration: 1}
  - expect:
      kind: Pod
      name: p
      match:
        metadata: {labels: {idle: "true"}}
        status: {conditions: [{type: game.io/idle, status: "True", message: ok, reason: null}]}
  - remember: {as: pod, kind: Pod, name: p}
  - expect:
      kind: NodePodProbe
      name: n1
      match:
        metadata: {ownerReferences: null}
        spec: {podProbes: [{name: p, probes: [{name: m#idle, containerName: main}]}]}
      cel: >-
        self.spec.podProbes[0].IP == saved.pod.status.podIP &&
        self.spec.podProbes[0].uid == saved.pod.metadata.uid
---
# Rounds come every 10 s, so the sixth is 50 to 60 s after the annotation.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 02-only-consecutive-failures-count
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  faults: false
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: add, path: /spec/probes/0/probe, value: {exec: {command: [is-idle]}, failureThreshold: 3, periodSeconds: 10}}]
  - wait: 15s
  - patch:
      kind: Pod
      name: p
      merge:
        metadata:
          annotations:
            probe.kstage.dev/m.idle: >-
              [{"exitCode": 1}, {"exitCode": 1}, {"exitCode": 0},
               {"exitCode": 1}, {"exitCode": 1}, {"exitCode": 1}, {"exitCode": 0}]
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}, holds: 49s}
  - expect:
      kind: Pod
      name: p
      within: 11s
      match:
        metadata: {labels: {idle: "false"}, annotations: {cost: "10"}}
        status: {conditions: [{type: game.io/idle, status: "False"}]}
  - expect:
      kind: Pod
      name: p
      within: 11s
      match: {metadata: {labels: {idle: "true"}, annotations: {cost: null}}}
---
# Also on a pod that has no labels at all.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 03-a-lone-policy-is-undone
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: remove, path: /spec/probes/0/markerPolicy/1}]
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: Failed}}}
  - expect:
      kind: Pod
      name: p
      match:
        metadata: {labels: {idle: null}}
        status: {conditions: [{type: game.io/idle, status: "False"}]}
  - apply:
      objects:
      - {apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {nodeName: n1, containers: [{name: main, image: game}]}}
      - apiVersion: apps.kruise.io/v1alpha1
        kind: PodProbeMarker
        metadata: {name: others}
        spec:
          selector: {matchExpressions: [{key: app, operator: DoesNotExist}]}
          probes:
          - name: idle
            containerName: main
            probe: {exec: {command: [is-idle]}}
            markerPolicy: [{state: Succeeded, labels: {idle: "true"}}]
  - expect: {kind: Pod, name: bare, match: {metadata: {labels: {idle: "true"}}}}
---
# The first round after the restart would pass, but not before the delay is over.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 04-a-restart-begins-again
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  faults: false
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: add, path: /spec/probes/0/probe/initialDelaySeconds, value: 5}]
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: Failed}}}
  - wait: 100s
  - expect: {kind: Pod, name: p, match: {metadata: {annotations: {cost: "10"}}}}
  - patch:
      kind: Pod
      name: p
      subresource: status
      json:
      - {op: add, path: /status/containerStatuses/0/restartCount, value: 1}
      - {op: add, path: /status/containerStatuses/0/state, value: {running: {startedAt: "2025-01-01T00:01:50Z"}}}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: Succeeded}}}
  - expect:
      kind: Pod
      name: p
      within: 1s
      holds: 9s
      match:
        metadata: {labels: {idle: null}, annotations: {cost: null}}
        status: {conditions: [{type: game.io/idle, status: "False"}]}
  - expect:
      kind: NodePodProbe
      name: n1
      match: {status: {podProbeStatuses: [{probeStates: [{state: Unknown, message: null}]}]}}
  - expect:
      kind: Pod
      name: p
      match:
        metadata: {labels: {idle: "true"}}
        status: {conditions: [{type: game.io/idle, lastTransitionTime: "2025-01-01T00:01:55Z"}]}
---
# And nothing is written once they have settled.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 05-probes-of-one-container-keep-apart
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.b: Failed}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: add, path: /spec/probes/-, value: {name: b, containerName: main, probe: {exec: {command: [b]}}, podConditionType: b}}]
  - expect:
      kind: NodePodProbe
      name: n1
      match: &both
        status:
          podProbeStatuses:
          - probeStates: [{name: m#idle, state: Succeeded}, {name: m#b, state: Failed}]
  - expect: {kind: NodePodProbe, name: n1, match: *both, writes: 0, holds: 10s}
  - expect: {kind: Pod, writes: 0, holds: 10s}
  - expect: {kind: PodProbeMarker, writes: 0, holds: 10s}
---
# After it, the only write is the refresh.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 06-a-new-message-is-no-transition
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  faults: false
  steps:
  - apply: {file: pod.yaml}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: '[{"message": "3"}]'}}}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {status: {conditions: [{type: game.io/idle, message: "3"}]}}}
  - remember: {as: before, kind: Pod, name: p}
  - wait: 20s
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: '[{"message": "4"}]'}}}
  - expect:
      kind: Pod
      name: p
      match: {status: {conditions: [{type: game.io/idle, message: "4"}]}}
      cel: >-
        self.status.conditions.filter(c, c.type == 'game.io/idle')[0].lastTransitionTime ==
        saved.before.status.conditions.filter(c, c.type == 'game.io/idle')[0].lastTransitionTime
  - expect: {kind: NodePodProbe, writes: 0, holds: 599s}
  - expect: {kind: NodePodProbe, writes: 1, holds: 2s}
  - expect: {kind: Pod, writes: 0, holds: 700s}
---
# Whatever the threshold.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-stopped-container-fails-at-once
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: add, path: /spec/probes/0/probe/failureThreshold, value: 1000}]
  - patch:
      kind: Pod
      name: p
      subresource: status
      json: [{op: add, path: /status/containerStatuses/0/state, value: {terminated: {exitCode: 1}}}]
  - expect:
      kind: Pod
      name: p
      match:
        metadata: {labels: {idle: "false"}}
        status: {conditions: [{type: game.io/idle, message: container main is not running}]}
---
# But setting a key beats removing it.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: the-lowest-name-wins-a-collision
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.a: Failed}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: add, path: /spec/probes/-, value: {
        name: a, containerName: main, probe: {exec: {command: [a]}},
        markerPolicy: [{state: Failed, labels: {idle: from-a}, annotations: {cost: "1"}}]}}]
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: from-a}, annotations: {cost: "1"}}}}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.a: Succeeded}}}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}, annotations: {cost: null}}}}
---
# In the message of a failure.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-bad-annotation-is-named
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: succeded}}}
  - expect:
      kind: Pod
      name: p
      cel: self.status.conditions.exists(c, c.message.contains('probe.kstage.dev/m.idle is not'))
---
# It takes over the states that it finds.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-restarted-daemon-unmarks-nothing
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - wait: 5s
  - stop: pod-probe-marker
  - start: pod-probe-marker
  - expect: {kind: NodePodProbe, writes: 0, holds: 1m}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}, holds: 1m}
