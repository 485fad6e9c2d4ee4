# Pods live as under a kubelet: init containers, restarts, readiness gates and grace periods.
#
# A Stage for pods says only which containers enter which state, in its variable `changes`. The
# step `report` derives the rest of the status from that. One List holds all the Stages, so that
# they can share these parts through YAML anchors.
apiVersion: v1
kind: List

shared:
- &live
  expression: self.status.phase in ['Pending', 'Running']
- &accepted
  expression: size(self.status.containerStatuses) > 0
- &deleted
  expression: has(self.metadata.deletionTimestamp)
- &notDeleted
  expression: "!has(self.metadata.deletionTimestamp)"

# Every container, init containers first. Its `policy` is the restart policy that applies to it,
# and its `image` is that of its present run, which a change of the pod does not reach.
- &containers
  name: containers
  expression: >-
    (target.spec.initContainers + target.spec.containers).transformList(i, spec,
      cel.bind(role,
        i >= size(target.spec.initContainers) ? 'main'
        : spec.restartPolicy == 'Always' ? 'sidecar' : 'init',
      cel.bind(policy,
        has(target.metadata.deletionTimestamp) ? 'Never'
        : role == 'sidecar' ? 'Always'
        : role == 'init' && target.spec.restartPolicy == 'Always' ? 'OnFailure'
        : target.spec.restartPolicy,
      cel.bind(status,
        (target.status.initContainerStatuses + target.status.containerStatuses)
          .filter(s, s.name == spec.name).first()
          .orValue({'state': {}, 'lastState': {}, 'restartCount': 0}),
      {
        'name': spec.name, 'spec': spec, 'role': role, 'policy': policy,
        'state': status.state, 'lastState': status.lastState, 'restarts': status.restartCount,
        'image': has(status.state.running) || has(status.state.terminated) ? status.image : spec.image,
        'hasRun': has(status.state.running) || has(status.state.terminated)
          || has(status.lastState.terminated),
        'finished': has(status.state.terminated)
          && (policy == 'Never' || policy == 'OnFailure' && status.state.terminated.exitCode == 0)
      }))))

# The containers whose turn it is to start: the next init container, or else the main ones.
- &next
  name: next
  expression: >-
    vars.containers
      .filter(c, c.role == 'sidecar' && !c.hasRun
        || c.role == 'init' && !(c.finished && c.state.terminated.exitCode == 0))
      .first().optMap(c, [c])
      .orValue(vars.containers.filter(c, c.role == 'main'))
      .filter(c, !c.hasRun)

# Whether nothing is left to run but sidecars.
- &workIsOver
  name: workIsOver
  expression: >-
    vars.containers.all(c, c.role != 'main' || c.finished)
    || vars.containers.exists(c, c.role == 'init' && c.finished && c.state.terminated.exitCode != 0)

# The containers that will restart, with their last run and their back-off. That is none after
# the first run or a long one, and otherwise doubles up to five minutes.
- &stopped
  name: stopped
  expression: >-
    vars.containers
      .filter(c, c.hasRun && !has(c.state.running) && !c.finished && !vars.workIsOver)
      .map(c,
        cel.bind(run, has(c.state.terminated) ? c.state.terminated : c.lastState.terminated,
        cel.bind(first,
          duration(target.metadata.annotations[?'kubelet.kstage.dev/back-off'].orValue('10s')),
        cel.bind(seconds,
          c.restarts == 0 || run.finishedAt - run.startedAt >= duration('10m') ? 0
          : math.least(300, math.bitShiftLeft(first.getSeconds(), math.least(c.restarts - 1, 9))),
        {
          'name': c.name, 'state': c.state, 'since': run.finishedAt,
          'backOff': duration(string(seconds) + 's')
        }))))

# The ConfigMaps and Secrets in the variable `needs` that exist.
- &sources
  - name: configMaps
    resourceRef: {apiGroup: v1, kind: ConfigMap}
    count: {min: 0}
    selector:
      matchCEL:
      - expression: self.metadata.name in vars.needs.map(need, need.name)
  - name: secrets
    resourceRef: {apiGroup: v1, kind: Secret}
    count: {min: 0}
    selector:
      matchCEL:
      - expression: self.metadata.name in vars.needs.map(need, need.name)

# Those that do not. Every namespace has kube-root-ca.crt, or soon will.
- &missing
  name: missing
  expression: >-
    vars.needs.filter(need, need.kind == 'secret'
      ? !extra.secrets.exists(s, s.metadata.name == need.name)
      : !extra.configMaps.exists(m, m.metadata.name == need.name) && need.name != 'kube-root-ca.crt')

