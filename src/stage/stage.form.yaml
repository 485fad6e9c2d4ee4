# The fields of a Stage: see value/form.h.
parts:
  - &text {type: string}
  - &flag {type: boolean}
  - &count {type: integer, minimum: 0}
  - &texts {type: array, items: *text}
  - &expression
    type: object
    required: [expression]
    properties: {expression: *text}
  - &resourceRef
    description: A kind of object.
    type: object
    required: [kind]
    properties:
      apiGroup: {type: string, description: 'An apiVersion, such as apps/v1. The default is v1.'}
      kind: *text
  - &operator {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
  - &conditions
    matchLabels: {type: object, additionalProperties: *text}
    matchAnnotations: {type: object, additionalProperties: *text}
    matchExpressions:
      description: Tests in jq or CEL. `key`, `operator` and `values` are short for `jq`.
      type: array
      items:
        type: object
        properties:
          key: *text
          operator: *operator
          values: *texts
          jq:
            type: object
            required: [key, operator]
            properties: {key: *text, operator: *operator, values: *texts}
          cel: *expression
    matchCEL:
      description: CEL expressions that must all be true.
      type: array
      items: *expression
  - &source
    description: A value computed from the object. `expressionFrom` is short for `jq`.
    type: object
    properties: {cel: *expression, jq: *expression, expressionFrom: *text}
  - &variables
    type: array
    items:
      type: object
      required: [name, expression]
      properties:
        name: *text
        parameters: {<<: *texts, description: 'With these it is a function, called as vars.NAME(...).'}
        expression: *text
  - &user
    description: The user to make the request as.
    type: object
    properties: {username: *text}
  - &event
    description: Records an Event about the object.
    type: object
    properties:
      type: *text
      reason: *text
      message: {type: string, description: Sent as it stands.}
      messageTemplate: {type: string, description: 'A Go template, in place of message.'}
  - &finalizerList
    type: array
    items: {type: object, properties: {value: *text}}
  - &finalizers
    description: Changes the object's finalizers.
    type: object
    properties: {add: *finalizerList, remove: *finalizerList, empty: *flag}
  - &patch
    description: Patches the object with the YAML that a Go template renders, or with a CEL value.
    type: object
    properties:
      template: *text
      expression: {type: string, description: "CEL that gives the patch, or fields to add to the template's."}
      root: {type: string, description: A top-level field to put the rendered patch under.}
      subresource: *text
      type: {type: string, enum: [json, merge, strategic]}
      impersonation: *user

schema:
  description: When an object, and those related to it, look like this, do that.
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
      required: [resourceRef]
      properties:
        resourceRef: *resourceRef
        selector:
          description: What an object must pass. Without a selector the Stage is ignored.
          type: object
          properties:
            <<: *conditions
            matchExtraResources:
              description: Sets of related objects, each of which must have an allowed size.
              type: array
              items:
                type: object
                required: [resourceRef]
                properties:
                  name: {type: string, description: How expressions and templates call the set.}
                  resourceRef: *resourceRef
                  selector: {type: object, properties: *conditions}
                  count:
                    description: The allowed size. Without it, at least one.
                    type: object
                    properties: {min: *count, max: *count}
                  scope:
                    description: Local is the object's namespace, or the link of Node and Pod.
                    type: string
                    enum: [Local, Cluster]
        variables:
          <<: *variables
          description: Named CEL values and functions for the Stage's expressions and templates.
        definitions:
          <<: *variables
          description: More variables, in any order. The Stage takes those that it names.
        lane: {type: string, description: Only Stages of one lane compete for an object.}
        priority: {type: integer, description: "Only a lane's highest matches enter the draw."}
        weight: {<<: *count, description: The Stage's share of the draw.}
        weightFrom: *source
        delay:
          description: The wait before the steps run. The jitter is its upper bound.
          type: object
          properties:
            durationMilliseconds: *count
            durationFrom: *source
            jitterDurationMilliseconds: *count
            jitterDurationFrom: *source
        immediateNextStage: {type: boolean, description: Has no effect; it is always so.}
        steps:
          description: What to do, in order.
          type: array
          items:
            type: object
            properties:
              event: *event
              finalizers: *finalizers
              delete: *flag
              patch: *patch
              apply:
                description: Creates or patches the objects that a Go template renders.
                type: object
                properties:
                  template: *text
                  subresource: *text
                  type: {type: string, enum: [apply, merge, strategic]}
                  impersonation: *user
        next:
          description: The older form of `steps`, used when those are empty.
          type: object
          properties:
            event: *event
            finalizers: *finalizers
            delete: *flag
            patches: {type: array, items: *patch}
            statusTemplate: *text
            statusSubresource: *text
            statusPatchAs: *user
