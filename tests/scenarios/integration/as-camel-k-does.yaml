# A cron consumer that runs inside the JVM needs camel:quartz.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-cron-fallback}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "cron:t?schedule=0/5+*+*+*+*+?", steps: [{to: "log:x"}]}}]
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect: {kind: IntegrationKit, cel: "'camel:quartz' in self.spec.dependencies"}
---
# secret:NAME/KEY and configmap:NAME/KEY in environment.vars are references,
# not literal values.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-env-from-secret}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "timer:t?period=1000", steps: [{to: "log:x"}]}}]
          traits: {environment: {vars: ["TOKEN=secret:creds/token"]}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect:
      kind: Deployment
      name: app
      cel: >-
        self.spec.template.spec.containers[0].env.exists(e, e.name == 'TOKEN' &&
        e.?valueFrom.?secretKeyRef.?key.orValue('') == 'token')
---
# An image that brings its own routes, and no sources. The include pattern must stay unset.
# If it is set, the JVM exits with 1 (NoSuchFileException: /etc/camel/sources).
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-image-own-routes}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          traits: {container: {image: example.test/app:1}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect:
      kind: ConfigMap
      cel: "self.?data.orValue({}).exists(k, self.data[k].contains('routes-include-pattern'))"
      count: 0
---
# Kamelets are left out, so a route that uses one should be refused or reported, not Running and Ready.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-kamelet-unreported}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "kamelet:no-such-source", steps: [{to: "log:x"}]}}]
  - wait: 30s
  - expect:
      kind: Integration
      name: app
      cel: "self.status.conditions.exists(c, c.?message.orValue('').lowerAscii().contains('kamelet'))"
---
# A kit must list what an image needs: the language's loader and the runtime,
# and artifacts rather than schemes (https is in camel:http).
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-kit-dependencies}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "timer:t?period=1000", steps: [{to: "https://127.0.0.1:1/"}]}}]
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect:
      kind: IntegrationKit
      cel: >-
        self.spec.dependencies.exists(d, d.contains('yaml-dsl')) &&
        self.spec.dependencies.exists(d, d.contains('observability-services')) &&
        !('camel:https' in self.spec.dependencies)
---
# Keys of a mounted ConfigMap must resolve as {{placeholders}}. That needs
# camel.main.cloud-properties-location; without it the JVM exits with 1.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-mounted-config}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: words}, data: {greeting: hello}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "timer:t?period=1000", steps: [{log: "{{greeting}}"}]}}]
          traits: {mount: {configs: ["configmap:words"]}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect:
      kind: ConfigMap
      name: app-application-properties
      cel: "self.data['application.properties'].contains('cloud-properties-location=/etc/camel/conf.d/_configmaps/words')"
---
# Java routes are compiled into a native image, so its kit carries them. Without
# them, different routes share one kit.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-native-java-sources}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          sources: [{name: R.java, content: 'public class R extends RouteBuilder { public void configure() { from("timer:t").to("log:x"); } }'}]
          traits: {quarkus: {buildMode: [native]}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect: {kind: IntegrationKit, cel: "has(self.spec.sources)"}
---
# An image named like a kit's is a managed build, so it gets the default readiness probe.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-promoted-image-probe}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "timer:t?period=1000", steps: [{to: "log:x"}]}}]
          traits: {container: {image: "reg.test/prod/camel-k-kit-abc@sha256:0000000000000000000000000000000000000000000000000000000000000000"}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
  - expect:
      kind: Deployment
      name: app
      cel: >-
        has(self.spec.template.spec.containers[0].readinessProbe)
---
# A child that the API server refuses must show in the status: Error, with the server's reason.
# Only a real cluster refuses this child.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-refused-child}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  cluster: real
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "timer:t?period=1000", steps: [{to: "log:x"}]}}]
          template: {spec: {containers: [{name: integration, volumeMounts: [{name: undeclared, mountPath: /data}]}]}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Error}}}
  - expect:
      kind: Integration
      name: app
      cel: self.status.conditions.exists(c, c.reason == 'ChildRefused' && c.message.contains('undeclared'))
  - patch: {kind: Integration, name: app, merge: {spec: {template: null}}}
  - expect: {kind: Integration, name: app, match: {status: {phase: Running}}}
---
# A camel: dependency that no catalog has is refused at initialization.
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: camel-unknown-dependency}
spec:
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: app}
        spec:
          flows: [{from: {uri: "timer:t?period=1000", steps: [{to: "log:x"}]}}]
          dependencies: ["camel:nonesuch"]
  - expect: {kind: Integration, name: app, match: {status: {phase: Error}}}
