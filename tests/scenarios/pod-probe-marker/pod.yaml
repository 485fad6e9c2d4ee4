apiVersion: v1
kind: Node
metadata: {name: n1}
---
apiVersion: v1
kind: Pod
metadata: {name: p, labels: {app: game}}
spec:
  nodeName: n1
  containers:
  - {name: main, image: game, ports: [{name: web, containerPort: 8080}]}
