# Pods live as under a kubelet: init containers, probes, restarts, readiness gates and grace periods.
#
# A Stage for pods says only what happens to which containers, in its variable `changes`. The step
# `report` derives the whole status from that. The Stages are under `items`, and the terms that
# they use are defined once, under `definitions`.
apiVersion: v1
kind: List

definitions: &definitions

# ---- The pod and its annotations

- name: deleted
  expression: has(target.metadata.deletionTimestamp)
- name: expired
  expression: target.status.reason == 'DeadlineExceeded'
- name: ending
  expression: vars.deleted || vars.expired
- name: deadline
  expression: target.status.startTime + vars.seconds(target.spec.activeDeadlineSeconds)
- name: closedGates
  expression: >-
    target.spec.readinessGates.map(gate, gate.conditionType).filter(type, !vars.conditionIs(type, 'True'))
- name: conditionIs
  parameters: [type, status]
  expression: target.status.conditions.exists(c, c.type == type && c.status == status)
- name: setting
  parameters: [key]
  expression: target.metadata.annotations[?('kubelet.kstage.dev/' + key)]
- name: time
  parameters: [key, otherwise]
  expression: duration(vars.setting(key).orValue(otherwise))
- name: startTime
  expression: vars.time('start-time', '500ms')
- name: pullTime
  expression: vars.time('pull-time', '2s')
- name: seconds
  parameters: [count]
  expression: duration(string(count) + 's')

# ---- Containers

# All of them, init containers first: as the pod declares them, and with their status.
- name: declared
  expression: >-
    target.spec.initContainers.map(spec,
      {'name': spec.name, 'spec': spec, 'role': spec.restartPolicy == 'Always' ? 'sidecar' : 'init'})
    + target.spec.containers.map(spec, {'name': spec.name, 'spec': spec, 'role': 'main'})
- name: containers
  expression: >-
    vars.declared.map(c, cel.bind(status, vars.statusOf(c), vars.withStatus(c, status,
      has(status.state.running) || has(status.state.terminated) || has(status.lastState.terminated))))
- name: statusOf
  parameters: [c]
  expression: >-
    (target.status.initContainerStatuses + target.status.containerStatuses).filter(s, s.name == c.name).first()
      .orValue({'state': {}, 'lastState': {}, 'restartCount': 0, 'ready': false, 'started': false})
- name: withStatus
  parameters: [c, status, hasRun]
  expression: >-
    {
      'name': c.name, 'spec': c.spec, 'role': c.role, 'status': status, 'state': status.state,
      'hasRun': hasRun,
      'running': has(status.state.running),
      'started': has(status.state.running) && (!has(c.spec.startupProbe) || status.started == true || status.ready),
      'succeeded': has(status.state.terminated) && status.state.terminated.exitCode == 0,
      'finished': has(status.state.terminated) && !vars.restarts(c.role, status.state.terminated.exitCode)
    }
- name: restarts
  parameters: [role, exitCode]
  expression: >-
    !vars.ending && (role == 'sidecar'
      || role == 'main' && target.spec.restartPolicy == 'Always'
      || exitCode != 0 && target.spec.restartPolicy != 'Never')
# A container's own annotation, or else, for a main container, that of the pod.
- name: settingOf
  parameters: [c, key]
  expression: "vars.setting(key + '.' + c.name).or(c.role == 'main' ? vars.setting(key) : optional.none())"
# The init containers that the others still wait for. A sidecar only has to start.
- name: awaited
  parameters: [containers]
  expression: >-
    containers.filter(c, c.role == 'init' && !c.succeeded
      || c.role == 'sidecar' && (!c.hasRun
        || has(c.spec.startupProbe) && !c.started && !containers.exists(m, m.role == 'main' && m.hasRun)))
# Those whose turn it is to start: the next init container, or else the main ones.
- name: next
  expression: >-
    vars.awaited(vars.containers).first().optMap(c, [c])
      .orValue(vars.containers.filter(c, c.role == 'main'))
      .filter(c, !c.hasRun)
