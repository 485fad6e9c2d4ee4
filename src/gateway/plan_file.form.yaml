# The fields of a FaultPlan: see value/form.h.
parts:
  - &text {type: string}
schema:
  type: object
  required: [apiVersion, kind, metadata, spec]
  properties:
    apiVersion: {type: string, enum: [kstage.dev/v1alpha1]}
    kind: {type: string, enum: [FaultPlan]}
    metadata:
      type: object
      required: [name]
      properties: {name: *text}
    spec:
      type: object
      required: [faults]
      properties:
        seed: {type: integer, minimum: 0}
        faults:
          type: array
          items:
            type: object
            required: [program, fault, verb, resource]
            properties:
              program: *text
              fault: {type: string, enum: [error, conflict, lost-reply, lag, watch, crash]}
              how: {x-kubernetes-int-or-string: true}
              wait: *text
              verb:
                type: string
                enum: [get, list, watch, event, create, update, patch, delete, deletecollection]
              resource: *text
              name: *text
              attempt: {type: integer, minimum: 1}
