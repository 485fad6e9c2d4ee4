# kstage test examples/camel
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  config: [count-replicas.yaml]
  steps:
  - apply: {objects: [{apiVersion: v1, kind: Node, metadata: {name: n1}}]}
  - apply: {file: integrations.yaml}
  - expect: {kind: CronJob, name: report, match: {spec: {schedule: "0/10 * * * ?"}}}
  - expect:
      kind: Integration
      name: broken
      match: {status: {phase: Error}}
      cel: "self.status.conditions.exists(c, c.message.endsWith('no such artifact: mvn:org.example:missing:1'))"
  - expect: {kind: IntegrationKit, count: 2}
  - patch: {kind: Integration, name: ticker, subresource: scale, merge: {spec: {replicas: 3}}}
  - expect:
      kind: Integration
      name: ticker
      match:
        metadata: {labels: {example.com/replicas: "3"}}
        status: {replicas: 3, conditions: [{type: Ready, message: 3/3 ready replicas}]}
