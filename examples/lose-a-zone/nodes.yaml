# Three zones of one node each. See docs/what-if.md.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: a-1, labels: {topology.kubernetes.io/zone: a, kubernetes.io/hostname: a-1}}
  status: &room {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
- apiVersion: v1
  kind: Node
  metadata: {name: b-1, labels: {topology.kubernetes.io/zone: b, kubernetes.io/hostname: b-1}}
  status: *room
- apiVersion: v1
  kind: Node
  metadata: {name: c-1, labels: {topology.kubernetes.io/zone: c, kubernetes.io/hostname: c-1}}
  status: *room
