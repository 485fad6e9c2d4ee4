apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 02-replicas-are-counted-from-pods
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          replicas: 0
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running, replicas: 0}}}
  # The pods are on a node that does not exist, so they stay as they are.
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: old}
        spec: &none
          replicas: 0
          selector: {matchLabels: {app: none}}
          template: {metadata: {labels: {app: none}}, spec: {containers: [{name: c, image: i}]}}
      - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: new}, spec: *none}
      - apiVersion: v1
        kind: Pod
        metadata:
          <<: &old
            labels: &own {camel.apache.org/integration: hello}
            ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: old}]
          name: a
        spec: &pod {nodeName: elsewhere, containers: [{name: c, image: i}]}
        status: {phase: Running}
      - apiVersion: v1
        kind: Pod
        metadata:
          <<: &new {labels: *own, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: new}]}
          name: b
        spec: *pod
        status: {phase: Running}
      - {apiVersion: v1, kind: Pod, metadata: {<<: *old, name: leaving}, spec: *pod, status: {phase: Running}}
      - {apiVersion: v1, kind: Pod, metadata: {<<: *new, name: pending}, spec: *pod, status: {phase: Pending}}
      - {apiVersion: v1, kind: Pod, metadata: {<<: *old, name: done}, spec: *pod, status: {phase: Succeeded}}
      - {apiVersion: v1, kind: Pod, metadata: {<<: *new, name: failed}, spec: *pod, status: {phase: Failed}}
  - expect: {kind: Integration, name: hello, match: {status: {replicas: 4}}}
  - delete: {kind: Pod, name: leaving}
  - expect: {kind: Integration, name: hello, match: {status: {replicas: 3, selector: camel.apache.org/integration=hello}}}
  - wait: 1m
  - delete: {kind: Pod, name: pending}
  - apply: {objects: [{apiVersion: v1, kind: Pod, metadata: {name: unlabelled}, spec: *pod}]}
  - expect: {kind: Integration, name: hello, match: {status: {replicas: 3}}, writes: 0, holds: 5s}
  - expect: {kind: Pod, count: 7}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 03-scaling
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - remember: {as: integration, kind: Integration, name: hello}
  - remember: {as: deployment, kind: Deployment, name: hello}
  - patch: {kind: Integration, name: hello, subresource: scale, merge: {spec: {replicas: 3}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          replicas: 3
          conditions: [{type: Ready, status: "True", reason: DeploymentReady, message: 3/3 ready replicas}]
      cel: self.status.digest == saved.integration.status.digest
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {replicas: 3}}
      cel: self.spec.template == saved.deployment.spec.template
  - patch: {kind: Integration, name: hello, subresource: scale, merge: {spec: {replicas: 1}}}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}, holds: 500ms}
  - expect:
      kind: Integration
      name: hello
      seen:
      - status: {conditions: [{message: 3/1 ready replicas}]}
      - status: {replicas: 1, conditions: [{message: 1/1 ready replicas}]}
  - patch: {kind: Integration, name: hello, subresource: scale, merge: {spec: {replicas: 0}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          replicas: 0
          conditions: [{type: Ready, status: "True", reason: DeploymentReady, message: 0/0 ready replicas}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 10-a-crash-loop
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - remember: {as: before, kind: Integration, name: hello}
  - wait: 5s
  - patch:
      kind: Pod
      subresource: status
      merge:
        status:
          conditions: [{type: Ready, status: "False"}]
          containerStatuses: [{name: integration, state: {waiting: {reason: CrashLoopBackOff, message: back-off}}}]
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          conditions: [{type: Ready, status: "False", reason: Error, message: back-off}]
  - patch: {kind: Integration, name: hello, subresource: scale, merge: {spec: {replicas: 2}}}
  - expect: {kind: Deployment, name: hello, match: {spec: {replicas: 2}, status: {readyReplicas: 1}}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Error, replicas: 2}}}
  - patch:
      kind: Pod
      subresource: status
      merge:
        status:
          conditions: [{type: Ready, status: "True"}]
          containerStatuses: [{name: integration, state: {running: {}}}]
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Running
          conditions: [{type: Ready, status: "True", reason: DeploymentReady, message: 2/2 ready replicas}]
      cel: >-
        self.status.conditions.exists(c, c.type == 'Ready' && c.firstTruthyTime != c.lastTransitionTime &&
        saved.before.status.conditions.exists(b, b.type == 'Ready' && b.firstTruthyTime == c.firstTruthyTime))
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 11-a-replica-failure
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          replicas: 0
  - expect: {kind: Deployment, name: hello, match: {status: {observedGeneration: 1}}}
  - patch:
      kind: Deployment
      name: hello
      subresource: status
      strategic: {status: {conditions: [{type: ReplicaFailure, status: "True", message: quota}]}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          replicas: 0
          conditions: [{type: Ready, status: "False", reason: Error, message: quota}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 12-an-outdated-pod-is-not-ready
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - stop: pod-ready
  - patch:
      kind: Integration
      name: hello
      json: [{op: replace, path: /spec/flows/0/from/parameters/period, value: "2000"}]
  - expect: {kind: Deployment, name: hello, match: {status: {replicas: 2, updatedReplicas: 1}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          replicas: 2
          conditions: [{type: Ready, status: "False", reason: DeploymentProgressing, message: 0/1 ready replicas}]
  - start: pod-ready
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          replicas: 1
          conditions: [{type: Ready, status: "True", reason: DeploymentReady, message: 1/1 ready replicas}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: pods-that-cannot-start
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - stop: pod-ready
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          replicas: 1
          conditions: [{type: Ready, status: "False", reason: Error}]
  - apply: {objects: [{apiVersion: v1, kind: Node, metadata: {name: n1}}]}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          conditions: [{type: Ready, status: "False", reason: DeploymentProgressing, message: 0/1 ready replicas}]
  - patch:
      kind: Pod
      subresource: status
      merge: {status: {containerStatuses: [{name: integration, state: {waiting: {reason: ImagePullBackOff}}}]}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: Error, message: ImagePullBackOff}]
  - expect:
      kind: Integration
      name: hello
      within: 2m
      match: {status: {conditions: [{type: Ready, reason: Error}]}}
      cel: "!self.status.conditions.exists(c, c.message == 'ImagePullBackOff')"
  - expect: {kind: Deployment, name: hello, match: {status: {conditions: [{reason: ProgressDeadlineExceeded}]}}}