- name: onlySidecarsRemain
  parameters: [containers]
  expression: >-
    containers.all(c, c.role != 'main' || c.finished)
    || containers.exists(c, c.role == 'init' && c.finished && !c.succeeded)
- name: workIsOver
  expression: vars.onlySidecarsRemain(vars.containers)

# ---- What can happen to a container: the values of the map `changes`. A probe's verdict is
# {'started': true} or {'ready': ...}.

- name: runs
  expression: "{'state': {'running': {'startedAt': Now()}}}"
- name: waits
  parameters: [why]
  expression: "{'state': {'waiting': why}}"
- name: exits
  parameters: [c, exitCode]
  expression: >-
    {'state': {'terminated': {
      'exitCode': exitCode, 'reason': exitCode == 0 ? 'Completed' : 'Error',
      'startedAt': c.state.running.startedAt, 'finishedAt': Now()}}}

# ---- Stopping and restarting

- name: grace
  expression: >-
    vars.seconds(target.metadata.?deletionGracePeriodSeconds
      .or(target.spec.?terminationGracePeriodSeconds).orValue(0))
- name: timeToStop
  parameters: [grace]
  expression: >-
    [grace, vars.setting('stop-time').optMap(text, duration(text))
      .orValue(vars.workIsOver ? duration('0s') : grace)].min()
# Killed at the end of the grace period; or work that is cut short; or a server that shuts down.
- name: isStopped
  parameters: [c, grace]
  expression: >-
    vars.exits(c, vars.timeToStop(grace) == grace ? 137
      : c.role == 'init' || c.role == 'main' && target.spec.restartPolicy != 'Always' ? 143
      : 0)
# The containers that will restart.
- name: stopped
  expression: vars.containers.filter(c, c.hasRun && !c.running && !c.finished && !vars.workIsOver)
- name: lastRun
  parameters: [c]
  expression: "has(c.state.terminated) ? c.state.terminated : c.status.lastState.terminated"
# None after the first run or a long one. Otherwise it doubles, up to five minutes.
- name: backOff
  parameters: [c]
  expression: >-
    c.status.restartCount == 0 || vars.lastRun(c).finishedAt - vars.lastRun(c).startedAt >= duration('10m')
    ? duration('0s')
    : vars.seconds(math.least(300, math.bitShiftLeft(
        vars.time('back-off', '10s').getSeconds(), math.least(c.status.restartCount - 1, 9))))

# ---- Probes. Their times are seconds since the container started.

- name: hasProbes
  expression: >-
    vars.declared.exists(c, has(c.spec.readinessProbe) || has(c.spec.livenessProbe) || has(c.spec.startupProbe))
- name: never
  expression: "1000000000"
# The containers that are running and have yet to pass their startup probe.
- name: startingUp
  expression: vars.containers.filter(c, c.running && !c.started).map(c, vars.probe(c, 'startup', 0))
# The other probes begin when that one has passed.
- name: probes
  parameters: [kind]
  expression: >-
    vars.containers.filter(c, c.started && (kind + 'Probe') in c.spec).map(c, vars.probe(c, kind,
      has(c.spec.startupProbe) ? cel.bind(p, vars.probe(c, 'startup', 0), vars.nextTry(p, p.from)) : 0))
# It is tried at `first` and then every `period`, and passes from `from` until `until`.
- name: probe
  parameters: [c, kind, notBefore]
  expression: >-
    cel.bind(spec, c.spec[kind + 'Probe'],
    cel.bind(words, vars.outcome(c, kind + '-probe').split(' '), {
      'container': c, 'kind': kind,
      'first': math.greatest(spec.initialDelaySeconds, notBefore),
      'period': spec.?periodSeconds.orValue(10),
      'successes': spec.?successThreshold.orValue(1),
      'failures': spec.?failureThreshold.orValue(3),
      'grace': spec.?terminationGracePeriodSeconds.optMap(count, vars.seconds(count)).orValue(vars.grace),
      'from': vars.secondsAfter('from', words, 0),
      'until': vars.secondsAfter('until', words, words == ['fail'] ? 0 : vars.never)
    }))
