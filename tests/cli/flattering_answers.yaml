# Each of these once got a better answer than a real control plane gives, and no warning.
{apiVersion: v1, kind: Node, metadata: {name: n-a, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: n-a, topology.kubernetes.io/zone: a}}, status: {capacity: {cpu: '4', memory: 16Gi, pods: '110'}, allocatable: {cpu: '4', memory: 16Gi, pods: '110'}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n-b, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: n-b, topology.kubernetes.io/zone: b}}, status: {capacity: {cpu: '4', memory: 16Gi, pods: '110'}, allocatable: {cpu: '4', memory: 16Gi, pods: '110'}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n-c, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: n-c, topology.kubernetes.io/zone: c}}, status: {capacity: {cpu: '4', memory: 16Gi, pods: '110'}, allocatable: {cpu: '4', memory: 16Gi, pods: '110'}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: anti}
spec:
  replicas: 4
  selector: {matchLabels: {app: anti}}
  template:
    metadata: {labels: {app: anti}}
    spec:
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: anti}}}]}}
      containers: [{name: c, image: x}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hpa}
spec:
  selector: {matchLabels: {app: hpa}}
  template:
    metadata: {labels: {app: hpa}}
    spec:
      containers: [{name: c, image: x, resources: {requests: {cpu: 100m}}, readinessProbe: {initialDelaySeconds: 120, httpGet: {port: 80}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: hpa}
spec: {minReplicas: 6, maxReplicas: 20, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hpa}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: cron}
spec:
  schedule: "* * * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: x}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: needs-missing-pvc}
spec:
  containers: [{name: c, image: x}]
  volumes: [{name: d, persistentVolumeClaim: {claimName: nope}}]

