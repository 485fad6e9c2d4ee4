apiVersion: v1
kind: Node
metadata:
  name: w1
  labels: {node-role.kubernetes.io/worker: "", zone: a}
  annotations: {kstage.dev/reboot-time: 1s}
---
apiVersion: v1
kind: Node
metadata:
  name: w2
  labels: {node-role.kubernetes.io/worker: "", zone: b}
  annotations: {kstage.dev/reboot-time: 1s}
---
apiVersion: v1
kind: Node
metadata:
  name: w3
  labels: {node-role.kubernetes.io/worker: ""}
  annotations: {kstage.dev/reboot-time: 1s}
