# The pod fits only once a node has gained its GPUs.
apiVersion: v1
kind: Node
metadata: {name: plain}
---
apiVersion: v1
kind: Node
metadata: {name: accelerated, labels: {example.com/gpus: "2"}}
---
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  containers:
  - {name: trainer, image: trainer, resources: {limits: {example.com/gpu: "2"}}}
