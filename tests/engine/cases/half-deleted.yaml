apiVersion: v1
kind: Node
metadata: {name: a}
---
apiVersion: v1
kind: Pod
metadata: {name: p, deletionTimestamp: "2025-01-01T00:00:00Z", deletionGracePeriodSeconds: 0}
spec: {nodeName: a, containers: [{name: c, image: c}]}
status: {phase: Failed}
