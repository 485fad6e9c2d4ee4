# Configs are merged, and a node is cordoned, drained and rebooted.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: rolling-update
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  cluster: embedded
  steps:
  - apply: {file: ../kata-config/masters.yaml}
  - apply: {file: ../kata-config/workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - apply:
      objects:
      - {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: w1, containers: [{name: app, image: app}]}}
  - apply:
      objects:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata: {name: 10-quiet, labels: {machineconfiguration.openshift.io/role: worker}}
        spec: {kernelArguments: [quiet], extensions: [usbguard]}
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata: {name: 20-guard, labels: {machineconfiguration.openshift.io/role: worker}}
        spec: {extensions: [usbguard, kerberos]}
  - expect:
      kind: Node
      name: w1
      seen:
      - spec: {unschedulable: true}
      - status: {conditions: [{type: Ready, status: "False"}]}
      - {spec: {unschedulable: null}, status: {conditions: [{type: Ready, status: "True"}]}}
  - expect:
      kind: MachineConfigPool
      name: worker
      match:
        status:
          configuration: {source: [{name: 10-quiet}, {name: 20-guard}]}
          readyMachineCount: 3
          conditions: [{type: Updated, status: "True"}, {type: Updating, status: "False"}]
  - expect: {kind: Pod, name: web, count: 0}
  - expect:
      kind: MachineConfig
      count: 1
      match: {metadata: {ownerReferences: [{name: worker}]}, spec: {kernelArguments: [quiet]}}
      cel: self.spec.extensions == ['usbguard', 'kerberos']
---
# A paused pool is neither updated nor updating; 70% of three nodes is two.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: budget-and-pause
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  cluster: embedded
  steps:
  - apply: {file: ../kata-config/masters.yaml}
  - apply: {file: ../kata-config/workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - stop: mco-node-shut-down
  - patch: {kind: MachineConfigPool, name: worker, merge: {spec: {paused: true, maxUnavailable: 70%}}}
  - apply:
      objects:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata: {name: 10-quiet, labels: {machineconfiguration.openshift.io/role: worker}}
        spec: {kernelArguments: [quiet], extensions: [usbguard]}
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata: {name: 20-guard, labels: {machineconfiguration.openshift.io/role: worker}}
        spec: {extensions: [usbguard, kerberos]}
  - expect:
      kind: MachineConfigPool
      name: worker
      match:
        status:
          updatedMachineCount: 0
          conditions: [{type: Updated, status: "False"}, {type: Updating, status: "False"}]
  - expect: {kind: Node, match: {metadata: {annotations: {machineconfiguration.openshift.io/state: Working}}}, count: 0, holds: 1m}
  - patch: {kind: MachineConfigPool, name: worker, merge: {spec: {paused: false}}}
  - expect: {kind: Node, match: {metadata: {annotations: {machineconfiguration.openshift.io/state: Working}}}, count: 2, holds: 1m}
  - patch:
      kind: Node
      name: w1
      merge:
        metadata:
          annotations:
            machineconfiguration.openshift.io/state: Degraded
  - expect:
      kind: MachineConfigPool
      name: worker
      match:
        status:
          unavailableMachineCount: 2
          degradedMachineCount: 1
          conditions: [{type: Degraded, status: "True"}, {type: NodeDegraded, status: "True"}]
  - expect: {kind: Node, match: {metadata: {annotations: {machineconfiguration.openshift.io/state: Working}}}, count: 1, holds: 1m}
---
# master beats a custom pool, which beats worker; two custom pools leave a node to neither.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: membership
  annotations: {kstage.dev/also-with-corpus: kata/crd}
spec:
  packs: [fast, machine-config]
  cluster: embedded
  steps:
  - apply: {file: ../kata-config/masters.yaml}
  - apply: {file: ../kata-config/workers.yaml}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {readyMachineCount: 3}}}
  - patch: {kind: Node, name: m1, merge: {metadata: {labels: {zone: a}}}}
  - apply:
      objects:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfigPool
        metadata: {name: zoned}
        spec: {nodeSelector: {matchExpressions: [{key: zone, operator: Exists}]}}
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfigPool
        metadata: {name: rival}
        spec: {nodeSelector: {matchLabels: {zone: b}}}
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfigPool
        metadata: {name: empty}
        spec: {nodeSelector: {}}
  - expect: {kind: MachineConfigPool, name: zoned, match: {status: {machineCount: 1, readyMachineCount: 1}}}
  - expect: {kind: MachineConfigPool, name: rival, match: {status: {machineCount: 0, readyMachineCount: 0}}}
  - expect: {kind: MachineConfigPool, name: empty, match: {status: {machineCount: 0, readyMachineCount: 0}}}
  - expect: {kind: MachineConfigPool, name: worker, match: {status: {machineCount: 1, readyMachineCount: 1}}}
  - expect: {kind: MachineConfigPool, name: master, match: {status: {machineCount: 3, readyMachineCount: 3}}}
