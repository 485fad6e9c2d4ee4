# A KataConfig without a spec gets none of the schema's defaults.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: no-spec-means-all-workers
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
  - expect:
      kind: KataConfig
      name: kata
      cel: self.status.kataNodes.installed == ['w1', 'w2', 'w3']
      match:
        status:
          kataNodes: {nodeCount: 3, readyNodeCount: 3}
          runtimeClasses: [kata]
          waitingForMcoToStart: false
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 3}
  - expect:
      kind: RuntimeClass
      name: kata
      match:
        metadata: {ownerReferences: [{kind: KataConfig, name: kata, controller: true}]}
        handler: kata
        overhead: {podFixed: {cpu: 250m, memory: 350Mi}}
  - expect:
      kind: MachineConfig
      name: 50-enable-sandboxed-containers-extension
      match:
        metadata: {labels: {machineconfiguration.openshift.io/role: kata-oc, app: kata}}
        spec: {extensions: [kata-containers], config: {ignition: {version: 3.2.0}}}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, match: {status: {numberReady: 3}}}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
---
# The objects select by the role label, since two of them can hold only a plain map.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: expressions-only-choose-the-nodes
  annotations: {kstage.dev/also-with-corpus: kata/crd}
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
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: zone, operator: NotIn, values: [b]}]}}
  - expect:
      kind: KataConfig
      name: kata
      within: 2m
      match:
        status:
          kataNodes: {installed: [w1, w3], nodeCount: 2, readyNodeCount: 2}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 2}
  - expect: {kind: Node, name: w2, match: {metadata: {labels: {node-role.kubernetes.io/kata-oc: null}}}}
  - expect:
      kind: MachineConfigPool
      name: kata-oc
      cel: 'self.spec.nodeSelector == {"matchLabels": {"node-role.kubernetes.io/kata-oc": ""}}'
  - expect:
      kind: RuntimeClass
      name: kata
      cel: 'self.scheduling.nodeSelector == {"node-role.kubernetes.io/kata-oc": ""}'
  - expect:
      kind: DaemonSet
      namespace: openshift-sandboxed-containers-operator
      within: 2m
      cel: 'self.spec.template.spec.nodeSelector == {"node-role.kubernetes.io/kata-oc": ""}'
      match: {status: {numberReady: 2}}
---
# One node leaves while another joins, and the RuntimeClass stays.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: relabelling-moves-kata}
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
        spec: {kataConfigPoolSelector: {matchLabels: {zone: a}}}
  - expect:
      kind: KataConfig
      name: kata
      within: 2m
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - remember: {as: before, kind: RuntimeClass, name: kata}
  - patch: {kind: Node, name: w2, merge: {metadata: {labels: {zone: a}}}}
  - patch: {kind: Node, name: w1, merge: {metadata: {labels: {zone: b}}}}
  - expect:
      kind: KataConfig
      name: kata
      within: 2m
      seen:
      - status: {kataNodes: {waitingToUninstall: [w1]}, conditions: [{status: "True", reason: Updating}]}
      - status: {kataNodes: {uninstalling: [w1]}, conditions: [{status: "True", reason: Updating}]}
      - status: {kataNodes: {installed: [w2], nodeCount: 1}, conditions: [{status: "False"}]}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 1}
  - expect: {kind: RuntimeClass, name: kata, cel: self.metadata.uid == saved.before.metadata.uid}
---
# A fresh install waits for an eligible node; later, the label only decides who is wanted.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: eligibility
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
        spec: {checkNodeEligibility: true}
  - expect: {kind: KataConfig, name: kata, match: {metadata: {finalizers: null}, status: null}, holds: 1m}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, count: 2}
  - patch: {kind: Node, name: w2, merge: {metadata: {labels: {feature.node.kubernetes.io/runtime.kata: "true"}}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w2], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - patch: {kind: Node, name: w2, merge: {metadata: {labels: {feature.node.kubernetes.io/runtime.kata: null}}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: null, nodeCount: 0, readyNodeCount: 0}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
---
# The masters get kata whatever the selector says, and a later worker changes nothing.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: converged-cluster
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: masters.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {machineCount: 0}}}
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
          kataNodes: {installed: [m1, m2, m3], nodeCount: 3, readyNodeCount: 3}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, match: {metadata: {labels: {machineconfiguration.openshift.io/role: master}}}}
  - expect: {kind: RuntimeClass, name: kata, cel: 'self.scheduling.nodeSelector == {"node-role.kubernetes.io/master": ""}'}
  - apply: {file: workers.yaml}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0, holds: 1m}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [m1, m2, m3], nodeCount: 3, readyNodeCount: 3}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - stop: mco-node-shut-down
  - delete: {kind: KataConfig, name: kata}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {nodeCount: 0, uninstalling: [m1], waitingToUninstall: [m2, m3]}
          conditions: [{status: "True", reason: Uninstalling}]
  - start: mco-node-shut-down
  - expect: {kind: KataConfig, count: 0}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
