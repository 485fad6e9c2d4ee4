# No pod of a gang starts until all its members are bound to nodes.
#
# A Stage with a priority and no steps holds the lane `main`, in which both bases start pods.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: wait-for-gang}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  priority: 1
  selector:
    matchCEL:
    - expression: "'example.com/gang' in self.metadata.labels"
    - expression: self.status.phase == 'Pending' && !has(self.metadata.deletionTimestamp)
    - expression: size(extra.bound) < int(self.metadata.annotations['example.com/gang-size'])
    matchExtraResources:
    - name: bound
      resourceRef: {apiGroup: v1, kind: Pod}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.spec.nodeName != '' && !has(self.metadata.deletionTimestamp)
        - expression: "'example.com/gang' in self.metadata.labels"
        - expression: self.metadata.labels['example.com/gang'] == target.metadata.labels['example.com/gang']
