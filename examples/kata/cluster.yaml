# A master and three workers. Kata is for the two that are not in the zone "edge".
apiVersion: v1
kind: Node
metadata:
  name: master
  labels: {node-role.kubernetes.io/master: ""}
  annotations: {kstage.dev/reboot-time: 45s}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {node-role.kubernetes.io/worker: "", zone: core}
  annotations: {kstage.dev/reboot-time: 45s}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {node-role.kubernetes.io/worker: "", zone: edge}
  annotations: {kstage.dev/reboot-time: 45s}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-3
  labels: {node-role.kubernetes.io/worker: ""}
  annotations: {kstage.dev/reboot-time: 45s}
---
apiVersion: kataconfiguration.openshift.io/v1
kind: KataConfig
metadata: {name: example}
spec:
  kataConfigPoolSelector:
    matchExpressions:
    - {key: zone, operator: NotIn, values: [edge]}
