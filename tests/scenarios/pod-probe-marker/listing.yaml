# By completion, and then by deletion.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 07-a-pod-that-ends-is-dropped
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: once, labels: {app: game}}
        spec: &spec {nodeName: n1, restartPolicy: Never, containers: [{name: main, image: game}]}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: once, match: {metadata: {labels: {idle: "true"}}}}
  - patch: {kind: Pod, name: once, subresource: status, merge: {status: {phase: Succeeded}}}
  - expect: &unlisted
      kind: NodePodProbe
      name: n1
      cel: "!has(self.spec) || !has(self.spec.podProbes)"
      match: {status: {podProbeStatuses: null}}
  - expect: &uncounted {kind: PodProbeMarker, name: m, match: {status: {matchedPods: null}}}
  - stop: pod-delete
  - apply:
      objects: [{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: game}}, spec: *spec}]
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - delete: {kind: Pod, name: p}
  - expect: *unlisted
  - expect: *uncounted
  - expect: {kind: Pod, count: 2, match: {metadata: {labels: {idle: "true"}}}}
---
# Not a namesake's of another namespace, nor those whose names end like its own.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 08-a-marker-removes-only-its-own
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: v1
        kind: Pod
        metadata: {namespace: a, name: p, labels: {app: game}}
        spec: &pod {nodeName: n1, containers: [{name: main, image: game}]}
      - {apiVersion: v1, kind: Pod, metadata: {namespace: b, name: p, labels: {app: game}}, spec: *pod}
      - apiVersion: apps.kruise.io/v1alpha1
        kind: PodProbeMarker
        metadata: {namespace: a, name: gateway}
        spec: &probes
          selector: {matchLabels: {app: game}}
          probes: [{name: idle, containerName: main, probe: {exec: {command: [x]}}, podConditionType: idle}]
      - {apiVersion: apps.kruise.io/v1alpha1, kind: PodProbeMarker, metadata: {namespace: b, name: gateway}, spec: *probes}
      - {apiVersion: apps.kruise.io/v1alpha1, kind: PodProbeMarker, metadata: {namespace: a, name: way}, spec: *probes}
  - expect:
      kind: NodePodProbe
      name: n1
      match:
        spec:
          podProbes:
          - {namespace: a, probes: [{name: gateway#idle}, {name: way#idle}]}
          - {namespace: b, probes: [{name: gateway#idle}]}
  - delete: {kind: PodProbeMarker, namespace: b, name: gateway}
  - delete: {kind: PodProbeMarker, namespace: a, name: way}
  - expect: {kind: PodProbeMarker, namespace: b, count: 0}
  - expect: {kind: PodProbeMarker, namespace: a, count: 1}
  - remember: {as: pod, kind: Pod, namespace: a, name: p}
  - expect:
      kind: NodePodProbe
      name: n1
      cel: >-
        self.spec.podProbes.map(p, [p.uid, p.IP] + p.probes.map(probe, probe.name)) ==
        [[saved.pod.metadata.uid, saved.pod.status.podIP, 'gateway#idle']]
---
# Without one nothing runs, so the state stays Unknown.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 09-the-address-follows-the-pod
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - stop: pod-ready
  - apply: {file: pod.yaml}
  - patch:
      kind: Pod
      name: p
      subresource: status
      merge:
        status:
          phase: Running
          conditions: [{type: Initialized, status: "True"}]
          containerStatuses: [{name: main, state: {running: {}}}]
  - apply:
      objects:
      - apiVersion: apps.kruise.io/v1alpha1
        kind: PodProbeMarker
        metadata: {name: m}
        spec:
          selector: {matchLabels: {app: game}}
          probes:
          - {name: up, containerName: main, probe: {tcpSocket: {port: web}}, podConditionType: up}
          - {name: lost, containerName: main, probe: {tcpSocket: {port: nope}}, podConditionType: lost}
  - expect:
      kind: NodePodProbe
      name: n1
      holds: 10s
      cel: size(self.spec.podProbes[0].probes) == 1
      match:
        spec: {podProbes: [{IP: "", probes: [{probe: {tcpSocket: {port: 8080}}}]}]}
        status: {podProbeStatuses: [{probeStates: [{state: Unknown}]}]}
  - patch: {kind: Pod, name: p, subresource: status, merge: {status: {podIP: 10.0.0.5}}}
  - expect:
      kind: NodePodProbe
      name: n1
      match:
        spec: {podProbes: [{IP: 10.0.0.5}]}
        status: {podProbeStatuses: [{probeStates: [{state: Succeeded}]}]}
  - patch: {kind: Pod, name: p, subresource: status, merge: {status: {podIP: 10.0.0.6, podIPs: null}}}
  - expect: {kind: NodePodProbe, name: n1, match: {spec: {podProbes: [{IP: 10.0.0.6}]}}}
---
# It comes back if deleted, and goes with the node.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 11-a-node-gets-its-object-when-ready
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  steps:
  - stop: node-initialize
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: PodProbeMarker, name: m, match: {status: {matchedPods: 1}}}
  - expect: {kind: NodePodProbe, count: 0, holds: 500ms}
  - start: node-initialize
  - expect: {kind: NodePodProbe, name: n1, match: {spec: {podProbes: [{name: p}]}}}
  - remember: {as: first, kind: NodePodProbe, name: n1}
  - delete: {kind: NodePodProbe, name: n1}
  - expect:
      kind: NodePodProbe
      name: n1
      match: {spec: {podProbes: [{name: p}]}}
      cel: self.metadata.uid != saved.first.metadata.uid
  - delete: {kind: Node, name: n1}
  - expect: {kind: NodePodProbe, count: 0}
---
# A probe, then the pod; and its successor inherits no result.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 12-what-drops-out-is-removed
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
      json: [{op: add, path: /spec/probes/-, value: {name: busy, containerName: main, probe: {exec: {command: [b]}}, podConditionType: busy}}]
  - expect: {kind: NodePodProbe, name: n1, match: {status: {podProbeStatuses: [{probeStates: [{name: m#busy}]}]}}}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: remove, path: /spec/probes/1}]
  - expect:
      kind: NodePodProbe
      name: n1
      cel: >-
        self.spec.podProbes[0].probes.map(p, p.name) == ['m#idle'] &&
        self.status.podProbeStatuses[0].probeStates.map(p, p.name) == ['m#idle']
  - patch: {kind: Pod, name: p, merge: {metadata: {labels: {app: null}}}}
  - expect: &unlisted
      kind: NodePodProbe
      name: n1
      cel: "!has(self.spec) || !has(self.spec.podProbes)"
      match: {status: {podProbeStatuses: null}}
  - expect: &uncounted {kind: PodProbeMarker, name: m, match: {status: {matchedPods: null}}}
  - patch: {kind: Pod, name: p, merge: {metadata: {labels: {app: game}}}}
  - expect: {kind: NodePodProbe, name: n1, match: {status: {podProbeStatuses: [{probeStates: [{state: Succeeded}]}]}}}
  - stop: pod-probe-marker
  - delete: {kind: Pod, name: p}
  - expect: {kind: Pod, count: 0}
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p, labels: {app: game}, annotations: {probe.kstage.dev/m.idle: Failed}}
        spec: {nodeName: n1, containers: [{name: main, image: game}]}
  - expect: {kind: Pod, name: p, match: {status: {phase: Running}}}
  - start: pod-probe-marker
  - expect: {kind: Pod, count: 0, match: {metadata: {labels: {idle: "true"}}}, holds: 1s}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "false"}}}}
---
# And gives no condition.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 13-a-missing-container-has-no-state
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: marker.yaml}
  - patch:
      kind: PodProbeMarker
      name: m
      json: [{op: add, path: /spec/probes/0/containerName, value: absent}]
  - expect: {kind: PodProbeMarker, name: m, match: {status: {observedGeneration: 2}}}
  - apply: {file: pod.yaml}
  - expect:
      kind: NodePodProbe
      name: n1
      match: {spec: {podProbes: [{name: p}]}, status: null}
      holds: 10s
  - expect: {kind: Pod, name: p, cel: "!self.status.conditions.exists(c, c.type == 'game.io/idle')"}
---
# In their order, for as long as their pod is active.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: others-entries-are-left-alone
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - patch:
      kind: NodePodProbe
      name: n1
      json:
      - op: add
        path: /spec/podProbes/0/probes/0
        value: {name: by-hand, containerName: main, probe: {exec: {command: [x]}}}
  - expect: {kind: NodePodProbe, name: n1, holds: 5s, cel: "self.spec.podProbes[0].probes.map(p, p.name) == ['by-hand', 'm#idle']"}
  - delete: {kind: PodProbeMarker, name: m}
  - expect: {kind: PodProbeMarker, count: 0}
  - expect: {kind: NodePodProbe, name: n1, holds: 5s, cel: "self.spec.podProbes[0].probes.map(p, p.name) == ['by-hand']"}
  - delete: {kind: Pod, name: p}
  - expect: {kind: NodePodProbe, name: n1, match: {spec: {podProbes: null}}}
---
# Ours is added once, and removed alone.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: other-finalizers-survive
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  cluster: embedded
  steps:
  - apply: {file: pod.yaml}
  - stop: pod-probe-marker
  - apply: {file: marker.yaml}
  - patch: {kind: PodProbeMarker, name: m, merge: {metadata: {finalizers: [example.com/keep]}}}
  - start: pod-probe-marker
  - expect:
      kind: PodProbeMarker
      name: m
      cel: self.metadata.finalizers == ['example.com/keep', 'kruise.io/node-pod-probe-cleanup']
  - delete: {kind: PodProbeMarker, name: m}
  - expect: {kind: PodProbeMarker, name: m, cel: "self.metadata.finalizers == ['example.com/keep']"}
---
# Without the webhook, it gets an event and can be deleted.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: an-invalid-marker-harms-no-other
  annotations: {kstage.dev/also-with-corpus: kruise/crd}
spec:
  controllers: [pod-probe-marker]
  faults: false  # An engine that crashes loses or repeats its events.
  steps:
  - apply: {file: pod.yaml}
  - apply: {file: marker.yaml}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "true"}}}}
  - apply:
      objects:
      - apiVersion: apps.kruise.io/v1alpha1
        kind: PodProbeMarker
        metadata: {name: bad}
        spec:
          selector: {matchLabels: {app: game}}
          probes: [{name: a#b, containerName: main, probe: {exec: {command: [x]}}, podConditionType: x}]
  - expect:
      kind: Event
      count: 1
      match: {type: Warning, reason: InvalidSpec, involvedObject: {name: bad}}
      cel: self.message.startsWith('spec.probes[0].name')
  - patch:
      kind: Pod
      name: p
      merge: {metadata: {annotations: {probe.kstage.dev/m.idle: Failed}}}
  - expect: {kind: Pod, name: p, match: {metadata: {labels: {idle: "false"}}}}
  - expect: {kind: NodePodProbe, name: n1, cel: "size(self.spec.podProbes[0].probes) == 1"}
  - expect: {kind: Event, count: 1, match: {reason: KruiseProbeFailed, source: {component: kruise-daemon-podprobe}}}
  - delete: {kind: PodProbeMarker, name: bad}
  - expect: {kind: PodProbeMarker, count: 1}
