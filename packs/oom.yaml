# A container above its memory limit is OOMKilled, and restarts or fails its pod.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: oom-kill
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: self.status.phase in ['Pending', 'Running']
    - expression: vars.specs.exists(c, 'memory' in c.resources.limits)
    - expression: size(vars.victims) > 0
    matchExtraResources:
    - name: samples
      resourceRef: {apiGroup: metrics.k8s.io/v1beta1, kind: PodMetrics}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.metadata.name
  variables:
  - name: specs
    expression: target.spec.initContainers + target.spec.containers
  - name: sample
    expression: extra.samples[0]
  # A sample from before a container started is of its predecessor, which has paid for it.
  - name: victims
    expression: >-
      (target.status.initContainerStatuses + target.status.containerStatuses)
        .filter(c, has(c.state.running)
          && (!has(vars.sample.timestamp) || timestamp(vars.sample.timestamp) >= c.state.running.startedAt)
          && OOM(vars.sample.containers.filter(used, used.name == c.name), vars.specs))
        .map(c, c.name)
  - name: wasReady
    expression: target.status.conditions.exists(c, c.type == 'ContainersReady' && c.status == 'True')
  steps:
  - event: {type: Warning, reason: OOMKilled, message: A container went over its memory limit}
  - patch:
      subresource: status
      root: status
      template: |
        {{- range $field, $statuses := pick .status "initContainerStatuses" "containerStatuses" }}
        {{ $field }}:
          {{- range $statuses }}
            {{- if in (var "victims") .name }}
        - <<: {{ omit . "ready" "started" "state" | toJson }}
          ready: false
          started: false
          state:
            terminated:
              reason: OOMKilled
              exitCode: 137
              startedAt: {{ Quote .state.running.startedAt }}
              finishedAt: {{ Quote Now }}
            {{- else }}
        - {{ toJson . }}
            {{- end }}
          {{- end }}
        {{- end }}
        {{- if var "wasReady" }}
        conditions:
          {{- range list "ContainersReady" "Ready" }}
        - {type: {{ . }}, status: "False", reason: ContainersNotReady, lastTransitionTime: {{ Quote Now }}}
          {{- end }}
        {{- end }}
---
# The pack `kubelet` applies the restart policy itself, and holds the lane of the next two Stages.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: oom-restart
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  lane: without-kubelet
  selector:
    matchCEL:
    - expression: self.status.phase == 'Running' && !has(self.metadata.deletionTimestamp)
    - expression: size(vars.restarting) > 0
  variables:
  # Sidecars restart under any policy.
  - name: restarting
    expression: >-
      (target.status.initContainerStatuses
        + (target.spec.restartPolicy == 'Never' ? [] : target.status.containerStatuses))
        .filter(c, c.state.terminated.reason == 'OOMKilled').map(c, c.name)
  - name: allWillRun
    expression: target.status.containerStatuses.all(c, c.ready || c.name in vars.restarting)
  delay: {durationMilliseconds: 1000}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        {{- range $field, $statuses := pick .status "initContainerStatuses" "containerStatuses" }}
        {{ $field }}:
          {{- range $statuses }}
            {{- if in (var "restarting") .name }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: true
          started: true
          restartCount: {{ add1 .restartCount }}
          state: {running: {startedAt: {{ Quote Now }}}}
          lastState: {{ toJson .state }}
            {{- else }}
        - {{ toJson . }}
            {{- end }}
          {{- end }}
        {{- end }}
        {{- if var "allWillRun" }}
        conditions:
        - {type: ContainersReady, status: "True", reason: null, lastTransitionTime: {{ Quote Now }}}
        - {type: Ready, status: "True", reason: null, lastTransitionTime: {{ Quote Now }}}
        {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: oom-fail
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  lane: without-kubelet
  selector:
    matchCEL:
    - expression: self.status.phase == 'Running' && self.spec.restartPolicy == 'Never'
    - expression: self.status.containerStatuses.all(c, has(c.state.terminated))
    - expression: self.status.containerStatuses.exists(c, c.state.terminated.reason == 'OOMKilled')
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Failed
        conditions:
        - {type: ContainersReady, status: "False", reason: PodFailed}
        - {type: Ready, status: "False", reason: PodFailed}
