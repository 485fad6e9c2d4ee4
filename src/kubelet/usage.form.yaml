# The fields of a ClusterResourceUsage: see value/form.h. A ResourceUsage lacks the selector.
parts:
  - &text {type: string}
  - &texts {type: array, items: *text}

schema:
  description: What the containers of simulated pods use.
  type: object
  required: [spec]
  properties:
    apiVersion: *text
    kind: *text
    metadata: {type: object}
    status:
      type: object
      x-kubernetes-preserve-unknown-fields: true
    spec:
      type: object
      properties:
        selector:
          description: The pods that it is for. An empty list stands for all.
          type: object
          properties: {matchNamespaces: *texts, matchNames: *texts}
        usages:
          description: The first item that names a container applies, else the first that names none.
          type: array
          items:
            type: object
            properties:
              containers: *texts
              usage:
                description: By resource, a quantity or else CEL over `node`, `pod` and `container`.
                type: object
                additionalProperties:
                  type: object
                  properties:
                    value: {x-kubernetes-int-or-string: true}
                    expression: *text
