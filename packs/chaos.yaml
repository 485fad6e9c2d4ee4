# Nodes and containers fail when they are labelled, with KWOK's labels and annotations.
#
# Each Stage outweighs those of the base in the lane `main`. Its variable `failure` lists the
# annotations that describe the failure, with their defaults.

# Once it has nothing more to change it rests, and holds the lane. So the base heals the node only
# when the label has gone.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-not-ready
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchLabels: {node-not-ready.stage.kwok.x-k8s.io: "true"}
    matchCEL:
    - expression: self.status.phase == 'Running'
  weight: 10000
  weightFrom:
    expressionFrom: .metadata.annotations["node-not-ready.stage.kwok.x-k8s.io/weight"]
  delay:
    durationMilliseconds: 1000
    durationFrom:
      expressionFrom: .metadata.annotations["node-not-ready.stage.kwok.x-k8s.io/delay"]
    jitterDurationFrom:
      expressionFrom: .metadata.annotations["node-not-ready.stage.kwok.x-k8s.io/jitter-delay"]
  variables:
  - name: failure
    expression: >-
      {'type': '', 'reason': 'nodeFailed', 'message': 'node failed'}
        .transformMap(key, otherwise, target.metadata.annotations[
          ?('node-not-ready.stage.kwok.x-k8s.io/' + key)].orValue(otherwise))
  - name: changes
    expression: >-
      (vars.failure.type in ['', 'Ready'] ? {'Ready': 'False'} : {'Ready': 'False', vars.failure.type: 'True'})
        .transformMap(name, status, !target.status.conditions.exists(c,
          c.type == name && c.status == status && c.reason == vars.failure.reason), status)
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        {{- with var "changes" }}
        conditions:
          {{- range $type, $status := . }}
        - type: {{ Quote $type }}
          status: {{ Quote $status }}
          reason: {{ Quote (var "failure").reason }}
          message: {{ Quote (var "failure").message }}
          lastTransitionTime: {{ Quote Now }}
          {{- end }}
        {{- else }}
        {}
        {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-container-running-failed
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchLabels: {pod-container-running-failed.stage.kwok.x-k8s.io: "true"}
    matchCEL:
    - expression: self.status.phase == 'Running' && !has(self.metadata.deletionTimestamp)
    - expression: size(vars.victims) > 0
  weight: 10000
  weightFrom:
    expressionFrom: .metadata.annotations["pod-container-running-failed.stage.kwok.x-k8s.io/weight"]
  delay:
    durationMilliseconds: 1000
    durationFrom:
      expressionFrom: .metadata.annotations["pod-container-running-failed.stage.kwok.x-k8s.io/delay"]
    jitterDurationFrom:
      expressionFrom: .metadata.annotations["pod-container-running-failed.stage.kwok.x-k8s.io/jitter-delay"]
  variables:
  - name: failure
    expression: >-
      {'container-name': '', 'exit-code': '1', 'reason': 'containerFailed', 'message': 'container failed'}
        .transformMap(key, otherwise, target.metadata.annotations[
          ?('pod-container-running-failed.stage.kwok.x-k8s.io/' + key)].orValue(otherwise))
  - name: exitCode
    expression: int(vars.failure['exit-code'])
  - name: victims
    expression: >-
      target.spec.containers.map(c, c.name).filter(name, vars.failure['container-name'] in ['', name])
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Failed
        conditions:
        {{- range list "ContainersReady" "Ready" }}
        - {type: {{ . }}, status: "False", reason: PodFailed, message: null, lastTransitionTime: {{ Quote Now }}}
        {{- end }}
        containerStatuses:
        {{- range .status.containerStatuses }}
          {{- if in (var "victims") .name }}
        - <<: {{ omit . "ready" "started" "state" | toJson }}
          ready: false
          started: false
          state:
            terminated:
              exitCode: {{ var "exitCode" }}
              reason: {{ Quote (var "failure").reason }}
              message: {{ Quote (var "failure").message }}
              startedAt: {{ .state.running.startedAt | default Now | Quote }}
              finishedAt: {{ Quote Now }}
          {{- else }}
        - {{ toJson . }}
          {{- end }}
        {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-init-container-running-failed
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchLabels: {pod-init-container-running-failed.stage.kwok.x-k8s.io: "true"}
    matchCEL:
    - expression: self.status.phase == 'Pending' && !has(self.metadata.deletionTimestamp)
    - expression: size(vars.victims) > 0
    - expression: self.status.containerStatuses.all(c, has(c.state.waiting))
  weight: 10000
  weightFrom:
    expressionFrom: .metadata.annotations["pod-init-container-running-failed.stage.kwok.x-k8s.io/weight"]
  delay:
    durationMilliseconds: 1000
    durationFrom:
      expressionFrom: .metadata.annotations["pod-init-container-running-failed.stage.kwok.x-k8s.io/delay"]
    jitterDurationFrom:
      expressionFrom: .metadata.annotations["pod-init-container-running-failed.stage.kwok.x-k8s.io/jitter-delay"]
  variables:
  - name: failure
    expression: >-
      {'container-name': '', 'exit-code': '1',
       'reason': 'initContainerError', 'message': 'initContainer reported errors'}
        .transformMap(key, otherwise, target.metadata.annotations[
          ?('pod-init-container-running-failed.stage.kwok.x-k8s.io/' + key)].orValue(otherwise))
  - name: exitCode
    expression: int(vars.failure['exit-code'])
  - name: victims
    expression: >-
      target.spec.initContainers.map(c, c.name).filter(name, vars.failure['container-name'] in ['', name])
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Failed
        conditions:
        - {type: Initialized, status: "False", reason: ContainersNotInitialized, lastTransitionTime: {{ Quote Now }}}
        {{- range list "ContainersReady" "Ready" }}
        - {type: {{ . }}, status: "False", reason: PodFailed, message: null, lastTransitionTime: {{ Quote Now }}}
        {{- end }}
        initContainerStatuses:
        {{- range .spec.initContainers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: {{ not (in (var "victims") .name) }}
          restartCount: 0
          state:
            terminated:
              startedAt: {{ Quote Now }}
              finishedAt: {{ Quote Now }}
          {{- if in (var "victims") .name }}
              exitCode: {{ var "exitCode" }}
              reason: {{ Quote (var "failure").reason }}
              message: {{ Quote (var "failure").message }}
          {{- else }}
              exitCode: 0
              reason: Completed
          {{- end }}
        {{- end }}
        containerStatuses:
        {{- range .spec.containers }}
        - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: false, restartCount: 0,
           state: {waiting: {reason: PodInitializing}}}
        {{- end }}
