# Plays Camel K's builder: a submitted IntegrationKit is Ready in 2 s, or 10 s if it is native.
#
# Nothing is built, and the image does not exist. A kit fails if one of its dependencies has
# "missing" in its name, such as mvn:org.example:missing:1.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: kit-build-start
spec:
  resourceRef: {apiGroup: camel.apache.org/v1, kind: IntegrationKit}
  selector:
    matchCEL:
    - expression: self.?status.?phase.orValue('') == 'Build Submitted'
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Build Running
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: kit-build-finish
spec:
  resourceRef: {apiGroup: camel.apache.org/v1, kind: IntegrationKit}
  selector:
    matchCEL:
    - expression: self.?status.?phase.orValue('') == 'Build Running'
  variables:
  - name: missing
    expression: target.?spec.?dependencies.orValue([]).filter(d, d.contains('missing'))
  delay:
    durationFrom:
      cel:
        expression: >-
          self.metadata.?labels[?'camel.apache.org/kit.layout'].orValue('').startsWith('native')
          ? '10s' : '2s'
  steps:
  - patch:
      subresource: status
      root: status
      # The phase and its image or failure go in one patch, so nobody sees one without the other.
      template: |
        {{- if var "missing" }}
        phase: Error
        failure:
          reason: {{ print "no such artifact: " (join ", " (var "missing")) | Quote }}
          time: {{ Quote Now }}
          recovery: {attempt: 1, attemptMax: 1}
        {{- else }}
        phase: Ready
        image: registry.example/{{ .metadata.namespace }}/camel-k-{{ .metadata.name }}@sha256:{{ sha256sum .metadata.name }}
        {{- end }}
