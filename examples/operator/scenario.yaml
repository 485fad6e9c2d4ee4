# Build the operator first: go build -o bin/operator .
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: reports}
spec:
  packs: [fast]
  config: [crd.yaml, writer.yaml]
  programs:
  - {name: operator, command: [./bin/operator]}
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Namespace, metadata: {name: catalog}}
      - apiVersion: v1
        kind: Node
        metadata: {name: worker}
        status: {allocatable: {cpu: "8", memory: 16Gi, pods: "110"}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: sales}}
  - expect: {kind: Node, name: worker, match: {status: {conditions: [{type: Ready, status: "True"}]}}}

  # A Report gets one pod, and is done when that is.
  - apply:
      objects:
      - {apiVersion: example.com/v1, kind: Report, metadata: {name: daily}, spec: {source: sales}}
  - expect: {kind: Report, match: {status: {phase: Done}}, within: 10s}

  # So do Reports whose sources are new.
  - apply:
      objects:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: stock}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: returns}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: wages}}
  - wait: 200ms
  - apply:
      objects:
      - {apiVersion: example.com/v1, kind: Report, metadata: {name: weekly}, spec: {source: stock}}
      - {apiVersion: example.com/v1, kind: Report, metadata: {name: monthly}, spec: {source: returns}}
      - {apiVersion: example.com/v1, kind: Report, metadata: {name: yearly}, spec: {source: wages}}
  - expect: {kind: Report, match: {status: {phase: Done}}, count: 4, within: 5s}
  - expect: {kind: Pod, count: 4, within: 1s}

  # No entry of the catalog outlives its Report, even one that was deleted early.
  - apply:
      objects:
      - {apiVersion: example.com/v1, kind: Report, metadata: {name: draft-1}, spec: {source: sales}}
      - {apiVersion: example.com/v1, kind: Report, metadata: {name: draft-2}, spec: {source: sales}}
  - expect: {kind: ConfigMap, namespace: catalog, count: 6, within: 5s}
  - wait: 200ms
  - delete: {kind: Report}
  - expect: {kind: Report, count: 0, within: 5s}
  - expect: {kind: ConfigMap, namespace: catalog, count: 0, within: 1s, holds: 200ms}