- name: outcome
  parameters: [c, key]
  expression: >-
    cel.bind(text, vars.settingOf(c, key).orValue('pass'),
      text.matches(r'^(fail|pass( from \d\S*)?( until \d\S*)?)$') ? text
      : error('the annotation kubelet.kstage.dev/%s is "%s", but must be "fail", "pass", or like "pass from 30s until 5m"'
          .format([key, text])))
- name: secondsAfter
  parameters: [word, words, otherwise]
  expression: "word in words ? duration(words[words.indexOf(word) + 1]).getSeconds() : otherwise"
- name: nextTry
  parameters: [p, since]
  expression: p.first + (math.greatest(since - p.first, 0) + p.period - 1) / p.period * p.period
- name: startsInTime
  parameters: [p]
  expression: vars.nextTry(p, p.from) < math.least(vars.nextTry(p, p.until), p.first + p.failures * p.period)
# What `count` tries in a row decide, if so many fit between two times: a list of one or none.
- name: verdict
  parameters: [p, count, since, until]
  expression: >-
    cel.bind(start, p.container.state.running.startedAt, [{
      'probe': p,
      'takes': vars.seconds((count - 1) * p.period),
      'at': start + vars.seconds(vars.nextTry(p, since) + (count - 1) * p.period),
      'expires': start + vars.seconds(vars.nextTry(p, until))
    }]).filter(v, v.at < v.expires)
- name: failures
  parameters: [p]
  expression: vars.verdict(p, p.failures, 0, p.from) + vars.verdict(p, p.failures, p.until, vars.never)
# A Stage for probes lists its `verdicts`. One that is overdue comes of an annotation that has just
# changed, so its tries begin now.
- name: nextVerdict
  expression: >-
    (vars.verdicts.map(v, [v.at >= Now() - duration('2s') ? v.at : Now() + v.takes].filter(at, at < v.expires))
      .flatten() + [Now() + vars.seconds(vars.never)]).min()
- name: decided
  expression: vars.verdicts.filter(v, v.at <= Now() && Now() < v.expires).map(v, v.probe)

# ---- ConfigMaps and Secrets. A Stage lists its `needs`, and reads the `sources` below.

# Every namespace has kube-root-ca.crt, or soon will.
- name: missing
  expression: >-
    vars.needs.filter(need, need.kind == 'secret'
      ? !extra.secrets.exists(s, s.metadata.name == need.name)
      : !extra.configMaps.exists(m, m.metadata.name == need.name) && need.name != 'kube-root-ca.crt')

# ---- The containers after `changes`

- name: after
  expression: vars.containers.map(c, vars.changed(c, vars.changes[?c.name].orValue({})))
- name: changed
  parameters: [c, change]
  expression: >-
    cel.bind(state, change.?state.orValue(c.state),
      vars.withStatus(c, vars.statusAfter(c, change, state, has(change.state) && has(state.running)),
        c.hasRun || has(state.running)))
# `begins` says that a new run begins, which has passed no probe yet. A run keeps its image.
- name: statusAfter
  parameters: [c, change, state, begins]
  expression: >-
    cel.bind(started,
      has(state.running) && (!has(c.spec.startupProbe) || !begins && change.?started.orValue(c.started)), {
      'image': !begins && (c.running || has(c.state.terminated)) ? c.status.image : c.spec.image,
      'state': state,
      'lastState': vars.lastStateAfter(c, state, begins),
      'restartCount': c.status.restartCount + (begins && c.hasRun ? 1 : 0),
      'started': started,
      'ready': c.role == 'init' ? has(state.terminated) && state.terminated.exitCode == 0
        : started && (!has(c.spec.readinessProbe) || !begins && change.?ready.orValue(c.status.ready))
    })
# A run becomes the last state on the way to a restart, and comes back if that is called off.
- name: lastStateAfter
  parameters: [c, state, begins]
  expression: >-
    c.running && begins ? vars.exits(c, 0).state
    : has(c.state.terminated) && !has(state.terminated) ? c.state
    : has(c.state.waiting) && has(state.terminated) ? {}
    : c.status.lastState

# ---- The pod after `changes`

- name: ended
  expression: vars.onlySidecarsRemain(vars.after) && !vars.after.exists(c, c.running)
