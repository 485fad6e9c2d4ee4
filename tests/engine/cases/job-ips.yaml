apiVersion: v1
kind: Node
metadata: {name: a}
spec: {podCIDR: 10.244.1.0/24}
---
apiVersion: batch/v1
kind: Job
metadata: {name: j}
spec:
  completions: 300
  parallelism: 2
  template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}
