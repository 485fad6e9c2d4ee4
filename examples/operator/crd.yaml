apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reports.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Report, plural: reports}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Phase, type: string, jsonPath: .status.phase}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [source]
            properties:
              source:
                description: The ConfigMap with the figures, in the Report's namespace.
                type: string
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: the source cannot be changed}
          status:
            type: object
            properties:
              phase: {type: string, enum: [Pending, Running, Done, Failed]}
              pod: {type: string}