- name: failed
  expression: vars.expired || vars.after.exists(c, c.role != 'sidecar' && c.finished && !c.succeeded)
- name: phase
  expression: >-
    vars.ended ? optional.of(vars.failed ? 'Failed' : 'Succeeded')
    : vars.after.all(c, c.role != 'main' || c.hasRun) ? optional.of('Running')
    : optional.none()
- name: hasSandbox
  expression: >-
    !vars.ended && vars.after.exists(c,
      c.hasRun || c.state.?waiting.reason.orValue('') == 'CreateContainerConfigError')
- name: incomplete
  expression: vars.awaited(vars.after).map(c, c.name)
- name: unready
  expression: vars.after.filter(c, c.role != 'init' && !c.status.ready).map(c, c.name)
- name: initialized
  expression: >-
    vars.ended && !vars.failed ? {'status': 'True', 'reason': 'PodCompleted'}
    : vars.trueUnless(vars.incomplete, 'ContainersNotInitialized', 'containers with incomplete status')
- name: containersReady
  expression: >-
    vars.ended && !vars.failed ? {'status': 'False', 'reason': 'PodCompleted'}
    : vars.ended && vars.after.exists(c, c.hasRun) ? {'status': 'False', 'reason': 'PodFailed'}
    : vars.trueUnless(vars.unready, 'ContainersNotReady', 'containers with unready status')
- name: podReady
  expression: >-
    size(vars.unready) > 0 ? vars.containersReady
    : vars.trueUnless(vars.closedGates, 'ReadinessGatesNotReady', 'readiness gates that are not True')
- name: trueUnless
  parameters: [names, reason, what]
  expression: >-
    size(names) == 0 ? {'status': 'True'}
    : {'status': 'False', 'reason': reason, 'message': what + ': [' + names.join(' ') + ']'}
- name: condition
  parameters: [type, now]
  expression: >-
    {
      'type': type, 'status': now.status,
      'reason': now.?reason.orValue(null), 'message': now.?message.orValue(null),
      ?'lastTransitionTime': vars.conditionIs(type, now.status) ? optional.none() : optional.of(Now())
    }
- name: conditions
  expression: >-
    [
      vars.condition('ContainersReady', vars.containersReady),
      vars.condition('Initialized', vars.initialized),
      vars.condition('PodReadyToStartContainers', {'status': vars.hasSandbox ? 'True' : 'False'}),
      vars.condition('PodScheduled', {'status': 'True'}),
      vars.condition('Ready', vars.podReady)
    ]
# Only this reads the pod's UID, so all that comes before is computed once for pods that are alike.
- name: reported
  parameters: [c]
  expression: >-
    {
      'name': c.name, 'image': c.status.image, 'state': c.state, 'lastState': c.status.lastState,
      'restartCount': c.status.restartCount, 'started': c.status.started, 'ready': c.status.ready,
      ?'containerID': c.hasRun
        ? optional.of('kstage://' + sha256('%s %s %d'.format([target.metadata.uid, c.name, c.status.restartCount])))
        : optional.none()
    }
- name: status
  expression: >-
    {
      ?'phase': vars.phase,
      ?'initContainerStatuses': optional.ofNonZeroValue(vars.after.map(c, c.role != 'main', vars.reported(c))),
      'containerStatuses': vars.after.map(c, c.role == 'main', vars.reported(c)),
      'conditions': vars.conditions
    }

shared:
- &stage {apiVersion: kwok.x-k8s.io/v1alpha1, kind: Stage}
- &forPods {resourceRef: {apiGroup: v1, kind: Pod}, definitions: *definitions}

- &live {expression: "self.status.phase in ['Pending', 'Running']"}
- &accepted {expression: size(self.status.containerStatuses) > 0}
- &notEnding {expression: "!vars.ending"}
- &probed {expression: vars.hasProbes}

- &sources
  - name: configMaps
    resourceRef: {apiGroup: v1, kind: ConfigMap}
    count: &any {min: 0}
    selector: &needed
      matchCEL:
      - expression: self.metadata.name in vars.needs.map(need, need.name)
  - {name: secrets, resourceRef: {apiGroup: v1, kind: Secret}, count: *any, selector: *needed}

