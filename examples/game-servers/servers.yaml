# Game servers without players are marked idle, and are the first to go when the Deployment shrinks.
#   kstage simulate -f examples/game-servers/servers.yaml --controller pod-probe-marker --nodes 1 -o yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: game}
spec:
  replicas: 3
  selector: {matchLabels: {app: game}}
  template:
    metadata: {labels: {app: game}}
    spec:
      containers: [{name: server, image: game-server:1}]
---
apiVersion: apps.kruise.io/v1alpha1
kind: PodProbeMarker
metadata: {name: players}
spec:
  selector: {matchLabels: {app: game}}
  probes:
  - name: idle
    containerName: server
    probe:
      exec: {command: [test, "!", -s, /run/players]}
    podConditionType: example.com/idle
    markerPolicy:
    - state: Succeeded
      labels: {example.com/idle: "true"}
      annotations: {controller.kubernetes.io/pod-deletion-cost: "-10"}
    - state: Failed
      labels: {example.com/idle: "false"}
      annotations: {controller.kubernetes.io/pod-deletion-cost: "10"}
