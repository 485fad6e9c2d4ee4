# The fields of a Metric: see value/form.h.
parts:
  - &text {type: string}
  - &cel
    description: CEL over `node`, and as the dimension allows over `pod` and `container`.
    type: string

schema:
  description: A route of the kubelet endpoint for Prometheus to scrape.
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
      required: [path]
      properties:
        path:
          description: Starts with /metrics. Without a {nodeName}, the node is this object's namesake.
          type: string
        metrics:
          type: array
          items:
            type: object
            required: [name, kind]
            properties:
              name: *text
              help: *text
              kind: {type: string, enum: [gauge, counter, histogram]}
              dimension: {type: string, enum: [node, pod, container]}
              value: *cel
              labels:
                type: array
                items:
                  type: object
                  required: [name, value]
                  properties: {name: *text, value: *cel}
              buckets:
                description: Each counts what lies between the one before it and its own `le`.
                type: array
                items:
                  type: object
                  required: [le, value]
                  properties:
                    le: {type: number}
                    value: *cel
                    hidden: {type: boolean}