# Writes the status. The template adds what a pod gets only once.
- &report
  patch:
    subresource: status
    root: status
    expression: vars.status
    template: |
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

# ---- Starting and running, in the lane `main`, where a hold of yours keeps a pod from starting

- <<: *stage
  metadata: {name: pod-accept}
  spec:
    <<: *forPods
    selector:
      matchCEL: [expression: size(self.status.containerStatuses) == 0, *live, *notEnding]
    variables:
    - name: reason
      expression: "size(target.spec.initContainers) > 0 ? 'PodInitializing' : 'ContainerCreating'"
    - name: changes
      expression: "vars.containers.transformMapEntry(i, c, {c.name: vars.waits({'reason': vars.reason})})"
    steps: [*report]

# It changes nothing, so it rests, and holds the lane until the last source exists.
- <<: *stage
  metadata: {name: pod-wait-for-volumes}
  spec:
    <<: *forPods
    priority: 2
    selector:
      matchCEL:
      - &pending {expression: self.status.phase == 'Pending'}
      - *notEnding
      - *accepted
      - expression: vars.needs.exists(need, need.name != 'kube-root-ca.crt')
      - &nothingHasRun {expression: "!vars.containers.exists(c, c.hasRun)"}
      - expression: size(vars.missing) > 0
      matchExtraResources: *sources
    variables:
    - name: needs
      expression: >-
        target.spec.volumes.map(v,
          [{'kind': 'configmap', 'name': v.configMap.name, 'optional': v.configMap.optional},
           {'kind': 'secret', 'name': v.secret.secretName, 'optional': v.secret.optional}]
          + v.projected.sources.map(s,
            [{'kind': 'configmap', 'name': s.configMap.name, 'optional': s.configMap.optional},
             {'kind': 'secret', 'name': s.secret.name, 'optional': s.secret.optional}]).flatten())
        .flatten().filter(need, need.name != '' && need.optional != true)
    steps:
    - event: {type: Warning, reason: FailedMount, message: A volume needs a ConfigMap or a Secret that does not exist}

# Likewise for claims. That of an ephemeral volume must be the pod's own.
- <<: *stage
  metadata: {name: pod-wait-for-claims}
  spec:
    <<: *forPods
    priority: 3
    selector:
      matchCEL:
      - expression: self.spec.volumes.exists(v, has(v.persistentVolumeClaim) || has(v.ephemeral))
      - *pending
      - *notEnding
      - *accepted
      - *nothingHasRun
      - expression: size(vars.lacking) > 0
      matchExtraResources:
      - name: bound
        resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
        count: *any
        selector:
          matchCEL:
          - expression: self.?status.phase.orValue('') == 'Bound' && !has(self.metadata.deletionTimestamp)
          - expression: self.metadata.name in vars.claims
          - expression: "!(self.metadata.name in vars.ephemeral) || owns(target, self)"
    variables:
    - name: ephemeral
      expression: target.spec.volumes.map(v, has(v.ephemeral), target.metadata.name + '-' + v.name)
    - name: claims
      expression: target.spec.volumes.map(v, has(v.persistentVolumeClaim), v.persistentVolumeClaim.claimName) + vars.ephemeral
    - name: lacking
      expression: vars.claims.filter(name, !extra.bound.exists(claim, claim.metadata.name == name))
    steps:
    - event:
        type: Warning
        reason: FailedMount
        messageTemplate: 'These claims are missing or not bound for the pod: {{ join ", " (var "lacking") }}'

