# The nodes of the Scenarios in this folder.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {zone: east, kubernetes.io/hostname: a}}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "20"}
  capacity: {cpu: "4", memory: 8Gi, pods: "20"}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {zone: west, kubernetes.io/hostname: b}}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "20"}
  capacity: {cpu: "4", memory: 8Gi, pods: "20"}
