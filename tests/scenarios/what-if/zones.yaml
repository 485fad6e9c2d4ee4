# The nodes of the Scenarios in this folder: two in the zone east, and one in west.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: e1, labels: {topology.kubernetes.io/zone: east, kubernetes.io/hostname: e1}}
  status: &room
    allocatable: {cpu: "4", memory: 8Gi, pods: "20"}
    capacity: {cpu: "4", memory: 8Gi, pods: "20"}
- apiVersion: v1
  kind: Node
  metadata: {name: e2, labels: {topology.kubernetes.io/zone: east, kubernetes.io/hostname: e2}}
  status: *room
- apiVersion: v1
  kind: Node
  metadata: {name: w1, labels: {topology.kubernetes.io/zone: west, kubernetes.io/hostname: w1}}
  status: *room