# A container that lacks a source of its environment says which, and starts once it has them all.
- <<: *stage
  metadata: {name: container-wait-for-environment}
  spec:
    <<: *forPods
    priority: 1
    selector:
      matchCEL: [*live, *notEnding, *accepted, expression: size(vars.needs) > 0, expression: size(vars.news) > 0]
      matchExtraResources: *sources
    variables:
    - name: needs
      expression: >-
        vars.next.map(c,
          (c.spec.envFrom.map(e, {'configmap': e.configMapRef, 'secret': e.secretRef})
           + c.spec.env.map(e, {'configmap': e.valueFrom.configMapKeyRef, 'secret': e.valueFrom.secretKeyRef}))
          .map(refs, refs.transformList(kind, ref, ref.name != '' && ref.optional != true,
            {'container': c.name, 'kind': kind, 'name': ref.name})))
        .flatten(2)
    - name: complaint
      parameters: [c]
      expression: >-
        vars.missing.filter(need, need.container == c.name).first()
          .optMap(need, '%s "%s" not found'.format([need.kind, need.name])).orValue('')
    - name: news
      expression: vars.next.filter(c, vars.complaint(c) != c.state.waiting.message)
    - name: changes
      expression: >-
        vars.news.transformMapEntry(i, c, {c.name: vars.complaint(c) == '' ? vars.runs
          : vars.waits({'reason': 'CreateContainerConfigError', 'message': vars.complaint(c)})})
    steps: [*report]

- <<: *stage
  metadata: {name: container-start}
  spec:
    <<: *forPods
    lane: main
    selector:
      matchCEL: [*live, *notEnding, *accepted, expression: size(vars.starting) > 0]
      matchExtraResources:
      - {name: node, resourceRef: {apiGroup: v1, kind: Node}, count: *any}
    variables:
    - name: starting
      expression: vars.next.filter(c, c.state.waiting.reason != 'CreateContainerConfigError')
    - name: presentImages
      expression: >-
        extra.node.map(node, node.status.images.map(image, image.names)).flatten(2)
        + vars.containers.filter(c, c.hasRun).map(c, c.spec.image)
    - name: pulls
      expression: vars.starting.exists(c, c.spec.imagePullPolicy != 'Never' && !(c.spec.image in vars.presentImages))
    - name: changes
      expression: "vars.starting.transformMapEntry(i, c, {c.name: vars.runs})"
    delay:
      durationFrom: {cel: {expression: "vars.startTime + (vars.pulls ? vars.pullTime : duration('0s'))"}}
    steps: [*report]

# It yields to all else in the lane. As it waits for a deadline, it loses no time by that.
- <<: *stage
  metadata: {name: container-exit}
  spec:
    <<: *forPods
    priority: -1
    selector:
      matchCEL: [*live, expression: size(vars.thatExit) > 0, expression: size(vars.runsThatEnd) > 0]
    variables:
    - name: ofJob
      expression: target.metadata.ownerReferences.exists(owner, owner.kind == 'Job' && owner.apiVersion.startsWith('batch/'))
    - name: thatExit
      expression: >-
        vars.declared.filter(c, c.role == 'init' || c.role == 'main' && vars.ofJob
          || vars.settingOf(c, 'run-time').hasValue() || vars.settingOf(c, 'exit-code').hasValue()).map(c, c.name)
    - name: runsThatEnd
      expression: >-
        vars.containers.filter(c, c.running && c.name in vars.thatExit)
          .map(c, {
            'container': c,
            'code': int(vars.settingOf(c, 'exit-code').orValue('0')),
            'at': c.state.running.startedAt
              + duration(vars.settingOf(c, 'run-time').orValue(c.role == 'init' ? '1s' : '5s'))
          })
    - name: soonest
      expression: vars.runsThatEnd.map(run, run.at).min()
    - name: changes
      expression: >-
        vars.runsThatEnd.transformMapEntry(i, run, run.at == vars.soonest,
          {run.container.name: vars.exits(run.container, run.code)})
    delay: &untilSoonest {durationFrom: {cel: {expression: vars.soonest}}}
    steps: [*report]

# ---- Probes. No Stage runs for a try, only for a verdict.

- <<: *stage
  metadata: {name: container-pass-probe}
  spec:
    <<: *forPods
    lane: probe-passes
    selector: &hasVerdicts
      matchCEL: [*probed, *live, *notEnding, expression: size(vars.verdicts) > 0]
    variables:
    - name: verdicts
      expression: >-
        (vars.startingUp.map(p, vars.startsInTime(p), vars.verdict(p, 1, p.from, vars.never))
         + vars.probes('readiness').map(p, !p.container.status.ready, vars.verdict(p, p.successes, p.from, p.until)))
        .flatten()
    - name: changes
      expression: >-
        vars.decided.transformMapEntry(i, p, {p.container.name: {p.kind == 'startup' ? 'started' : 'ready': true}})
    delay: &untilNextVerdict {durationFrom: {cel: {expression: vars.nextVerdict}}}
    steps: [*report]

