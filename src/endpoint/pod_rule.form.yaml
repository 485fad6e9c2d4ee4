# The fields of Logs, Attach, Exec and PortForward, and of their Cluster forms: see value/form.h.
# Each kind has one of the four lists, and only a Cluster form has the selector.
parts:
  - &text {type: string}
  - &texts {type: array, items: *text}
  - &id {type: integer, minimum: 0}
  - &port {type: integer, minimum: 1}
  - &containers
    description: The first item that names a container applies, else the first that names none.
    type: array
    items: *text
  - &file
    description: A file on kstage's host, in the log format of CRI or of Docker.
    type: string

schema:
  description: What stands behind one kind of stream of simulated pods.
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
        logs:
          type: array
          items:
            type: object
            properties:
              containers: *containers
              logsFile: *file
              previousLogsFile: *file
              follow: {description: Unused. The request decides., type: boolean}
        attaches:
          type: array
          items:
            type: object
            properties: {containers: *containers, logsFile: *file}
        execs:
          type: array
          items:
            type: object
            properties:
              containers: *containers
              local:
                description: The caller's command runs on kstage's host, in this way.
                type: object
                properties:
                  workDir: *text
                  envs:
                    type: array
                    items:
                      type: object
                      required: [name]
                      properties: {name: *text, value: *text}
                  securityContext:
                    type: object
                    properties: {runAsUser: *id, runAsGroup: *id}
        forwards:
          type: array
          items:
            type: object
            properties:
              ports:
                description: The first item that names a port applies, else the first that names none.
                type: array
                items: *port
              command:
                description: Runs on kstage's host for each connection. It goes before a target.
                type: array
                items: *text
              target:
                description: Where kstage connects to.
                type: object
                required: [address, port]
                properties: {address: *text, port: *port}