# Writes the pod's status as it is after `changes`, a map from container names to new states.
- &report
  patch:
    subresource: status
    root: status
    template: |
      {{- $init := list }}{{ $main := list }}{{ $incomplete := list }}{{ $unready := list }}
      {{- $anyRunning := false }}{{ $anyRan := false }}{{ $sandbox := false }}
      {{- $allRan := true }}{{ $allFinished := true }}{{ $failed := false }}{{ $initFailed := false }}

      {{- range var "containers" }}
        {{- $state := index (var "changes") .name | default .state }}
        {{- $running := hasKey $state "running" }}
        {{- $starts := and $running (hasKey (var "changes") .name) }}
        {{- $exited := hasKey $state "terminated" }}
        {{- $succeeded := and $exited (eq (int $state.terminated.exitCode) 0) }}
        {{- $finished := and $exited (or (eq .policy "Never") (and (eq .policy "OnFailure") $succeeded)) }}

        {{- /* A run becomes the last state on the way to a restart, and comes back if that is called off. */}}
        {{- $last := .lastState }}
        {{- if and .state.terminated (not $exited) }}{{ $last = .state }}{{ end }}
        {{- if and .state.waiting $exited }}{{ $last = dict }}{{ end }}
        {{- if and .state.running $starts }}
          {{- $last = dict "terminated" (dict "exitCode" 0 "reason" "Completed"
                "startedAt" .state.running.startedAt "finishedAt" Now) }}
        {{- end }}
        {{- $restarts := int .restarts }}
        {{- if and .hasRun $starts }}{{ $restarts = add1 $restarts }}{{ end }}
        {{- $ran := or $running .hasRun }}
        {{- $ready := eq .role "init" | ternary $succeeded $running }}

        {{- $status := dict "name" .name "image" ($starts | ternary .spec.image .image)
              "state" $state "lastState" $last "ready" $ready "started" $running "restartCount" $restarts }}
        {{- if $ran }}
          {{- $_ := set $status "containerID" (cat $.metadata.uid .name $restarts | sha256sum | print "kstage://") }}
        {{- end }}

        {{- /* What it adds to the pod. */}}
        {{- if eq .role "main" }}
          {{- $main = append $main $status }}
          {{- $allRan = and $allRan $ran }}
          {{- $allFinished = and $allFinished $finished }}
        {{- else }}
          {{- $init = append $init $status }}
          {{- $complete := eq .role "init" | ternary $succeeded $ran }}
          {{- if not $complete }}{{ $incomplete = append $incomplete .name }}{{ end }}
        {{- end }}
        {{- if and (ne .role "init") (not $ready) }}{{ $unready = append $unready .name }}{{ end }}
        {{- if and (ne .role "sidecar") $finished (not $succeeded) }}
          {{- $failed = true }}
          {{- $initFailed = or $initFailed (eq .role "init") }}
        {{- end }}
        {{- $anyRunning = or $anyRunning $running }}
        {{- $anyRan = or $anyRan $ran }}
        {{- $sandbox = or $sandbox $ran (eq $state.waiting.reason "CreateContainerConfigError") }}
      {{- end }}

      containerStatuses: {{ toJson $main }}
      {{- with $init }}
      initContainerStatuses: {{ toJson . }}
      {{- end }}

      {{- $ended := and (or $allFinished $initFailed) (not $anyRunning) }}
      {{- if $ended }}
      phase: {{ $failed | ternary "Failed" "Succeeded" }}
      {{- else if $allRan }}
      phase: Running
      {{- end }}

      {{- /* The conditions, each True unless something speaks against it. */}}
      {{- $before := dict }}
      {{- range .status.conditions }}{{ $_ := set $before .type .status }}{{ end }}
      {{- $closedGates := list }}
      {{- range .spec.readinessGates }}
        {{- if ne (get $before .conditionType) "True" }}
          {{- $closedGates = append $closedGates .conditionType }}
        {{- end }}
      {{- end }}

      {{- $true := dict "status" "True" }}
      {{- $canStart := $true }}{{ $initialized := $true }}{{ $containersReady := $true }}
      {{- if or $ended (not $sandbox) }}
        {{- $canStart = dict "status" "False" }}
      {{- end }}
      {{- if $incomplete }}
        {{- $initialized = dict "status" "False" "reason" "ContainersNotInitialized"
              "message" (cat "containers with incomplete status:" $incomplete) }}
      {{- end }}
      {{- if and $ended (not $failed) }}
        {{- $initialized = dict "status" "True" "reason" "PodCompleted" }}
        {{- $containersReady = dict "status" "False" "reason" "PodCompleted" }}
      {{- else if and $ended $anyRan }}
        {{- $containersReady = dict "status" "False" "reason" "PodFailed" }}
      {{- else if $unready }}
        {{- $containersReady = dict "status" "False" "reason" "ContainersNotReady"
              "message" (cat "containers with unready status:" $unready) }}
      {{- end }}
      {{- $podReady := $containersReady }}
      {{- if and $closedGates (not $unready) }}
        {{- $podReady = dict "status" "False" "reason" "ReadinessGatesNotReady"
              "message" (cat "readiness gates that are not True:" $closedGates) }}
      {{- end }}

      conditions:
      {{- range $type, $condition := dict "PodScheduled" $true "PodReadyToStartContainers" $canStart
            "Initialized" $initialized "ContainersReady" $containersReady "Ready" $podReady }}
      - type: {{ $type }}
        status: {{ Quote $condition.status }}
        reason: {{ toJson $condition.reason }}
        message: {{ toJson $condition.message }}
        {{- if ne (get $before $type) $condition.status }}
        lastTransitionTime: {{ Quote Now }}
        {{- end }}
      {{- end }}

      {{- /* What a pod gets once. */}}
      {{- if not .status.startTime }}
      startTime: {{ Quote Now }}
      {{- end }}
      {{- if not (or .status.podIP .metadata.deletionTimestamp) }}
        {{- with NodeIPsWith .spec.nodeName }}
      hostIP: {{ Quote (first .) }}
      hostIPs: [{{ range . }}{ip: {{ Quote . }}}, {{ end }}]
        {{- end }}
        {{- with PodIPsWith .spec.nodeName (.spec.hostNetwork | default false) }}
      podIP: {{ Quote (first .) }}
      podIPs: [{{ range . }}{ip: {{ Quote . }}}, {{ end }}]
        {{- end }}
      {{- end }}

