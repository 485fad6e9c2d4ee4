# A compact CRD for the KataConfig. The controller checks what it leaves open.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kataconfigs.kataconfiguration.openshift.io}
spec:
  group: kataconfiguration.openshift.io
  scope: Cluster
  names: {kind: KataConfig, plural: kataconfigs}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: InProgress, type: string, jsonPath: '.status.conditions[?(@.type=="InProgress")].status'}
    - {name: Completed, type: integer, jsonPath: .status.kataNodes.readyNodeCount}
    - {name: Total, type: integer, jsonPath: .status.kataNodes.nodeCount}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            nullable: true
            properties:
              checkNodeEligibility: &off {type: boolean, default: false}
              enablePeerPods: *off
              logLevel: {type: string, default: info}
              kataConfigPoolSelector:
                type: object
                nullable: true
                properties:
                  matchLabels: {type: object, additionalProperties: &text {type: string}}
                  matchExpressions:
                    type: array
                    items:
                      type: object
                      required: [key, operator]
                      properties: {key: *text, operator: *text, values: &texts {type: array, items: *text}}
          status:
            type: object
            properties:
              runtimeClasses: *texts
              waitingForMcoToStart: *off
              conditions:
                type: array
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties: {type: *text, status: *text, reason: *text, message: *text, lastTransitionTime: *text}
              kataNodes:
                type: object
                properties:
                  nodeCount: {type: integer}
                  readyNodeCount: {type: integer}
                  installed: *texts
                  installing: *texts
                  waitingToInstall: *texts
                  failedToInstall: *texts
                  uninstalling: *texts
                  waitingToUninstall: *texts
                  failedToUninstall: *texts
