apiVersion: v1
kind: Node
metadata:
  name: m1
  labels: {node-role.kubernetes.io/master: ""}
  annotations: {kstage.dev/reboot-time: 1s}
---
apiVersion: v1
kind: Node
metadata:
  name: m2
  labels: {node-role.kubernetes.io/master: ""}
  annotations: {kstage.dev/reboot-time: 1s}
---
apiVersion: v1
kind: Node
metadata:
  name: m3
  labels: {node-role.kubernetes.io/master: ""}
  annotations: {kstage.dev/reboot-time: 1s}
