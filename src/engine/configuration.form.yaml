# The fields of a KwokConfiguration: see value/form.h.
parts:
  - &text {type: string}
  - &flag {type: boolean}
  - &count {type: integer, minimum: 0}

schema:
  type: object
  properties:
    apiVersion: *text
    kind: *text
    metadata: {type: object}
    tracing:
      type: object
      properties: {endpoint: *text, samplingRatePerMillion: *count}
    options:
      type: object
      properties:
        manageAllNodes: *flag
        manageSingleNode: *text
        manageNodesWithLabelSelector: *text
        manageNodesWithAnnotationSelector: *text
        disregardStatusWithLabelSelector: *text
        disregardStatusWithAnnotationSelector: *text
        cidr: *text
        nodeIP: *text
        nodeCIDR: *text
        nodeName: *text
        nodePort: *count
        serverAddress: *text
        tlsCertFile: *text
        tlsPrivateKeyFile: *text
        clientCAFile: *text
        trustClusterRules: *flag
        allowUnauthenticatedStreams: *flag
        enableDebuggingHandlers: *flag
        nodeLeaseDurationSeconds: *count
        enableCRDs: {type: array, items: *text}
        podPlayStageParallelism: *count
        nodePlayStageParallelism: *count
        featureGates: {type: object, additionalProperties: *flag}
        kataExtension: *text
        kataMonitorImage: *text
        camelOperatorID: *text
        camelOperatorNamespace: *text
        camelRuntimeVersion: *text
        camelRuntimeProvider: {type: string, enum: [quarkus, plain-quarkus]}
        # These tune parts of KWOK that have no counterpart here.
        nodeLeaseParallelism: *count
        podsOnNodeSyncParallelism: *count
        enablePodsOnNodeSyncListPager: *flag
        enablePodsOnNodeSyncStreamWatch: *flag
        enableProfilingHandler: *flag
        enableContentionProfiling: *flag
        enableCNI: *flag
