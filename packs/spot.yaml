# The cloud takes spot nodes back: first a notice, then a taint, then the node goes.
apiVersion: v1
kind: List

shared:
- &stage {apiVersion: kwok.x-k8s.io/v1alpha1, kind: Stage}
- &forNodes
  resourceRef: {apiGroup: v1, kind: Node}
  definitions:
  - name: isSpot
    expression: >-
      {'spot.kstage.dev/enabled': 'true',
       'karpenter.sh/capacity-type': 'spot',
       'eks.amazonaws.com/capacityType': 'SPOT',
       'cloud.google.com/gke-spot': 'true',
       'kubernetes.azure.com/scalesetpriority': 'spot'}
        .exists(key, value, target.metadata.labels[?key].orValue('') == value)
  - name: setting
    parameters: [key]
    expression: target.metadata.annotations[?('spot.kstage.dev/' + key)]
  - name: time
    parameters: [key, otherwise]
    expression: vars.setting(key).optMap(text, duration(text)).orValue(otherwise)
  # The notice is this annotation. The other times count back from it, so they survive a restart.
  - name: reclaimAt
    expression: vars.setting('reclaim-at').optMap(text, timestamp(text))
  - name: noticeTime
    expression: vars.time('notice-time', duration('2m'))

items:
# Each selector reads its Stage's settings, so that a bad one is reported and the node stays.
- <<: *stage
  metadata: {name: spot-give-notice}
  spec:
    <<: *forNodes
    lane: spot
    selector:
      matchCEL:
      - expression: vars.isSpot && !vars.reclaimAt.hasValue()
      - expression: >-
          [duration('0s'), vars.shortest, vars.longest].isSorted() && vars.noticeTime >= duration('0s') ? true
          : error('the times under spot.kstage.dev/ must not be negative, nor min-lifetime above max-lifetime')
    variables:
    - name: shortest
      expression: vars.time('min-lifetime', [duration('10m'), vars.time('max-lifetime', duration('10m'))].min())
    - name: longest
      expression: vars.time('max-lifetime', [duration('2h'), vars.shortest].max())
    - name: end
      expression: Now() + vars.noticeTime
    delay:
      durationFrom: {cel: {expression: vars.shortest}}
      jitterDurationFrom: {cel: {expression: vars.longest}}
    steps:
    - event: {type: Warning, reason: SpotInterruption, messageTemplate: 'The node will be reclaimed at {{ var "end" }}'}
    - patch:
        root: metadata
        template: 'annotations: {spot.kstage.dev/reclaim-at: {{ Quote (var "end") }}}'

- <<: *stage
  metadata: {name: spot-taint}
  spec:
    <<: *forNodes
    lane: spot
    selector:
      matchCEL:
      - expression: vars.reclaimAt.hasValue() && vars.due <= vars.reclaimAt.value()
      - expression: "!self.spec.taints.exists(taint, taint.key == 'spot.kstage.dev/reclaiming')"
      - expression: >-
          vars.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] ? true
          : error('spot.kstage.dev/taint-effect must be NoSchedule, PreferNoSchedule or NoExecute, not ' + vars.effect)
    variables:
    - name: due
      expression: vars.reclaimAt.value() - vars.noticeTime + vars.time('taint-delay', duration('5s'))
    - name: effect
      expression: vars.setting('taint-effect').orValue('NoSchedule')
    delay: {durationFrom: {cel: {expression: vars.due}}}
    steps:
    - patch:
        root: spec
        template: |
          taints:
          {{- range .spec.taints }}
          - {{ toJson . }}
          {{- end }}
          - {key: spot.kstage.dev/reclaiming, effect: {{ var "effect" }}, timeAdded: {{ Quote Now }}}

- <<: *stage
  metadata: {name: spot-reclaim}
  spec:
    <<: *forNodes
    lane: spot-end
    selector:
      matchCEL:
      - expression: vars.reclaimAt.hasValue() && !has(self.metadata.deletionTimestamp)
    delay: {durationFrom: {cel: {expression: vars.reclaimAt.value()}}}
    steps:
    - delete: true
