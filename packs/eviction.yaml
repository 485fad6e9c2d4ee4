# A node that is short of memory reports MemoryPressure, and evicts pods until it is relieved.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-memory-pressure
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: "'memory' in self.status.allocatable"
    - expression: "!self.status.conditions.exists(c, c.type == 'MemoryPressure' && c.status == 'True')"
    matchExtraResources:
    - resourceRef: {apiGroup: metrics.k8s.io/v1beta1, kind: NodeMetrics}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.metadata.name
        - expression: quantity(self.usage.memory) > target.status.allocatable['memory']
  steps:
  - event: {type: Warning, reason: EvictionThresholdMet, message: The node is short of memory}
  - patch:
      subresource: status
      root: status
      template: |
        conditions:
        - type: MemoryPressure
          status: "True"
          reason: KubeletHasInsufficientMemory
          message: usage is above allocatable memory
          lastTransitionTime: {{ Quote Now }}
---
# A Stage on the node, not on its pods, since those would all go at once.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-evict-pod
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: self.status.conditions.exists(c, c.reason == 'KubeletHasInsufficientMemory')
    # From the pods that are left, since the node's own sample may still count the last victim.
    - expression: >-
        size(vars.candidates) > 0 && vars.users.map(u, u.usage).sum() > self.status.allocatable['memory']
    matchExtraResources:
    - name: pods
      resourceRef: {apiGroup: v1, kind: Pod}
      selector:
        matchCEL:
        - expression: self.status.phase in ['Pending', 'Running']
    - name: samples
      resourceRef: {apiGroup: metrics.k8s.io/v1beta1, kind: PodMetrics}
      selector:
        matchCEL:
        - expression: self.metadata.name in extra.pods.map(pod, pod.metadata.name)
  variables:
  - name: usage
    expression: >-
      extra.samples.transformMapEntry(i, sample, size(sample.containers) > 0, {
        sample.metadata.namespace + '/' + sample.metadata.name:
          sample.containers.map(c, quantity(c.usage.memory)).sum()})
  - name: users
    expression: >-
      extra.pods.map(pod, vars.usage[?(pod.metadata.namespace + '/' + pod.metadata.name)].optMap(usage, {
        'pod': pod,
        'usage': usage,
        'priority': pod.spec.?priority.orValue(0),
        'request': (pod.spec.containers + pod.spec.initContainers.filter(c, c.restartPolicy == 'Always'))
          .map(c, c.resources.requests['memory']).sum()
      })).unwrapOpt()
  # Critical pods and static ones are never evicted.
  - name: candidates
    expression: >-
      vars.users.filter(u,
        u.priority < 2000000000 && !('kubernetes.io/config.mirror' in u.pod.metadata.annotations))
  # The kubelet's order: above their request, then of the lowest priority, then the furthest above.
  - name: greedy
    expression: >-
      vars.candidates.exists(u, u.usage > u.request)
        ? vars.candidates.filter(u, u.usage > u.request) : vars.candidates
  - name: lowest
    expression: vars.greedy.map(u, u.priority).min()
  - name: victim
    expression: >-
      vars.greedy.filter(u, u.priority == vars.lowest)
        .sortBy(u, (u.request - u.usage).asApproximateFloat())[0]
  delay:
    durationMilliseconds: 2000
    durationFrom:
      expressionFrom: .metadata.annotations["eviction.kstage.dev/interval"]
  steps:
  - apply:
      subresource: status
      type: strategic
      template: |
        {{- $victim := var "victim" }}
        {{- $message := printf "The node was low on resource: memory. The pod used %v, and requested %v." $victim.usage $victim.request }}
        apiVersion: v1
        kind: Pod
        metadata: {{ pick $victim.pod.metadata "name" "namespace" | toJson }}
        status:
          phase: Failed
          reason: Evicted
          message: {{ Quote $message }}
          conditions:
          - {type: DisruptionTarget, status: "True", reason: TerminationByKubelet, message: {{ Quote $message }},
             lastTransitionTime: {{ Quote Now }}}
          {{- range list "ContainersReady" "Ready" }}
          - {type: {{ . }}, status: "False", reason: PodFailed, message: null, lastTransitionTime: {{ Quote Now }}}
          {{- end }}
          {{- range $field, $statuses := pick $victim.pod.status "initContainerStatuses" "containerStatuses" }}
          {{ $field }}:
            {{- range $statuses }}
              {{- if .state.running }}
          - <<: {{ omit . "ready" "started" "state" | toJson }}
            ready: false
            started: false
            state:
              terminated:
                reason: Error
                exitCode: 137
                startedAt: {{ Quote .state.running.startedAt }}
                finishedAt: {{ Quote Now }}
              {{- else }}
          - {{ toJson . }}
              {{- end }}
            {{- end }}
          {{- end }}
---
# By its reason, so that pressure which someone else has set is left alone.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-memory-relief
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: self.status.conditions.exists(c, c.reason == 'KubeletHasInsufficientMemory')
    matchExtraResources:
    - resourceRef: {apiGroup: metrics.k8s.io/v1beta1, kind: NodeMetrics}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.metadata.name
        - expression: quantity(self.usage.memory) <= target.status.allocatable['memory']
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        conditions:
        - type: MemoryPressure
          status: "False"
          reason: KubeletHasSufficientMemory
          message: usage is within allocatable memory
          lastTransitionTime: {{ Quote Now }}
