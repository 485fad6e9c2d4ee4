apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: paint}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  lane: paint
  selector:
    matchExpressions: [{key: .status.phase, operator: In, values: [Running]}]
    matchCEL: [expression: "self.metadata.labels[?'colour'].orValue('') != vars.colour"]
    matchExtraResources:
    - name: settings
      resourceRef: {apiGroup: v1, kind: ConfigMap}
      selector: {matchCEL: [expression: self.metadata.name == target.metadata.labels.app]}
  variables: [{name: colour, expression: "extra.settings[0].data.colour"}]
  delay: {durationMilliseconds: 1000}
  steps:
  - patch: {root: metadata, template: 'labels: {colour: {{ var "colour" | Quote }}}'}
