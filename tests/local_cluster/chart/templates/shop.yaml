apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - {name: shop, image: shop, readinessProbe: {httpGet: {port: 80}}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec: {selector: {app: shop}, ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: migrate, image: shop}]}
