# Three zones of one node each, a web tier and a database. See docs/what-if.md.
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

- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 6
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
          # Without this line the lost zone still counts, and the new pods stay Pending.
          nodeTaintsPolicy: Honor
        containers: [{name: web, image: "web:1"}]

- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 3
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}
        containers: [{name: db, image: "db:1"}]
