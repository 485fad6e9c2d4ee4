# A report's pod has done its work after half a second.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: report-written
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchLabels: {app: report-writer}
    matchCEL:
    - expression: self.status.phase == 'Running' && !has(self.metadata.deletionTimestamp)
  delay: {durationMilliseconds: 500}
  steps:
  - patch: {subresource: status, root: status, template: 'phase: Succeeded'}