items:

# Starting and running, in the lane `main`, where a hold of yours keeps a pod from starting.

- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: pod-accept
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    selector:
      matchCEL:
      - *live
      - *notDeleted
      - expression: size(self.status.containerStatuses) == 0
    variables:
    - *containers
    - name: reason
      expression: "size(target.spec.initContainers) > 0 ? 'PodInitializing' : 'ContainerCreating'"
    - name: changes
      expression: >-
        vars.containers.transformMapEntry(i, c, {c.name: {'waiting': {'reason': vars.reason}}})
    steps: [*report]

# It changes nothing, so it rests, and holds the lane until the last source exists.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: pod-wait-for-volumes
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    priority: 2
    selector:
      matchCEL:
      - expression: self.status.phase == 'Pending'
      - *notDeleted
      - *accepted
      - expression: vars.needs.exists(need, need.name != 'kube-root-ca.crt')
      - expression: "!vars.containers.exists(c, c.hasRun)"
      - expression: size(vars.missing) > 0
      matchExtraResources: *sources
    variables:
    - *containers
    - name: needs
      expression: >-
        target.spec.volumes.map(v,
          [{'kind': 'configmap', 'name': v.configMap.name, 'optional': v.configMap.optional},
           {'kind': 'secret', 'name': v.secret.secretName, 'optional': v.secret.optional}]
          + v.projected.sources.map(s,
            [{'kind': 'configmap', 'name': s.configMap.name, 'optional': s.configMap.optional},
             {'kind': 'secret', 'name': s.secret.name, 'optional': s.secret.optional}]).flatten())
        .flatten().filter(need, need.name != '' && need.optional != true)
    - *missing
    steps:
    - event:
        type: Warning
        reason: FailedMount
        message: A volume needs a ConfigMap or a Secret that does not exist

