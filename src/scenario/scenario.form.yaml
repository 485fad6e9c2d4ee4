# The fields of a Scenario: see value/form.h.
parts:
  - &text {type: string}
  - &texts {type: array, items: *text}
  - &count {type: integer, minimum: 0}
  - &duration {type: string, description: 'A duration, such as 1m30s.'}
  - &part {type: string, description: 'The name of a program, a controller, a pack or a Stage.'}
  - &command
    command: {<<: *texts, description: 'A program and its arguments. It runs in the folder of this file, without a shell.'}
    env: {type: object, additionalProperties: *text}
  - &object
    kind: *text
    apiVersion: {type: string, description: Needed only where the kind alone is ambiguous.}
    namespace: {type: string, description: The default is "default".}
    name: *text
  - &objects
    <<: *object
    selector: {type: string, description: 'A label selector, as for kubectl -l.'}
schema:
  description: A test of Stages or of programs, which "kstage test" runs.
  type: object
  required: [apiVersion, kind, metadata, spec]
  properties:
    apiVersion: {type: string, enum: [kstage.dev/v1alpha1]}
    kind: {type: string, enum: [Scenario]}
    metadata:
      type: object
      required: [name]
      properties:
        name: *text
        labels: {type: object, additionalProperties: *text}
        annotations: {type: object, additionalProperties: *text}
    spec:
      type: object
      required: [steps]
      properties:
        packs: {<<: *texts, description: Built-in Stages to load.}
        config: {<<: *texts, description: 'Stages, rules and CRDs to load, relative to this file.'}
        controllers: {<<: *texts, description: Built-in controllers to start.}
        programs:
          description: Your own controllers. They run beside the steps, with KUBECONFIG set.
          type: array
          items:
            type: object
            required: [name, command]
            properties:
              <<: *command
              name: *text
              restart: {type: boolean, description: 'Start it again if it exits, rather than fail.'}
        cluster:
          description: The only kind of cluster to run on. Without it, both.
          type: string
          enum: [embedded, real]
        faults: {type: boolean, description: False leaves it out of runs under faults.}
        steps:
          description: What to do, in order. Each step has one of these fields.
          type: array
          items:
            type: object
            properties:
              apply:
                description: Creates objects, or merges them into their namesakes.
                type: object
                properties:
                  file: {type: string, description: 'A file or a folder, relative to this file.'}
                  objects: {type: array, items: {type: object}}
              patch:
                description: Changes objects by one of merge, strategic and json.
                type: object
                required: [kind]
                properties:
                  <<: *objects
                  merge: {type: object}
                  strategic: {type: object}
                  json: {type: array, items: {type: object}}
                  subresource: *text
              delete:
                description: Deletes objects, and does not wait for them to go.
                type: object
                required: [kind]
                properties: *objects
              drain:
                description: Cordons nodes, and evicts their pods as far as disruption budgets allow.
                type: object
                properties:
                  name: *text
                  selector: {type: string, description: 'A label selector, as for kubectl -l.'}
                  within: {<<: *duration, description: How long it may take. The default is 10m.}
                  wait: {type: boolean, description: False lets it go on beside the later steps.}
              run:
                description: Runs a command with KUBECONFIG set, and fails unless that exits with 0.
                type: object
                required: [command]
                properties:
                  <<: *command
                  within: {<<: *duration, description: How long it may take. The default is 10m.}
              wait: *duration
              expect:
                description: Waits for something to be true, and fails if it is not.
                type: object
                required: [kind]
                properties:
                  <<: *objects
                  match: {type: object, description: Fields that an object must have.}
                  cel: {type: string, description: A condition on self and saved.NAME.}
                  seen:
                    description: States passed through since the last step that changed anything.
                    type: array
                    items: {type: object}
                  count: {<<: *count, description: 'How many must pass. Without it all, and at least one.'}
                  writes: {<<: *count, description: How many writes kstage makes to the kind during holds.}
                  within: {<<: *duration, description: How long to wait. The default is 30s.}
                  holds: {<<: *duration, description: How long it must then stay true.}
              remember:
                description: Keeps an object as saved.NAME for later CEL.
                type: object
                required: [as, kind, name]
                properties: {<<: *object, as: *text}
              stop: *part
              start: *part
