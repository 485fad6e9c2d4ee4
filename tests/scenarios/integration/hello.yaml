# What the Scenarios in this folder start from.
apiVersion: v1
kind: Node
metadata: {name: n1}
---
apiVersion: camel.apache.org/v1
kind: Integration
metadata: {name: hello}
spec:
  flows:
  - from: {uri: "timer:yaml", parameters: {period: "1000"}, steps: [{to: "log:info"}]}
