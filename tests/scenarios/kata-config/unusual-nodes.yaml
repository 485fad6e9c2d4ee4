# With no eligible node, the user is told why nothing happens.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-wait-for-an-eligible-node-is-explained}
spec:
  cluster: embedded
  controllers: [kata-config]
  packs: [machine-config]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: m1, labels: {node-role.kubernetes.io/master: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: w1, labels: {node-role.kubernetes.io/worker: ""}}}
      - {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: k}, spec: {checkNodeEligibility: true}}
  - wait: 5m
  - expect: {kind: Event, cel: "self.involvedObject.kind == 'KataConfig'", count: 1}
  # A controller that starts again says so in the same Event.
  - stop: kata-config
  - start: kata-config
  - expect: {kind: Event, cel: "self.involvedObject.kind == 'KataConfig'", count: 1, holds: 1m}
---
# With peer pods there is no wait for an eligible node.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: peer-pods-need-no-eligible-node}
spec:
  controllers: [kata-config]
  packs: [machine-config]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: m1, labels: {node-role.kubernetes.io/master: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: w1, labels: {node-role.kubernetes.io/worker: ""}}}
      - {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: k}, spec: {checkNodeEligibility: true, enablePeerPods: true}}
  - expect: {kind: Event, match: {reason: PeerPodsUnsupported}, count: 1}
---
# The Machine Config Operator never manages a Windows worker.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-windows-worker-holds-up-nothing}
spec:
  cluster: embedded
  controllers: [kata-config]
  packs: [machine-config]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: m1, labels: {node-role.kubernetes.io/master: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: w1, labels: {node-role.kubernetes.io/worker: ""}}}
  - wait: 1m
  - stop: machine-config    # The MCO is played by hand, so that the controller is tested alone.
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: win, labels: {node-role.kubernetes.io/worker: "", kubernetes.io/os: windows}}}
      - {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: k}}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 1}
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      merge: {spec: {configuration: {name: rendered-kata-oc-1, source: [{name: 50-enable-sandboxed-containers-extension}]}}}
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      subresource: status
      merge: {status: {machineCount: 1, conditions: [{type: Updating, status: "True"}]}}
  - wait: 1m
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/currentConfig: rendered-kata-oc-1
            machineconfiguration.openshift.io/desiredConfig: rendered-kata-oc-1
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      subresource: status
      merge: {status: {readyMachineCount: 1, updatedMachineCount: 1, conditions: [{type: Updating, status: "False"}, {type: Updated, status: "True"}]}}
  - expect: {kind: KataConfig, name: k, match: {status: {kataNodes: {installed: [w1]}}}}
  - expect: {kind: RuntimeClass, name: kata, count: 1, within: 1h}
---
# Whatever its labels, a node that the pool does not count is not waited for.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: an-unmanaged-worker-holds-up-nothing}
spec:
  cluster: embedded
  controllers: [kata-config]
  packs: [machine-config]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: m1, labels: {node-role.kubernetes.io/master: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: w1, labels: {node-role.kubernetes.io/worker: ""}}}
  - wait: 1m
  - stop: machine-config    # The MCO is played by hand, so that the controller is tested alone.
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: stranger, labels: {node-role.kubernetes.io/worker: ""}}}
      - {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: k}}
  - expect: {kind: MachineConfigPool, name: kata-oc, count: 1}
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      merge: {spec: {configuration: {name: rendered-kata-oc-1, source: [{name: 50-enable-sandboxed-containers-extension}]}}}
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      subresource: status
      merge: {status: {machineCount: 1, conditions: [{type: Updating, status: "True"}]}}
  - wait: 1m
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/currentConfig: rendered-kata-oc-1
            machineconfiguration.openshift.io/desiredConfig: rendered-kata-oc-1
  - patch:
      kind: MachineConfigPool
      name: kata-oc
      subresource: status
      merge: {status: {readyMachineCount: 1, updatedMachineCount: 1, conditions: [{type: Updating, status: "False"}, {type: Updated, status: "True"}]}}
  - expect: {kind: KataConfig, name: k, match: {status: {kataNodes: {installed: [w1]}}}}
  - expect: {kind: RuntimeClass, name: kata, count: 1, within: 1h}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: the-pack-ignores-a-windows-worker}
spec:
  cluster: embedded
  controllers: [kata-config]
  packs: [machine-config]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: m1, labels: {node-role.kubernetes.io/master: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: w1, labels: {node-role.kubernetes.io/worker: ""}}}
      - {apiVersion: v1, kind: Node, metadata: {name: win, labels: {node-role.kubernetes.io/worker: "", kubernetes.io/os: windows}}}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {machineCount: 1, readyMachineCount: 1}}}
  - apply: {objects: [{apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: k}}]}
  - expect: {kind: RuntimeClass, name: kata, within: 5m}
  - expect: {kind: KataConfig, name: k, match: {status: {kataNodes: {nodeCount: 1, installed: [w1]}}}}
  - expect:
      kind: Node
      name: win
      match:
        metadata:
          labels: {node-role.kubernetes.io/kata-oc: null}
          annotations: {machineconfiguration.openshift.io/state: null}
