# The first pod is within its limits, and the second is not.
apiVersion: v1
kind: Pod
metadata:
  name: restarts
  annotations:
    leaky-runs: "0"
    kubelet.kstage.dev/back-off: 1s
    kubelet.kstage.dev/start-time: 0s
    kubelet.kstage.dev/pull-time: 0s
spec:
  nodeName: a
  containers:
  - {name: small, image: app, resources: {limits: {memory: 128Mi}}}
  - {name: roomy, image: app, resources: {limits: {memory: 512Mi}}}
  - {name: unlimited, image: app}
---
apiVersion: v1
kind: Pod
metadata:
  name: fails
  annotations:
    leaky-runs: "1"
    kubelet.kstage.dev/start-time: 0s
    kubelet.kstage.dev/pull-time: 0s
spec:
  nodeName: a
  restartPolicy: Never
  containers: [{name: small, image: app, resources: {limits: {memory: 128Mi}}}]
