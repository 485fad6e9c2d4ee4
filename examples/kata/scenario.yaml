# kstage simulate -f examples/kata/cluster.yaml --controller kata-config --pack machine-config
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: install-and-remove}
spec:
  packs: [machine-config]
  controllers: [kata-config]
  cluster: embedded
  steps:
  - apply: {file: cluster.yaml}
  - expect:
      kind: KataConfig
      name: example
      within: 5m
      seen:
      - status: {kataNodes: {installing: [worker-1], waitingToInstall: [worker-3]}}
      - status: {kataNodes: {installed: [worker-1], installing: [worker-3]}}
      - status: {kataNodes: {installed: [worker-1, worker-3]}, runtimeClasses: [kata]}
  - expect:
      kind: RuntimeClass
      name: kata
      match: {scheduling: {nodeSelector: {node-role.kubernetes.io/kata-oc: ""}}}
  - delete: {kind: KataConfig, name: example}
  - expect: {kind: KataConfig, count: 0, within: 5m}
  - expect: {kind: Node, selector: node-role.kubernetes.io/kata-oc, count: 0}