# A container that lacks a source of its environment says which, and starts once it has them all.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-wait-for-environment
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    priority: 1
    selector:
      matchCEL:
      - *live
      - *notDeleted
      - *accepted
      - expression: size(vars.needs) > 0
      - expression: size(vars.news) > 0
      matchExtraResources: *sources
    variables:
    - *containers
    - *next
    - name: needs
      expression: >-
        vars.next.map(c,
          (c.spec.envFrom.map(e, {'configmap': e.configMapRef, 'secret': e.secretRef})
           + c.spec.env.map(e, {'configmap': e.valueFrom.configMapKeyRef, 'secret': e.valueFrom.secretKeyRef}))
          .map(refs, refs.transformList(kind, ref, ref.name != '' && ref.optional != true,
            {'container': c.name, 'kind': kind, 'name': ref.name})))
        .flatten(2)
    - *missing
    - name: news
      expression: >-
        vars.next
          .map(c, {
            'name': c.name,
            'was': c.state.waiting.message,
            'error': vars.missing.filter(need, need.container == c.name).first()
              .optMap(need, '%s "%s" not found'.format([need.kind, need.name])).orValue('')
          })
          .filter(c, c.error != c.was)
    - name: changes
      expression: >-
        vars.news.transformMapEntry(i, c, {c.name: c.error == ''
          ? {'running': {'startedAt': Now()}}
          : {'waiting': {'reason': 'CreateContainerConfigError', 'message': c.error}}})
    steps: [*report]

- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-start
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: main
    selector:
      matchCEL:
      - *live
      - *notDeleted
      - *accepted
      - expression: size(vars.starting) > 0
      matchExtraResources:
      - name: node
        resourceRef: {apiGroup: v1, kind: Node}
        count: {min: 0}
    variables:
    - *containers
    - *next
    - name: starting
      expression: vars.next.filter(c, c.state.waiting.reason != 'CreateContainerConfigError')
    - name: presentImages
      expression: >-
        extra.node.map(node, node.status.images.map(image, image.names)).flatten(2)
        + vars.containers.filter(c, c.hasRun).map(c, c.spec.image)
    - name: pulls
      expression: >-
        vars.starting.exists(c, c.spec.imagePullPolicy != 'Never' && !(c.spec.image in vars.presentImages))
    - name: changes
      expression: >-
        vars.starting.transformMapEntry(i, c, {c.name: {'running': {'startedAt': Now()}}})
    delay:
      durationFrom:
        cel:
          expression: >-
            duration(self.metadata.annotations[?'kubelet.kstage.dev/start-time'].orValue('500ms'))
            + duration(vars.pulls
              ? self.metadata.annotations[?'kubelet.kstage.dev/pull-time'].orValue('2s') : '0s')
    steps: [*report]

# It yields to all else in the lane. As it waits for a deadline, it loses no time by that.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-exit
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    priority: -1
    selector:
      matchCEL:
      - *live
      - expression: size(vars.exits) > 0
    variables:
    - *containers
    # A container's own annotations, or else, for a main container, those of the pod.
    - name: settings
      expression: >-
        vars.containers.transformMapEntry(i, c, {c.name:
          ['run-time', 'exit-code'].transformMapEntry(j, key, {?key:
            target.metadata.annotations[?('kubelet.kstage.dev/' + key + '.' + c.name)].or(
              c.role == 'main' ? target.metadata.annotations[?('kubelet.kstage.dev/' + key)]
                               : optional.none())})})
    - name: ofJob
      expression: >-
        target.metadata.ownerReferences.exists(owner,
          owner.kind == 'Job' && owner.apiVersion.startsWith('batch/'))
    - name: exits
      expression: >-
        vars.containers
          .filter(c, has(c.state.running)
            && (c.role == 'init' || c.role == 'main' && vars.ofJob || size(vars.settings[c.name]) > 0))
          .map(c, {
            'name': c.name,
            'code': int(vars.settings[c.name][?'exit-code'].orValue('0')),
            'since': c.state.running.startedAt,
            'at': c.state.running.startedAt
              + duration(vars.settings[c.name][?'run-time'].orValue(c.role == 'init' ? '1s' : '5s'))
          })
    - name: soonest
      expression: vars.exits.map(c, c.at).min()
    - name: changes
      expression: >-
        vars.exits.transformMapEntry(i, c, c.at == vars.soonest, {c.name: {'terminated': {
          'exitCode': c.code, 'reason': c.code == 0 ? 'Completed' : 'Error',
          'startedAt': c.since, 'finishedAt': Now()}}})
    delay:
      durationFrom: {cel: {expression: vars.soonest}}
    steps: [*report]

# Restarting.

- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-back-off
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: restart
    priority: 1
    selector:
      matchCEL:
      - *live
      - *notDeleted
      - expression: size(vars.changes) > 0
    variables:
    - *containers
    - *workIsOver
    - *stopped
    - name: changes
      expression: >-
        vars.stopped.transformMapEntry(i, c, has(c.state.terminated) && c.backOff > duration('0s'),
          {c.name: {'waiting': {
            'reason': 'CrashLoopBackOff',
            'message': 'back-off %s restarting failed container=%s pod=%s_%s(%s)'.format([
              c.backOff, c.name, target.metadata.name, target.metadata.namespace, target.metadata.uid])}}})
    steps:
    - *report
    - event: {type: Warning, reason: BackOff, message: Back-off restarting failed container}

- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-restart
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: restart
    selector:
      matchCEL:
      - *live
      - *notDeleted
      - expression: size(vars.stopped) > 0
    variables:
    - *containers
    - *workIsOver
    - *stopped
    - name: due
      expression: >-
        vars.stopped.transformMapEntry(i, c, {c.name: c.since + [c.backOff, duration('1s')].max()})
    - name: soonest
      expression: vars.due.map(name, vars.due[name]).min()
    - name: changes
      expression: >-
        vars.due.transformMap(name, at, at == vars.soonest, {'running': {'startedAt': Now()}})
    delay:
      durationFrom: {cel: {expression: vars.soonest}}
    steps: [*report]

# A running container whose image is changed starts again, whatever its restart policy. One that a
# real kubelet has started is left alone, as its status may spell the same image in another way.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-change-image
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: image
    selector:
      matchCEL:
      - *live
      - *notDeleted
      - expression: size(vars.outdated) > 0
    variables:
    - name: outdated
      expression: >-
        (target.status.initContainerStatuses + target.status.containerStatuses)
          .filter(s, has(s.state.running) && s.containerID.startsWith('kstage://')
            && (target.spec.initContainers + target.spec.containers)
              .exists(c, c.name == s.name && c.image != s.image))
          .map(s, s.name)
    - *containers
    - name: changes
      expression: >-
        vars.outdated.transformMapEntry(i, name, {name: {'running': {'startedAt': Now()}}})
    delay:
      durationFrom:
        cel:
          expression: >-
            duration(self.metadata.annotations[?'kubelet.kstage.dev/start-time'].orValue('500ms'))
            + duration(self.metadata.annotations[?'kubelet.kstage.dev/pull-time'].orValue('2s'))
    steps: [*report]

# Other packs keep in this lane what they need only under a base that restarts nothing.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: pod-has-restart-policy
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: without-kubelet
    priority: 1
    selector: {}

# Readiness follows the gates. The control plane clears it while the node is down.

- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: pod-readiness
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    selector:
      matchCEL:
      - expression: self.status.phase == 'Running' && 'ContainersReady' in vars.holding
      - expression: >-
          ('Ready' in vars.holding)
          != self.spec.readinessGates.all(gate, gate.conditionType in vars.holding)
      matchExtraResources:
      - resourceRef: {apiGroup: v1, kind: Node}
        selector:
          matchCEL:
          - expression: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    variables:
    - name: holding
      expression: target.status.conditions.filter(c, c.status == 'True').map(c, c.type)
    - *containers
    - {name: changes, expression: "{}"}
    steps: [*report]

# Ending, in a lane of its own, so that no hold keeps a pod from going.

# A container that waits for its environment stops asking for it.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: container-give-up
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: end
    priority: 1
    selector:
      matchCEL:
      - *live
      - *deleted
      - *accepted
      - expression: size(vars.changes) > 0
    variables:
    - *containers
    - name: changes
      expression: >-
        vars.containers.transformMapEntry(i, c,
          c.state.?waiting.?reason == optional.of('CreateContainerConfigError'),
          {c.name: {'waiting': {'reason': 'ContainerCreating'}}})
    steps: [*report]

