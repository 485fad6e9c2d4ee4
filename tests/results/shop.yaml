# One node that is too small: etl runs first, web waits for it, giant never fits, and flaky fails.
apiVersion: v1
kind: Node
metadata:
  name: small
  labels: {pool: general}
  annotations: {kstage.dev/hourly-price: "3"}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "10"}
---
apiVersion: v1
kind: Secret
metadata: {name: password}
stringData: {password: hunter2}
---
apiVersion: batch/v1
kind: Job
metadata: {name: etl}
spec:
  template:
    metadata:
      labels: {team: data}
      annotations: {kubelet.kstage.dev/run-time: 1m}
    spec:
      restartPolicy: Never
      priority: 1
      containers:
      - name: main
        image: etl
        envFrom: [{secretRef: {name: password}}]
        resources: {requests: {cpu: "4"}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: flaky}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 100
  template:
    metadata:
      labels: {team: data}
      annotations: {kubelet.kstage.dev/run-time: 20s, kubelet.kstage.dev/exit-code: "3"}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: flaky}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, team: shop}
      annotations: {note: </script><img src=x onerror="document.title='markup'">}
    spec:
      containers: [{name: main, image: web, resources: {requests: {cpu: "1", memory: 2Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: giant}
spec:
  selector: {matchLabels: {app: giant}}
  template:
    metadata: {labels: {app: giant, team: shop}}
    spec:
      containers: [{name: main, image: giant, resources: {requests: {cpu: "8"}}}]
