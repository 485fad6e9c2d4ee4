apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: copy}
spec:
  resourceRef: {kind: ConfigMap}
  selector: {matchExpressions: [{key: .data.copy, operator: DoesNotExist}]}
  steps:
  - event: {type: Normal, reason: Copied, messageTemplate: 'copied {{ .metadata.name }}'}
  - patch:
      template: |
        data:
          copy: {{ toJson .data.text }}
          pretty: {{ toPrettyJson .data.text }}
          raw: {{ toRawJson .data.text }}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: json-in-a-template-keeps-every-character}
spec:
  config: [templates.yaml]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: nel}, data: {text: "a\x85b"}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: del}, data: {text: "a\x7fb"}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: mojibake}, data: {text: "it\xe2\x80\x99s"}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: breaks}, data: {text: "a \u2028 b\ufeff\ufffe"}}
  - expect:
      kind: ConfigMap
      cel: "['copy', 'pretty', 'raw'].all(key, self.data[?key] == optional.of(self.data.text))"
      count: 4
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: an-event-may-have-a-template}
spec:
  config: [templates.yaml]
  faults: false   # A crash may lose an event.
  steps:
  - apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {text: a}}]}
  - expect: {kind: Event, match: {reason: Copied, message: copied one}, count: 1}
