apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 01-a-kit-is-built-and-deployed
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  controllers: [integration]
  packs: [fast]
  steps:
  - apply: {file: hello.yaml}
  - expect:
      kind: IntegrationKit
      count: 1
      match:
        metadata: {labels: {camel.apache.org/kit.type: platform, camel.apache.org/kit.priority: "1000"}}
        status: {phase: Build Submitted, runtimeProvider: plain-quarkus}
      cel: >-
        self.spec.dependencies == ['camel:log', 'camel:timer'] +
        ['core', 'observability-services', 'yaml-dsl'].map(e, 'mvn:org.apache.camel.quarkus:camel-quarkus-' + e)
  - patch:
      kind: IntegrationKit
      subresource: status
      merge: {status: {phase: Ready, image: "reg/k:1"}}
  - expect:
      kind: Integration
      name: hello
      seen:
      - status: {phase: Building Kit}
      - status: {phase: Build Complete}
      - status: {phase: Deploying}
      - status: {phase: Running}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/k:1"}]}}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          replicas: 1
          conditions: [{type: Ready, status: "True", reason: DeploymentReady, message: 1/1 ready replicas}]
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 04-it-waits-for-its-platform
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast, camel-builder]
  steps:
  # The platform is another operator's, so it stays in Creating until a step says otherwise.
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: IntegrationPlatform
        metadata: {name: held, annotations: {camel.apache.org/operator.id: another}}
        spec: {build: {runtimeVersion: 1.9.0}, traits: {container: {name: main, limitCPU: "2"}}}
        status: {phase: Creating}
  - wait: 1m
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello, annotations: {camel.apache.org/platform.id: held}}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {container: {limitCPU: "1"}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Waiting For Platform}}, holds: 10s}
  - patch: {kind: IntegrationPlatform, subresource: status, merge: {status: {phase: Ready}}}
  - expect:
      kind: Integration
      name: hello
      within: 1ms
      match:
        status:
          runtimeProvider: quarkus
          conditions: [{type: IntegrationPlatformAvailable, status: "True", message: default/held}]
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{name: main, resources: {limits: {cpu: "1"}}}]}}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 05-equal-integrations-share-a-kit
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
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
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: twin}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {camel: {properties: [a=b]}}
  - expect: &both {kind: Integration, count: 2, match: {status: {phase: Running}}}
  - expect: &one {kind: IntegrationKit, count: 1, holds: 5s}
  - expect: {kind: ConfigMap, name: twin-user-properties, match: {data: {application.properties: "a=b\n"}}}
  - delete: {kind: Integration, name: hello}
  - apply: {file: hello.yaml}
  - expect: *both
  - expect: *one
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 06-a-failed-kit
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: IntegrationKit, count: 1, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      subresource: status
      merge:
        status:
          phase: Error
          failure: {reason: no such artifact, time: "2025-01-01T00:00:00Z", recovery: {attempt: 1, attemptMax: 1}}
  - expect:
      kind: Integration
      name: hello
      match: {status: {phase: Error, conditions: [{type: Ready, status: "False", reason: Error}]}}
      cel: >-
        self.status.conditions.exists(c, c.type == 'IntegrationKitAvailable' && c.status == 'False'
        && c.message.contains('no such artifact'))
  - expect: {kind: Deployment, count: 0, holds: 5s}
  - patch: {kind: IntegrationKit, merge: {metadata: {labels: {first: "yes"}}}}
  - patch: {kind: Integration, name: hello, merge: {spec: {dependencies: ["camel:jackson"]}}}
  - expect: {kind: IntegrationKit, count: 1, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      selector: "!first"
      subresource: status
      merge: {status: {phase: Ready, image: "reg/k:2"}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-failed-kit-is-not-shared-and-may-recover
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: IntegrationKit, count: 1, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      subresource: status
      merge:
        status:
          phase: Error
          failure: {reason: no such artifact, time: "2025-01-01T00:00:00Z", recovery: {attempt: 1, attemptMax: 1}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Error}}}
  - apply:
      objects:
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: twin}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
  - expect: {kind: IntegrationKit, count: 1, cel: "self.metadata.name.endsWith('-2')"}
  - patch:
      kind: IntegrationKit
      selector: camel.apache.org/created.by.name=hello
      subresource: status
      merge: {status: {phase: Ready}}
  - expect: {kind: Deployment, count: 0, holds: 5s}
  - patch:
      kind: IntegrationKit
      selector: camel.apache.org/created.by.name=hello
      subresource: status
      merge: {status: {image: "reg/k:1"}}
  - expect: {kind: Integration, count: 2, match: {status: {phase: Running, image: "reg/k:1"}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 07-an-edit-during-the-build
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: IntegrationKit, count: 1, match: {status: {phase: Build Submitted}}}
  - patch: {kind: IntegrationKit, merge: {metadata: {labels: {first: "yes"}}}}
  - patch: {kind: Integration, name: hello, merge: {spec: {dependencies: ["camel:jackson"]}}}
  - expect:
      kind: Integration
      name: hello
      seen: [{status: {phase: Initialization}}, {status: {phase: Building Kit}}]
  - expect: {kind: IntegrationKit, count: 2, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      selector: first=yes
      subresource: status
      merge: {status: {phase: Ready, image: "reg/k:1"}}
  - expect: {kind: Deployment, count: 0, holds: 10s}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Building Kit}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 08-a-native-kit-takes-over
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {quarkus: {buildMode: [jvm, native]}}
  # A pod that has no node yet would put the Integration in Error.
  - expect: {kind: Node, name: n1, match: {status: {phase: Running}}}
  - expect: {kind: IntegrationKit, count: 2, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      selector: camel.apache.org/kit.priority=1000,camel.apache.org/kit.layout=fast-jar
      subresource: status
      merge: {status: {phase: Ready, image: "reg/jvm:1"}}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/jvm:1", command: [java]}]}}}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running}}}
  - patch:
      kind: IntegrationKit
      selector: camel.apache.org/kit.priority=2000,camel.apache.org/kit.layout=native-sources
      subresource: status
      merge: {status: {phase: Ready, image: "reg/native:1"}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running}}, holds: 10s}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/native:1", command: null}]}}}}
  # Its pods need nothing more of the kit.
  - delete: {kind: IntegrationKit, selector: camel.apache.org/kit.priority=2000}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/native:1", command: null}]}}}}
      holds: 10s
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 08-a-native-kit-by-package-types
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {quarkus: {configuration: {packageTypes: [fast-jar, native]}}}
  # A pod that has no node yet would put the Integration in Error.
  - expect: {kind: Node, name: n1, match: {status: {phase: Running}}}
  - expect: {kind: IntegrationKit, count: 2, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      selector: camel.apache.org/kit.priority=1000,camel.apache.org/kit.layout=fast-jar
      subresource: status
      merge: {status: {phase: Ready, image: "reg/jvm:1"}}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/jvm:1", command: [java]}]}}}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running}}}
  - patch:
      kind: IntegrationKit
      selector: camel.apache.org/kit.priority=2000,camel.apache.org/kit.layout=native-sources
      subresource: status
      merge: {status: {phase: Ready, image: "reg/native:1"}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running}}, holds: 10s}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/native:1", command: null}]}}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: 09-a-prebuilt-image-needs-no-kit
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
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
        metadata: {name: hello}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {container: {image: "reg/app:1"}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: older}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          traits: {container: {configuration: {image: "reg/app:1"}}}
  - expect:
      kind: Deployment
      count: 2
      match: {spec: {template: {spec: {containers: [{image: "reg/app:1", command: null}]}}}}
  - patch: {kind: Integration, name: hello, merge: {spec: {integrationKit: {name: other}}}}
  - expect:
      kind: Integration
      name: hello
      match:
        status:
          phase: Error
          conditions: [{type: Ready, status: "False", reason: InitializationFailed}]
  - patch: {kind: Integration, name: hello, merge: {spec: {integrationKit: null}}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Running}}}
  - expect: {kind: IntegrationKit, count: 0}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-named-kit-is-awaited-and-used-unmatched
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: camel.apache.org/v1
        kind: Integration
        metadata: {name: hello, annotations: {camel.apache.org/dont-run-after-build: "true"}}
        spec:
          flows: [{from: {uri: "timer:yaml?period=1000", steps: [{to: "log:info"}]}}]
          kit: mine
  - expect: {kind: Integration, name: hello, match: {status: {conditions: [{message: kit mine does not exist}]}}}
  - apply:
      objects: [{apiVersion: camel.apache.org/v1, kind: IntegrationKit, metadata: {name: mine}, spec: {image: "reg/mine:1"}}]
  - expect: {kind: Integration, name: hello, match: {status: {phase: Build Complete}}, holds: 5s}
  - patch: {kind: Integration, name: hello, merge: {metadata: {annotations: null}}}
  - expect:
      kind: Deployment
      name: hello
      match: {spec: {template: {spec: {containers: [{image: "reg/mine:1"}]}}}}
  - expect: {kind: IntegrationKit, count: 1}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata:
  name: a-failed-kit-is-built-again-once-deleted
  annotations: {kstage.dev/also-with-corpus: camel-k/crd}
spec:
  cluster: embedded
  controllers: [integration]
  packs: [fast]
  steps:
  - apply: {file: hello.yaml}
  - expect: {kind: IntegrationKit, count: 1, match: {status: {phase: Build Submitted}}}
  - patch:
      kind: IntegrationKit
      subresource: status
      merge:
        status:
          phase: Error
          failure: {reason: no such artifact, time: "2025-01-01T00:00:00Z", recovery: {attempt: 1, attemptMax: 1}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Error}}}
  - delete: {kind: IntegrationKit}
  - expect: {kind: IntegrationKit, count: 1, match: {status: {phase: Build Submitted}}}
  - expect: {kind: Integration, name: hello, match: {status: {phase: Building Kit}}}