---
# The MCO would never move them.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: masters-that-are-workers-stay-out
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: m1, labels: &both {node-role.kubernetes.io/master: "", node-role.kubernetes.io/worker: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: m2, labels: *both}}
      - {apiVersion: v1, kind: Node, metadata: {name: m3, labels: *both}}
      - {apiVersion: v1, kind: Node, metadata: {name: m4, labels: *both}}
      - {apiVersion: v1, kind: Node, metadata: {name: m5, labels: *both}}
      - {apiVersion: v1, kind: Node, metadata: {name: w1, labels: &worker {node-role.kubernetes.io/worker: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: w2, labels: *worker}}
      - {apiVersion: v1, kind: Node, metadata: {name: w3, labels: *worker}}
      - {apiVersion: v1, kind: Node, metadata: {name: w4, labels: *worker}}
      - {apiVersion: v1, kind: Node, metadata: {name: w5, labels: *worker}}
      - {apiVersion: v1, kind: Node, metadata: {name: w6, labels: *worker}}
      - {apiVersion: v1, kind: Node, metadata: {name: w7, labels: *worker}}
      - {apiVersion: v1, kind: Node, metadata: {name: w8, labels: *worker}}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 8}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
  - expect:
      kind: KataConfig
      name: kata
      within: 10m
      match:
        status:
          kataNodes: {nodeCount: 8, readyNodeCount: 8, waitingToInstall: null}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 8}
---
# In two custom pools, a node would be in neither.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: nodes-of-other-pools-stay-out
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
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfigPool
        metadata: {name: infra}
        spec: {nodeSelector: {matchLabels: {zone: b}}}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {enablePeerPods: true}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1, w3], nodeCount: 2, readyNodeCount: 2}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: Event, count: 1, match: {type: Warning, reason: NodeInOtherPool, count: 1}, cel: "self.message.contains('w2')"}
  - expect: {kind: Event, count: 1, match: {type: Warning, reason: PeerPodsUnsupported, count: 1}}
  - delete: {kind: Node, name: w3}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w1], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
---
# A selector that its own result would falsify wants nobody, and one that it confirms is stable.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: selector-on-our-own-label}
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
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: node-role.kubernetes.io/kata-oc, operator: DoesNotExist}]}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: null, nodeCount: 0, readyNodeCount: 0}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
  - expect: {kind: Node, writes: 0, holds: 1m}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: node-role.kubernetes.io/kata-oc, operator: Exists}]}}
  - wait: 10s
  - patch: {kind: Node, name: w2, merge: {metadata: {labels: {node-role.kubernetes.io/kata-oc: ""}}}}
  - expect:
      kind: KataConfig
      name: kata
      match:
        status:
          kataNodes: {installed: [w2], nodeCount: 1, readyNodeCount: 1}
          conditions: [{type: InProgress, status: "False", reason: "", message: ""}]
---
# The event names the fault, once.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: invalid-selector-changes-nothing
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
  - wait: 10s
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: zone, operator: Near, values: [a]}]}}
  - expect: {kind: Node, writes: 0, holds: 1m}
  - expect: {kind: KataConfig, name: kata, match: {metadata: {finalizers: null}, status: null}}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, count: 2}
  - patch: {kind: Node, name: w3, merge: {metadata: {labels: {zone: c}}}}
  - expect:
      kind: Event
      match: {type: Warning, reason: InvalidSelector, count: 1}
      cel: self.message.contains('"Near"')
      count: 1
      holds: 1m
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: "no good", operator: Exists}]}}
  - expect: {kind: Event, match: {reason: InvalidSelector}, cel: "self.message.contains('no good')", count: 1}
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: zone, operator: In}]}}
  - expect: {kind: Event, match: {reason: InvalidSelector}, cel: "self.message.contains('needs values')", count: 1}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
---
# Until then, the installation stays as it is.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: invalid-selector-does-not-block-deletion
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
  - apply:
      objects:
      - apiVersion: kataconfiguration.openshift.io/v1
        kind: KataConfig
        metadata: {name: kata}
        spec: {kataConfigPoolSelector: {matchExpressions: [{key: zone, operator: Near, values: [a]}]}}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 1, holds: 1m}
  - delete: {kind: KataConfig, name: kata}
  - expect: {kind: KataConfig, count: 0}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
  - expect: {kind: MachineConfig, name: 50-enable-sandboxed-containers-extension, count: 0}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 0}
  - expect: {kind: ContainerRuntimeConfig, count: 0}
  - expect: {kind: RuntimeClass, count: 0}
  - expect: {kind: DaemonSet, namespace: openshift-sandboxed-containers-operator, count: 0}
