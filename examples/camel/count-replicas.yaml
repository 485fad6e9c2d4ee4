# The controller's rule for status.replicas, as a Stage. It writes a label, so both can run at once.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: count-replicas}
spec:
  resourceRef: {apiGroup: camel.apache.org/v1, kind: Integration}
  selector:
    matchExtraResources:
    - name: replicas
      resourceRef: {kind: Pod}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.metadata.labels['camel.apache.org/integration'] == target.metadata.name
        - expression: >-
            self.status.phase == 'Pending' ||
            (self.status.phase == 'Running' && !has(self.metadata.deletionTimestamp))
  steps:
  - patch:
      root: metadata
      template: |
        labels: {example.com/replicas: "{{ len (matchExtraResources "replicas") }}"}
