# A Light goes from red to amber to green, and is then logged in a ConfigMap.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lights.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Light, plural: lights}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: amber}
spec:
  resourceRef: {apiGroup: example.com/v1, kind: Light}
  selector:
    matchExpressions: [{key: .status.colour, operator: In, values: [red]}]
  steps:
  - patch: {subresource: status, root: status, type: merge, template: "colour: amber"}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: green}
spec:
  resourceRef: {apiGroup: example.com/v1, kind: Light}
  selector:
    matchExpressions: [{key: .status.colour, operator: In, values: [amber]}]
  steps:
  - patch: {subresource: status, root: status, type: merge, template: "colour: green"}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: log}
spec:
  resourceRef: {apiGroup: example.com/v1, kind: Light}
  selector:
    matchExpressions: [{key: .status.colour, operator: In, values: [green]}]
  steps:
  - apply:
      template: |
        {apiVersion: v1, kind: ConfigMap, data: {was: green},
         metadata: {name: {{ .metadata.name }}, namespace: {{ .metadata.namespace }}}}
