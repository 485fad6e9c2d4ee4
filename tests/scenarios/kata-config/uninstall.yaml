# Nothing changes until the last kata pod has gone.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: pods-block-the-uninstall}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  steps:
  - apply: {file: masters.yaml}
  - apply: {file: workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}, within: 2m}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {logLevel: debug, kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      within: 2m
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: sandboxed}
        spec: {runtimeClassName: kata, containers: [{name: app, image: app}]}
  - expect: {kind: Pod, name: sandboxed, match: {status: {phase: Running}}, within: 2m}
  - delete: {kind: KataConfig, name: kata}
  - expect:
      kind: KataConfig
      name: kata
      cel: self.status.conditions[0].message.contains('RuntimeClass kata')
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1}
          conditions: [{status: "False", reason: BlockedByExistingKataPods}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 1, holds: 1s}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 1}
  - expect: {kind: ContainerRuntimeConfig, count: 1}
  - expect: {kind: RuntimeClass, count: 1}
  - delete: {kind: Pod, name: sandboxed}
  - expect: {kind: KataConfig, name: kata, seen: [{status: {conditions: [{status: "True", reason: Uninstalling}]}}], within: 2m}
  - expect: {kind: KataConfig, count: 0, within: 2m}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
---
# Even an MCO that does nothing holds up neither install nor uninstall.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: no-nodes-no-wait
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
        spec: {kataConfigPoolSelector: {matchLabels: {zone: nowhere}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: null, nodeCount: 0, readyNodeCount: 0}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: RuntimeClass, name: kata, count: 1}
  - delete: {kind: KataConfig, name: kata}
  - expect: {kind: KataConfig, count: 0}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
---
# A node is not turned round in the middle of its update.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: deletion-waits-for-the-install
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
  - delete: {kind: KataConfig, name: kata}
  - expect:
      kind: KataConfig
      name: kata
      holds: 1m
      match:
        status:
          conditions: [{status: "True", reason: Installing}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 1}
  - start: mco-node-shut-down
  - expect: {kind: KataConfig, count: 0}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
  - expect:
      kind: Node
      name: w1
      cel: self.metadata.annotations['machineconfiguration.openshift.io/currentConfig'].startsWith('rendered-worker-')
---
# The pool stays for as long as the node needs its config.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: failure-does-not-hold-deletion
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
            machineconfiguration.openshift.io/state: Unreconcilable
            machineconfiguration.openshift.io/reason: no such extension
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          conditions: [{status: "True", reason: Failed}]
  - delete: {kind: KataConfig, name: kata}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {failedToUninstall: [w1]}
          conditions: [{status: "True", reason: Failed}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 1, holds: 1m}
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/state: Working
  - start: mco-node-shut-down
  - expect: {kind: KataConfig, count: 0}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
