apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: a}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions: [{cel: {expression: "has(self.spec.schedulingGroup)"}}]
  steps: [{patch: {subresource: status, root: status, template: "phase: Running"}}]
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: b}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions: [{cel: {expression: "size(self.status.declaredFeatures) == 0"}}]
  steps: [{patch: {subresource: status, root: status, template: "declaredFeatures: [X]"}}]
