# Compact CRDs for OpenKruise's two kinds. The controller checks what they leave open.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podprobemarkers.apps.kruise.io}
spec:
  group: apps.kruise.io
  scope: Namespaced
  names: {kind: PodProbeMarker, plural: podprobemarkers}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [selector, probes]
            properties:
              selector:
                type: object
                properties:
                  matchLabels: &map {type: object, additionalProperties: &text {type: string}}
                  matchExpressions:
                    type: array
                    items:
                      type: object
                      properties: {key: *text, operator: *text, values: &texts {type: array, items: *text}}
              probes:
                type: array
                items:
                  type: object
                  required: [name, containerName, probe]
                  properties:
                    name: *text
                    containerName: *text
                    podConditionType: *text
                    markerPolicy:
                      type: array
                      items:
                        type: object
                        required: [state]
                        properties: {state: *text, labels: *map, annotations: *map}
                    probe:
                      type: object
                      properties:
                        exec: {type: object, properties: {command: *texts}}
                        tcpSocket:
                          type: object
                          properties: {host: *text, port: &port {x-kubernetes-int-or-string: true}}
                        httpGet:
                          type: object
                          properties:
                            host: *text
                            port: *port
                            path: *text
                            scheme: *text
                            httpHeaders:
                              type: array
                              items: {type: object, properties: {name: *text, value: *text}}
                        grpc: {type: object, x-kubernetes-preserve-unknown-fields: true}
                        initialDelaySeconds: &number {type: integer}
                        periodSeconds: *number
                        timeoutSeconds: *number
                        successThreshold: *number
                        failureThreshold: *number
                        terminationGracePeriodSeconds: *number
          status:
            type: object
            properties: {observedGeneration: *number, matchedPods: *number}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodepodprobes.apps.kruise.io}
spec:
  group: apps.kruise.io
  scope: Cluster
  names: {kind: NodePodProbe, plural: nodepodprobes}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: *open
