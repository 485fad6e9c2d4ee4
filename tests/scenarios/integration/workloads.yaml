apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 13-a-cron-job
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - patch:
      kind: Integration
      name: hello
      json: [{op: replace, path: /spec/flows/0/from/parameters/period, value: "300000"}]
  - expect: {kind: Integration, name: hello, seen: [{status: {conditions: [{type: Ready, reason: CronJobCreated}]}}]}
  - expect: {kind: CronJob, name: hello, match: {spec: {schedule: "0/5 * * * ?", concurrencyPolicy: Forbid}}}
  - expect: {kind: Deployment, count: 0}
  - expect: {kind: ConfigMap, name: hello-source-000, cel: "self.data.content.contains('overridden-cron')"}
  # From here on the steps play the CronJob's controller.
  - patch: {kind: CronJob, name: hello, merge: {spec: {suspend: true}}}
  - patch: {kind: CronJob, name: hello, subresource: status, merge: {status: {lastScheduleTime: "2025-01-01T00:00:00Z"}}}
  - apply:
      objects:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: run-1, labels: &own {camel.apache.org/integration: hello}}
        spec:
          activeDeadlineSeconds: 1
          template: {spec: {schedulerName: none, restartPolicy: Never, containers: &main [{name: c, image: i}]}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          conditions: [{type: Ready, status: "False", reason: LastJobFailed}]
  - apply:
      objects:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: run-2, labels: *own}
        spec: {template: {spec: {restartPolicy: Never, containers: *main}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Running
          conditions: [{type: Ready, status: "True", reason: LastJobSucceeded}]
  - patch:
      kind: Integration
      name: hello
      json: [{op: replace, path: /spec/flows/0/from/parameters/period, value: "420000"}]
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          conditions: [{type: Ready, status: "True", reason: DeploymentReady}]
  - expect: {kind: CronJob, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 14-a-knative-service
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  config: [knative-crd.yaml]
  steps:
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "rest:get:/demo", steps: [{to: "log:info"}]}}]
          traits: {knative-service: {minScale: 1}}
  - expect:
      <<: &service {apiVersion: serving.knative.dev/v1, kind: Service, name: hello}
      match:
        metadata: {labels: {bindings.knative.dev/include: "true"}}
        spec:
          template:
            metadata: {annotations: {autoscaling.knative.dev/minScale: "1", autoscaling.knative.dev/maxScale: null}}
            spec: {containers: [{ports: [{name: h2c}]}]}
      cel: "!self.spec.template.spec.containers[0].env.exists(e, has(e.valueFrom))"
  - patch: {<<: *service, subresource: status, merge: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          profile: Knative
          replicas: 0
          conditions: [{type: Ready, status: "True", reason: KnativeServiceReady}]
  - patch: {kind: Integration, name: hello, subresource: scale, merge: {spec: {replicas: 3}}}
  - expect:
      <<: *service
      match:
        spec:
          template:
            metadata: {annotations: {autoscaling.knative.dev/minScale: "3", autoscaling.knative.dev/maxScale: "3"}}
  - expect: {apiVersion: v1, kind: Service, count: 0}
  - expect: {kind: Deployment, count: 0}
  - patch:
      <<: *service
      subresource: status
      merge: {status: {conditions: [{type: Ready, status: "False", reason: RevisionFailed, message: no image}]}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          conditions: [{type: Ready, status: "False", reason: Error, message: no image}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-scheduled-cron-job
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {cron: {schedule: "@hourly"}}
  - expect: {kind: CronJob, name: hello, match: {spec: {schedule: "@hourly"}}}
  - apply: {objects: [{apiVersion: v1, kind: Node, metadata: {name: n1}}]}
  - stop: pod-complete
  - expect: {kind: Job, count: 1, within: 61m}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          conditions: [{type: Ready, status: "True", reason: CronJobActive}]
  - delete: {kind: Job}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running, conditions: [{type: Ready, status: Unknown}]}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-service-mounts-and-a-template
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: code}
        data: {content: 'from("platform-http:/hi").to("kafka:topic");'}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata:
          name: hello
          annotations: {trait.camel.apache.org/container.service-port: "81"}
        spec:
          sources: [{name: Hi.java, contentRef: code}]
          configuration: [{type: env, value: A=1}, {type: secret, value: keys}]
          template: {spec: {containers: [{name: integration, env: [{name: B, value: "2"}]}]}}
          traits:
            container: {servicePort: 82, limitMemory: 200M}
            mount: {resources: ["configmap:code"]}
            prometheus: {enabled: true}
  - expect: {kind: Service, name: hello, match: {spec: {ports: [{port: 81, targetPort: http}]}}}
  - expect:
      kind: Deployment
      name: hello
      match:
        spec:
          template:
            spec:
              containers:
              - args: [-Xmx50M, io.quarkus.bootstrap.runner.QuarkusEntryPoint]
                env: [{name: A, value: "1"}, {name: B, value: "2"}, {name: POD_NAME}]
                readinessProbe: {httpGet: {path: /observe/health/ready, port: 9876}}
                volumeMounts:
                - {mountPath: /etc/camel/sources/Hi.java, subPath: content}
                - {mountPath: /etc/camel/conf.d/_secrets/keys}
                - {mountPath: /etc/camel/resources.d/_configmaps/code}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          dependencies: ["camel:kafka", "camel:platform-http"]
          conditions: [{type: TraitInfo, message: "applied: container, mount; not applied: prometheus"}]
  - patch: {kind: ConfigMap, name: code, merge: {data: {content: 'from("direct:in").to("log:out");'}}}
  - expect: {kind: Service, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: children-are-restored-and-strangers-kept
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: hello-source-000}, data: {content: mine}}]
  - wait: 1m
  - apply: {file: hello.yaml}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          conditions: [{type: Ready, status: "False", reason: Error, message: "ConfigMap default/hello-source-000 exists, and is not this Integration's"}]
  - expect: {kind: ConfigMap, name: hello-source-000, match: {data: {content: mine}}}
  - delete: {kind: ConfigMap, name: hello-source-000}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          conditions: [{type: Ready, status: "True", reason: DeploymentReady}]
  - patch: {kind: Deployment, name: hello, merge: {spec: {replicas: 5}}}
  - expect: {kind: Deployment, name: hello, match: {spec: {replicas: 1}}}
  - delete: {kind: Deployment, name: hello}
  - expect: {kind: Deployment, name: hello, match: {status: {readyReplicas: 1}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: an-invalid-trait-changes-nothing-else
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - remember: {as: before, kind: Deployment, name: hello}
  - patch:
      kind: Integration
      name: hello
      merge: {metadata: {annotations: {trait.camel.apache.org/container.limit-memory: lots}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          replicas: 1
          conditions: [{type: Ready, status: "False", reason: InitializationFailed}]
      cel: self.status.conditions.exists(c, c.?message.orValue('').contains('container.limitMemory is "lots"'))
  - expect: {kind: Deployment, name: hello, cel: self.spec == saved.before.spec, writes: 0, holds: 1m}
  - expect: {kind: IntegrationKit, count: 1}
  - delete: {kind: Integration, name: hello}
  - expect: {kind: Integration, count: 0}
  - expect: {kind: Deployment, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 15-deletions
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: camel.apache.org/v1, kind: IntegrationPlatform, metadata: {name: camel-k}}
      - {apiVersion: camel.apache.org/v1, kind: IntegrationKit, metadata: {name: other}, spec: {image: "reg/o:1"}}
  - expect:
      kind: IntegrationPlatform
      match:
        status:
          phase: Ready
          conditions: [{type: Created, status: "True"}, {type: RegistryAvailable, status: "False"}]
  - apply: {file: hello.yaml}
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - remember: {as: before, kind: Deployment, name: hello}
  - delete: {kind: IntegrationPlatform, name: camel-k}
  - delete: {kind: IntegrationKit, selector: camel.apache.org/kit.type=platform}
  - patch: {kind: Integration, name: hello, subresource: scale, merge: {spec: {replicas: 2}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          platform: camel-k
          conditions: [{type: Ready, status: "True", reason: DeploymentReady, message: 2/2 ready replicas}]
  - expect:
      kind: Deployment
      name: hello
      cel: self.metadata.uid == saved.before.metadata.uid && self.spec.template == saved.before.spec.template
  - delete: {kind: Integration, name: hello}
  - expect: {kind: Deployment, count: 0, within: 90s}
  - expect: {kind: ConfigMap, selector: camel.apache.org/integration, count: 0}
  - expect: {kind: IntegrationKit, count: 1}
  - expect: {kind: IntegrationKit, name: other, match: {status: {phase: Ready}}}
