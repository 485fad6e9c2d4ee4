apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: idle-servers-go-first}
spec:
  controllers: [pod-probe-marker]
  steps:
  - apply:
      objects: [{apiVersion: v1, kind: Node, metadata: {name: node-1}}]
  - apply: {file: servers.yaml}
  - expect: {kind: Pod, selector: example.com/idle=true, count: 3}
  # Players join all three. Then a fourth server starts, and stays empty.
  - patch:
      kind: Pod
      selector: app=game
      merge: {metadata: {annotations: {probe.kstage.dev/players.idle: Failed}}}
  - patch: {kind: Deployment, name: game, merge: {spec: {replicas: 4}}}
  - expect: {kind: Pod, selector: example.com/idle=false, count: 3}
  - expect: {kind: Pod, selector: example.com/idle=true, count: 1}
  # Players join the newest, which would otherwise be the first to go, and leave the others.
  - patch:
      kind: Pod
      selector: example.com/idle=false
      merge: {metadata: {labels: {left: "yes"}, annotations: {probe.kstage.dev/players.idle: Succeeded}}}
  - patch:
      kind: Pod
      selector: "!left"
      merge: {metadata: {annotations: {probe.kstage.dev/players.idle: Failed}}}
  - expect: {kind: Pod, selector: "left,example.com/idle=true", count: 3}
  - expect: {kind: Pod, selector: example.com/idle=false, count: 1}
  - wait: 500ms
  - patch: {kind: Deployment, name: game, merge: {spec: {replicas: 1}}}
  - expect: {kind: Pod, count: 1}
  - expect: {kind: Pod, match: {metadata: {labels: {example.com/idle: "false"}}}}
