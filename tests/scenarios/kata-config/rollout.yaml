# Nothing is published before the nodes have kata.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: waiting-for-the-mco
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - stop: machine-config
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: zone, operator: Exists}]}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          waitingForMcoToStart: true
          kataNodes: {waitingToInstall: [w1, w2]}
          conditions: [{status: "True", reason: Installing}]
  - expect: {kind: RuntimeClass, count: 0, holds: 1m}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/state: Working
  - expect:
      kind: KataConfig
      name: kata
      cel: size(self.status.kataNodes.waitingToInstall) == 1
      match:
        status:
          waitingForMcoToStart: false
          kataNodes: {installing: [w1], waitingToInstall: [w2], nodeCount: 2, readyNodeCount: 0}
---
# w3 takes an hour over an update that is none of ours.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: unrelated-worker-rollout
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - patch: {kind: Node, name: w3, merge: {metadata: {annotations: {kstage.dev/reboot-time: 1h}}}}
  - apply:
      objects:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata: {name: 10-quiet, labels: {machineconfiguration.openshift.io/role: worker}}
        spec: {kernelArguments: [quiet]}
  - expect: &working
      kind: Node
      name: w3
      match: {metadata: {annotations: {machineconfiguration.openshift.io/state: Working}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], uninstalling: null, waitingToUninstall: null}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: *working
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {conditions: [{type: Updating, status: "True"}]}}}
---
# The condition names the node and its reason, until it goes on.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: degraded-node
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - stop: mco-node-shut-down
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installing: [w1]}
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/state: Degraded
            machineconfiguration.openshift.io/reason: disk full
  - expect:
      kind: KataConfig
      name: kata
      cel: self.status.conditions[0].message.matches('w1.*disk full')
      match:
        status:
          kataNodes: {failedToInstall: [w1], installing: null}
          conditions: [{status: "True", reason: Failed}]
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/state: Working
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {failedToInstall: null}
          conditions: [{status: "True", reason: Installing}]
  - start: mco-node-shut-down
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
---
# It needs to have seen no transition, and no earlier status.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: rollout-while-the-controller-is-down
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - stop: machine-config
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 1}
  - stop: kata-config
  - start: machine-config
  - expect: {kind: MachineConfigPool, name: kata-oc, match: {status: {readyMachineCount: 3}}}
  - wait: 10s
  - start: kata-config
  - expect: {kind: Node, writes: 0, holds: 10s}
  - expect: &settled
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1, w2, w3], nodeCount: 3, readyNodeCount: 3}
          runtimeClasses: [kata]
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - stop: kata-config
  - patch: {kind: KataConfig, name: kata, subresource: status, json: [{op: remove, path: /status}]}
  - start: kata-config
  - expect: {kind: MachineConfigPool, writes: 0, holds: 10s}
  - expect: *settled
---
# Only our own fields are, so what a user has set on the pool survives.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: objects-are-restored
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      merge: {spec: {maxUnavailable: 2, nodeSelector: {matchLabels: {zone: a}}}}
  - expect:
      kind: MachineConfigPool
      name: kata-oc
      match: {spec: {maxUnavailable: 2, nodeSelector: {matchLabels: {zone: null}}}}
  - patch: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, merge: {spec: {template: {spec: {runtimeClassName: kata}}}}}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, match: {spec: {template: {spec: {runtimeClassName: null}}}}}
  - patch: {kind: RuntimeClass, name: kata, merge: {handler: runc}}
  - expect: {kind: RuntimeClass, name: kata, match: {handler: kata}}
  - delete: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 1}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
---
# Its object comes with the first level other than info, and then stays.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: log-level
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - remember: {as: before, kind: MachineConfigPool, name: kata-oc}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {logLevel: debug}
  - expect:
      kind: ContainerRuntimeConfig
      name: kata-crio-config
      match:
        spec:
          containerRuntimeConfig: {logLevel: debug}
          machineConfigPoolSelector: {matchLabels: {pools.operator.machineconfiguration.openshift.io/kata-oc: ""}}
  - expect:
      kind: MachineConfigPool
      name: kata-oc
      cel: self.status.configuration.name != saved.before.status.configuration.name
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {logLevel: ""}
  - expect: {kind: ContainerRuntimeConfig, match: {spec: {containerRuntimeConfig: {logLevel: info}}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
---
# They are made where their kind is served.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: security-context-constraints
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  config: [constraints-crd.yaml]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect:
      kind: SecurityContextConstraints
      name: sandboxed-containers-operator-scc
      match:
        allowHostDirVolumePlugin: true
        allowPrivilegedContainer: false
        runAsUser: {type: MustRunAsNonRoot}
        users: ["system:serviceaccount:openshift-sandboxed-containers-operator:monitor"]
  - delete: {kind: KataConfig, name: kata}
  - expect: {kind: KataConfig, count: 0}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
  - expect: {kind: SecurityContextConstraints, count: 0}
---
# This is without the webhook. The second sorts first by name.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: second-config-has-no-effect
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  faults: false
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - remember: {as: before, kind: RuntimeClass, name: kata}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: another}
  - expect: {kind: KataConfig, name: another, match: {metadata: {finalizers: null}, status: null}, holds: 1m}
  - expect: {kind: Event, count: 1, match: {type: Warning, reason: DuplicateKataConfig, involvedObject: {name: another}}}
  - delete: {kind: KataConfig, name: another}
  - expect: {kind: KataConfig, count: 1}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 1, writes: 0, holds: 1m}
  - expect: {kind: RuntimeClass, name: kata, cel: self == saved.before}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
