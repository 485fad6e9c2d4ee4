apiVersion: v1
kind: Node
metadata: {name: node-0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: web, image: "shop:1", envFrom: [configMapRef: {name: shop}]}]