- <<: *stage
  metadata: {name: container-turn-unready}
  spec:
    <<: *forPods
    lane: probe-fails
    selector: *hasVerdicts
    variables:
    - name: verdicts
      expression: vars.probes('readiness').map(p, p.container.status.ready, vars.failures(p)).flatten()
    - name: changes
      expression: "vars.decided.distinct().transformMapEntry(i, p, {p.container.name: {'ready': false}})"
    delay: *untilNextVerdict
    steps:
    - *report
    - &unhealthy
      event:
        type: Warning
        reason: Unhealthy
        messageTemplate: >-
          {{ range $i, $p := var "decided" }}{{ if $i }} {{ end -}}
          {{ title $p.kind }} probe failed for container {{ $p.container.name }}.{{ end }}

# The container is told to stop, which takes its time, and then restarts by its policy.
- <<: *stage
  metadata: {name: container-kill-unhealthy}
  spec:
    <<: *forPods
    lane: probe-kills
    selector: *hasVerdicts
    variables:
    - name: verdicts
      expression: >-
        (vars.startingUp.map(p, !vars.startsInTime(p), vars.verdict(p, p.failures, 0, vars.never))
         + vars.probes('liveness').map(p, vars.failures(p)))
        .flatten()
        .map(v, cel.bind(stop, vars.timeToStop(v.probe.grace),
          {'probe': v.probe, 'takes': v.takes + stop, 'at': v.at + stop, 'expires': v.expires + stop}))
    - name: changes
      expression: >-
        vars.decided.distinct().transformMapEntry(i, p, {p.container.name: vars.isStopped(p.container, p.grace)})
    delay: *untilNextVerdict
    steps: [*report, *unhealthy]

# Readiness follows the gates. The control plane clears it while the node is down.
- <<: *stage
  metadata: {name: pod-readiness}
  spec:
    <<: *forPods
    selector:
      matchCEL:
      - expression: self.status.phase == 'Running' && vars.conditionIs('ContainersReady', 'True')
      - expression: vars.conditionIs('Ready', 'True') != (size(vars.closedGates) == 0)
      matchExtraResources:
      - resourceRef: {apiGroup: v1, kind: Node}
        selector:
          matchCEL:
          - expression: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    variables: [{name: changes, expression: "{}"}]
    steps: [*report]

# ---- Restarting

- <<: *stage
  metadata: {name: container-back-off}
  spec:
    <<: *forPods
    lane: restart
    priority: 1
    selector:
      matchCEL: [*live, *notEnding, &someStopped {expression: size(vars.stopped) > 0}, expression: size(vars.changes) > 0]
    variables:
    - name: changes
      expression: >-
        vars.stopped.transformMapEntry(i, c, has(c.state.terminated) && vars.backOff(c) > duration('0s'),
          {c.name: vars.waits({
            'reason': 'CrashLoopBackOff',
            'message': 'back-off %s restarting failed container=%s pod=%s_%s(%s)'.format([
              vars.backOff(c), c.name, target.metadata.name, target.metadata.namespace, target.metadata.uid])})})
    steps:
    - *report
    - event: {type: Warning, reason: BackOff, message: Back-off restarting failed container}

- <<: *stage
  metadata: {name: container-restart}
  spec:
    <<: *forPods
    lane: restart
    selector:
      matchCEL: [*live, *notEnding, *someStopped]
    variables:
    - name: due
      expression: >-
        vars.stopped.transformMapEntry(i, c, {c.name: vars.lastRun(c).finishedAt + [vars.backOff(c), duration('1s')].max()})
    - name: soonest
      expression: vars.due.map(name, vars.due[name]).min()
    - name: changes
      expression: vars.due.transformMap(name, at, at == vars.soonest, vars.runs)
    delay: *untilSoonest
    steps: [*report]

