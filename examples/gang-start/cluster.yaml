# A gang of three, and a node with room for two.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: "2", memory: 8Gi, pods: "10"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trainers}
spec:
  replicas: 3
  selector: {matchLabels: {example.com/gang: trainers}}
  template:
    metadata:
      labels: {example.com/gang: trainers}
      annotations:
        example.com/gang-size: "3"
        kubelet.kstage.dev/start-time: 0s
        kubelet.kstage.dev/pull-time: 0s
    spec:
      containers:
      - {name: trainer, image: trainer, resources: {requests: {cpu: "1"}}}