# Stops all containers of a deleted pod, or the sidecars of one whose work is over.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: pod-stop
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: end
    selector:
      matchCEL:
      - *live
      - expression: vars.deleted || vars.workIsOver
    variables:
    - *containers
    - *workIsOver
    - name: deleted
      expression: has(target.metadata.deletionTimestamp)
    - name: grace
      expression: >-
        duration(string(target.metadata.?deletionGracePeriodSeconds
          .or(target.spec.?terminationGracePeriodSeconds).orValue(0)) + 's')
    - name: stopTime
      expression: >-
        target.metadata.annotations[?'kubelet.kstage.dev/stop-time'].optMap(text, duration(text))
          .orValue(vars.workIsOver ? duration('0s') : vars.grace)
    # Killed at the end of the grace period; or work that is cut short; or a server that shuts down.
    - name: exitCodes
      expression: >-
        vars.containers.transformMapEntry(i, c, {c.name:
          vars.stopTime >= vars.grace ? 137
          : c.role == 'init' || c.role == 'main' && target.spec.restartPolicy != 'Always' ? 143
          : 0})
    - name: changes
      expression: >-
        vars.containers.transformMapEntry(i, c, !has(c.state.terminated) && (c.hasRun || vars.deleted), {c.name:
          has(c.state.running) ? {'terminated': {
            'exitCode': vars.exitCodes[c.name],
            'reason': vars.exitCodes[c.name] == 0 ? 'Completed' : 'Error',
            'startedAt': c.state.running.startedAt, 'finishedAt': Now()}}
          : c.hasRun ? c.lastState
          : {'terminated': {
            'exitCode': 137, 'reason': 'ContainerStatusUnknown',
            'message': 'The pod was deleted before the container had started'}}})
    delay:
      durationFrom:
        cel:
          expression: >-
            !vars.containers.exists(c, has(c.state.running)) ? Now()
            : (vars.deleted ? self.metadata.deletionTimestamp - vars.grace : Now())
              + [vars.stopTime, vars.grace].min()
    steps: [*report]

# Finalizers are left to their owners.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: pod-delete
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: end
    selector:
      matchCEL:
      - *deleted
      - expression: "!(self.status.phase in ['Pending', 'Running'])"
    steps:
    - delete: true

# Nodes, as in the pack `fast`.

- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: node-initialize
  spec:
    resourceRef: {apiGroup: v1, kind: Node}
    selector:
      matchCEL:
      - expression: "!self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"
    variables:
    - name: addressTypes
      expression: self.status.addresses.map(a, a.type)
    # The conditions that return now, after an outage. The others have held from the start.
    - name: lapsed
      expression: >-
        self.status.conditions
          .filter(c, c.status == 'Unknown' || c.type == 'Ready' && self.status.phase == 'Running')
          .map(c, c.type)
    steps:
    - patch:
        subresource: status
        root: status
        # What the node's manifest already says of itself is left as it is.
        template: |
          phase: Running
          conditions:
          {{- range NodeConditions }}
            {{- $since := in (var "lapsed") .type | ternary Now $.metadata.creationTimestamp | default Now }}
          - {{ toJson (merge (dict "lastHeartbeatTime" Now "lastTransitionTime" $since) .) }}
          {{- end }}

          {{- $addresses := list }}
          {{- range $type, $address := dict "InternalIP" NodeIP "Hostname" NodeName }}
            {{- if and $address (not (in (var "addressTypes") $type)) }}
              {{- $addresses = prepend $addresses (dict "type" $type "address" $address) }}
            {{- end }}
          {{- end }}
          {{- if $addresses }}
          addresses: {{ toJson $addresses }}
          {{- end }}
          {{- if NodePort }}
          daemonEndpoints: {kubeletEndpoint: {Port: {{ NodePort }}}}
          {{- end }}

          {{- range $field := list "allocatable" "capacity" }}
            {{- if not (index $.status $field) }}
          {{ $field }}: {cpu: 1k, memory: 1Ti, pods: 1M}
            {{- end }}
          {{- end }}

          {{- $info := .status.nodeInfo | default dict }}
          nodeInfo:
            architecture: {{ $info.architecture | default "amd64" | Quote }}
            operatingSystem: {{ $info.operatingSystem | default "linux" | Quote }}
          {{- range $part := list "containerRuntime" "kernel" "kubeProxy" "kubelet" }}
            {{- $field := print $part "Version" }}
            {{ $field }}: {{ index $info $field | default (print "kwok-" Version) | Quote }}
          {{- end }}

# The node's Lease shows that it is alive, so its status is touched only now and then.
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata:
    name: node-heartbeat-with-lease
  spec:
    resourceRef: {apiGroup: v1, kind: Node}
    selector:
      matchCEL:
      - expression: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    delay:
      durationMilliseconds: 600000
      jitterDurationMilliseconds: 610000
    steps:
    - patch:
        subresource: status
        root: status
        # Only times, so that it undoes nothing that another lane has set.
        template: |
          conditions:
          {{- range .status.conditions }}
          - {type: {{ Quote .type }}, lastHeartbeatTime: {{ Quote Now }}}
          {{- end }}