# A running container whose image is changed starts again, whatever its restart policy. One that a
# real kubelet has started is left alone, as its status may spell the same image in another way.
- <<: *stage
  metadata: {name: container-change-image}
  spec:
    <<: *forPods
    lane: image
    selector:
      matchCEL: [*live, *notEnding, expression: size(vars.outdated) > 0]
    variables:
    - name: outdated
      expression: >-
        vars.containers.filter(c,
          c.running && c.status.image != c.spec.image && c.status.containerID.startsWith('kstage://'))
    - name: changes
      expression: "vars.outdated.transformMapEntry(i, c, {c.name: vars.runs})"
    delay: {durationFrom: {cel: {expression: vars.startTime + vars.pullTime}}}
    steps: [*report]

# Other packs keep in this lane what they need only under a base that restarts nothing.
- <<: *stage
  metadata: {name: pod-has-restart-policy}
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    lane: without-kubelet
    priority: 1
    selector: {}

# ---- Ending, in lanes of its own, so that no hold keeps a pod from going

# With this reason the pod is `ending`, and fails once its containers have stopped.
- <<: *stage
  metadata: {name: pod-exceed-deadline}
  spec:
    <<: *forPods
    lane: deadline
    selector:
      matchCEL:
      - expression: has(self.spec.activeDeadlineSeconds) && has(self.status.startTime)
      - *live
      - *notEnding
    delay: {durationFrom: {cel: {expression: vars.deadline}}}
    steps:
    - event: {type: Normal, reason: DeadlineExceeded, message: The pod has run past its activeDeadlineSeconds}
    - patch:
        subresource: status
        root: status
        template: "{reason: DeadlineExceeded, message: The pod has run past its activeDeadlineSeconds}"

# A container that waits for its environment stops asking for it.
- <<: *stage
  metadata: {name: container-give-up}
  spec:
    <<: *forPods
    lane: end
    priority: 1
    selector:
      matchCEL: [expression: vars.ending, *live, *accepted, expression: size(vars.changes) > 0]
    variables:
    - name: changes
      expression: >-
        vars.containers.transformMapEntry(i, c,
          c.state.?waiting.reason.orValue('') == 'CreateContainerConfigError',
          {c.name: vars.waits({'reason': 'ContainerCreating'})})
    steps: [*report]

# Stops all containers of a pod that is ending, or the sidecars of one whose work is over.
- <<: *stage
  metadata: {name: pod-stop}
  spec:
    <<: *forPods
    lane: end
    selector:
      matchCEL: [*live, expression: vars.ending || vars.workIsOver]
    variables:
    - name: since
      expression: "vars.expired ? vars.deadline : vars.deleted ? target.metadata.deletionTimestamp - vars.grace : Now()"
    - name: changes
      expression: >-
        vars.containers.transformMapEntry(i, c, !has(c.state.terminated) && (c.hasRun || vars.ending), {c.name:
          c.running ? vars.isStopped(c, vars.grace)
          : c.hasRun ? {'state': c.status.lastState}
          : {'state': {'terminated': {
            'exitCode': 137, 'reason': 'ContainerStatusUnknown',
            'message': (vars.expired ? 'The deadline passed' : 'The pod was deleted') + ' before the container had started'}}}})
    delay:
      durationFrom:
        cel:
          expression: "vars.containers.exists(c, c.running) ? vars.since + vars.timeToStop(vars.grace) : Now()"
    steps: [*report]

# Finalizers are left to their owners.
- <<: *stage
  metadata: {name: pod-delete}
  spec:
    <<: *forPods
    lane: end
    selector:
      matchCEL:
      - expression: vars.deleted
      - expression: "!(self.status.phase in ['Pending', 'Running'])"
    steps:
    - delete: true

# ---- Nodes, as in the pack `fast`

- <<: *stage
  metadata: {name: node-initialize}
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
- <<: *stage
  metadata: {name: node-heartbeat-with-lease}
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
        expression: >-
          {'conditions': target.status.conditions.map(c, {'type': c.type, 'lastHeartbeatTime': Now()})}
