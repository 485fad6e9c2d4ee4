apiVersion: apps.kruise.io/v1alpha1
kind: PodProbeMarker
metadata: {name: m}
spec:
  selector: {matchLabels: {app: game}}
  probes:
  - name: idle
    containerName: main
    probe: {exec: {command: [is-idle]}}
    podConditionType: game.io/idle
    markerPolicy:
    - {state: Succeeded, labels: {idle: "true"}}
    - {state: Failed, labels: {idle: "false"}, annotations: {cost: "10"}}
