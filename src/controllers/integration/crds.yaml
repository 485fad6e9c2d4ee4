# Compact CRDs for Camel K's three kinds. The controller checks what they leave open.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: integrations.camel.apache.org}
spec:
  group: camel.apache.org
  scope: Namespaced
  names: {kind: Integration, plural: integrations, shortNames: [it], categories: [kamel, camel]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - {name: Phase, type: string, jsonPath: .status.phase}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Runtime Provider, type: string, jsonPath: .status.runtimeProvider}
    - {name: Runtime Version, type: string, jsonPath: .status.runtimeVersion}
    - {name: Catalog Version, type: string, jsonPath: .status.catalog.version}
    - {name: Kit, type: string, jsonPath: .status.integrationKit.name}
    - {name: Replicas, type: integer, jsonPath: .status.replicas}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              replicas: {type: integer, format: int32, minimum: 0, default: 1}
              profile: &text {type: string}
              serviceAccountName: *text
              kit: *text
              dependencies: &texts {type: array, items: *text}
              repositories: *texts
              traits: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
              template: *open
              git: *open
              integrationKit: *open
              flows: {type: array, items: *open}
              configuration:
                type: array
                items: {type: object, required: [type, value], properties: {type: *text, value: *text}}
              sources: &files
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    name: *text
                    content: *text
                    rawContent: {type: string, format: byte}
                    contentRef: *text
                    contentKey: *text
                    language: *text
                    compression: {type: boolean}
              resources: *files
          status: *open
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: integrationkits.camel.apache.org}
spec:
  group: camel.apache.org
  scope: Namespaced
  names: {kind: IntegrationKit, plural: integrationkits, shortNames: [ik], categories: [kamel, camel]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Alias, type: string, jsonPath: .metadata.labels.camel\.apache\.org/kit\.alias}
    - {name: Phase, type: string, jsonPath: .status.phase}
    - {name: Type, type: string, jsonPath: .metadata.labels.camel\.apache\.org/kit\.type}
    - {name: Layout, type: string, jsonPath: .metadata.labels.camel\.apache\.org/kit\.layout}
    - {name: Image, type: string, jsonPath: .status.image}
    - {name: Root, type: string, jsonPath: .status.rootImage}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: *open
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: integrationplatforms.camel.apache.org}
spec:
  group: camel.apache.org
  scope: Namespaced
  names:
    kind: IntegrationPlatform
    plural: integrationplatforms
    shortNames: [itp]
    categories: [kamel, camel]
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Phase, type: string, jsonPath: .status.phase}
    - {name: Build strategy, type: string, jsonPath: .status.build.buildConfiguration.strategy}
    - {name: Publish strategy, type: string, jsonPath: .status.build.publishStrategy}
    - {name: Registry address, type: string, jsonPath: .status.build.registry.address}
    - {name: Default runtime, type: string, jsonPath: .status.build.runtimeVersion}
    - {name: Camel version, type: string, jsonPath: .status.build.runtimeCoreVersion}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: *open
