# Nodes turn Ready, pods run and Job pods complete, all at once.
apiVersion: kwok.x-k8s.io/v1alpha1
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
---
# The node's Lease shows that it is alive, so its status is touched only now and then.
apiVersion: kwok.x-k8s.io/v1alpha1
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
      expression: >-
        {'conditions': target.status.conditions.map(c, {'type': c.type, 'lastHeartbeatTime': Now()})}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-ready
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: self.status.phase == 'Pending' && !has(self.metadata.deletionTimestamp)
    - expression: "!self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"
  variables:
  - name: conditions
    expression: "['Initialized', 'Ready', 'ContainersReady'] + target.spec.readinessGates.map(gate, gate.conditionType)"
  steps:
  - patch:
      subresource: status
      root: status
      expression: >-
        cel.bind(now, string(Now()), cel.bind(running, {'running': {'startedAt': now}}, {
          'phase': 'Running',
          'startTime': now,
          'conditions': vars.conditions.map(type, {'type': type, 'status': 'True', 'lastTransitionTime': now}),
          'containerStatuses': target.spec.containers.map(c,
            {'name': c.name, 'image': c.image, 'ready': true, 'restartCount': 0, 'state': running}),
          ?'initContainerStatuses': optional.ofNonZeroValue(target.spec.initContainers.map(c, c.restartPolicy == 'Always'
            ? {'name': c.name, 'image': c.image, 'ready': true, 'restartCount': 0, 'state': running, 'started': true}
            : {'name': c.name, 'image': c.image, 'ready': true, 'restartCount': 0,
               'state': {'terminated': {'reason': 'Completed', 'exitCode': 0, 'startedAt': now, 'finishedAt': now}}}))
        }))
      template: |
        {{- with NodeIPsWith .spec.nodeName }}
        hostIP: {{ Quote (first .) }}
        hostIPs: [{{ range . }}{ip: {{ Quote . }}}, {{ end }}]
        {{- end }}
        {{- with PodIPsWith .spec.nodeName (.spec.hostNetwork | default false) "" "" "" }}
        podIP: {{ Quote (first .) }}
        podIPs: [{{ range . }}{ip: {{ Quote . }}}, {{ end }}]
        {{- end }}
---
# The control plane clears a pod's Ready while its node is out. Only a node that has come back
# restores it, so a pod that you make unready on any other node stays so.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-ready-again
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: self.status.phase == 'Running' && !has(self.metadata.deletionTimestamp)
    - expression: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
    - expression: >-
        (['ContainersReady'] + self.spec.readinessGates.map(gate, gate.conditionType))
          .all(needed, self.status.conditions.exists(c, c.type == needed && c.status == 'True'))
    matchExtraResources:
    - resourceRef: {apiGroup: v1, kind: Node}
      selector:
        matchCEL:
        - expression: >-
            self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True'
              && c.lastTransitionTime > self.metadata.creationTimestamp
              && target.status.conditions.exists(p, p.type == 'Ready' && p.lastTransitionTime <= c.lastTransitionTime))
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        conditions:
        - {type: Ready, status: "True", reason: null, message: null, lastTransitionTime: {{ Quote Now }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-complete
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: self.status.phase == 'Running' && !has(self.metadata.deletionTimestamp)
    - expression: self.metadata.ownerReferences.exists(owner, owner.kind == 'Job')
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        {{- $now := Quote Now }}
        phase: Succeeded
        containerStatuses:
        {{- range .spec.containers }}
        - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: false, started: false, restartCount: 0,
           state: {terminated: {reason: Completed, exitCode: 0, startedAt: {{ $now }}, finishedAt: {{ $now }}}}}
        {{- end }}
---
# Ends the grace period. Finalizers are left to their owners.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-delete
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: has(self.metadata.deletionTimestamp)
  steps:
  - delete: true
