# Plays OpenShift's Machine Config Operator: pools, rendered configs and rolling reboots.
#
# A pool's Stages decide which node goes next, by setting its annotation desiredConfig. The node's
# own Stages then take it there. To play a failure, set a node's annotation
# machineconfiguration.openshift.io/state to Degraded; set it to Working to let it go on.

# Every cluster has the pools master and worker.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-default-pools
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExtraResources:
    - name: pools
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfigPool}
      count: {max: 1}
      selector:
        matchCEL:
        - expression: self.metadata.name in ['master', 'worker']
  variables:
  - name: missing
    expression: "['master', 'worker'].filter(name, !extra.pools.exists(p, p.metadata.name == name))"
  steps:
  - apply:
      type: merge
      template: |
        {{- range var "missing" }}
        ---
        apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfigPool
        metadata:
          name: {{ . }}
          labels:
            pools.operator.machineconfiguration.openshift.io/{{ . }}: ""
        spec:
          nodeSelector:
            matchLabels:
              node-role.kubernetes.io/{{ . }}: ""
          machineConfigSelector:
            matchLabels:
              machineconfiguration.openshift.io/role: {{ . }}
        {{- end }}
---
# A ContainerRuntimeConfig becomes one more MachineConfig for each pool that it selects.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-generate
spec:
  resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: ContainerRuntimeConfig}
  selector:
    matchExtraResources:
    - name: pools
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfigPool}
      selector:
        matchCEL:
        - expression: selects(target.?spec.machineConfigPoolSelector.orValue(null), self)
    - name: generated   # Read, so that one that is up to date is not written again.
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfig}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: owns(target, self)
  steps:
  - apply:
      type: merge
      template: |
        {{- range matchExtraResources "pools" }}
        ---
        apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata:
          name: 99-{{ .metadata.name }}-generated-{{ $.metadata.name }}
          labels: {machineconfiguration.openshift.io/role: {{ Quote .metadata.name }}}
          ownerReferences:
          - {apiVersion: {{ $.apiVersion }}, kind: {{ $.kind }}, controller: true,
             name: {{ Quote $.metadata.name }}, uid: {{ Quote $.metadata.uid }}}
        spec:
          config:
            ignition: {version: 3.2.0}
            storage:
              files:
              - path: /etc/crio/crio.conf.d/01-{{ $.metadata.name }}
                contents: {source: "data:;base64,{{ toJson $.spec.containerRuntimeConfig | b64enc }}"}
        {{- end }}
---
# Merges a pool's MachineConfigs, in the order of their names, and makes the result its target.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-render
spec:
  resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfigPool}
  selector:
    matchExtraResources:
    - name: inputs
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfig}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: selects(target.?spec.machineConfigSelector.orValue(null), self)
        - expression: "!self.metadata.name.startsWith('rendered-')"
    - name: rendered
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfig}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.?spec.configuration.name.orValue('')
    matchCEL:
    - expression: >-
        !extra.rendered.exists(config, config.?spec.orValue({}) == vars.merged) ||
        self.spec.configuration.?source.orValue([]).map(source, source.name) != vars.sources
  variables:
  - name: sources
    expression: extra.inputs.map(config, config.metadata.name)
  - name: merged
    expression: |
      {
        'extensions': extra.inputs.map(c, c.?spec.extensions.orValue([])).flatten()
          .filter(name, name != null).distinct(),
        'kernelArguments': extra.inputs.map(c, c.?spec.kernelArguments.orValue([])).flatten()
          .filter(argument, argument != null),
        'config': {
          'ignition': {'version': '3.2.0'},
          'storage': {'files': extra.inputs.map(c, c.?spec.config.storage.files.orValue([])).flatten()},
          'systemd': {'units': extra.inputs.map(c, c.?spec.config.systemd.units.orValue([])).flatten()}
        }
      }
  delay: {durationMilliseconds: 2000}
  steps:
  - apply:
      type: merge
      template: |
        {{- $name := printf "rendered-%s-%.32s" .metadata.name (var "merged" | toJson | sha256sum) }}
        apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        metadata:
          name: {{ $name }}
          ownerReferences:
          - {apiVersion: {{ .apiVersion }}, kind: {{ .kind }}, controller: true,
             name: {{ Quote .metadata.name }}, uid: {{ Quote .metadata.uid }}}
        spec: {{ var "merged" | toJson }}
        ---
        apiVersion: {{ .apiVersion }}
        kind: {{ .kind }}
        metadata: {name: {{ Quote .metadata.name }}}
        spec:
          configuration:
            name: {{ $name }}
            source: [
            {{- range var "sources" }}
              {apiVersion: {{ $.apiVersion }}, kind: MachineConfig, name: {{ Quote . }}},
            {{- end }}
              ]
---
# Counts a pool's nodes, and gives the next ones their turn. The budget is kept here, on the one
# object that stands for all of them. The delay is the gap in which every pool still looks idle.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-roll-out
spec:
  resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfigPool}
  selector:
    matchCEL:
    - expression: self.?spec.configuration.name.hasValue()
    - expression: size(vars.next) > 0 || vars.statusIsStale
    matchExtraResources:
    - name: pools   # Those that can have nodes: an empty selector selects none.
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfigPool}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: self.?spec.nodeSelector.orValue({}).exists(field, terms, size(terms) > 0)
    - name: members
      resourceRef: {apiGroup: v1, kind: Node}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: target in extra.pools && selects(target.spec.?nodeSelector.orValue(null), self)
        - expression: "!vars.rivals.exists(pool, selects(pool.spec.nodeSelector, self))"
        - expression: self.metadata.labels[?'kubernetes.io/os'].orValue('') != 'windows'
  variables:
  # master beats a custom pool, which beats worker. Two custom pools beat each other.
  - name: rivals
    expression: >-
      target.metadata.name == 'master' ? [] :
      extra.pools.filter(pool, !(pool.metadata.name in ['worker', target.metadata.name]))
  - name: goal
    expression: target.spec.configuration.name
  - name: paused
    expression: target.spec.?paused.orValue(false)
  - name: nodes
    expression: |
      extra.members.map(node, {
        'name': node.metadata.name,
        'state': node.metadata.annotations[?'machineconfiguration.openshift.io/state'].orValue(''),
        'current': node.metadata.annotations[?'machineconfiguration.openshift.io/currentConfig'].orValue(''),
        'desired': node.metadata.annotations[?'machineconfiguration.openshift.io/desiredConfig'].orValue(''),
        'ready': !node.spec.unschedulable &&
          node.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      })
  - name: idle
    expression: vars.nodes.filter(n, n.state == 'Done' && n.current == n.desired)
  - name: counts
    expression: |
      {
        'observedGeneration': target.metadata.generation,
        'machineCount': size(vars.nodes),
        'updatedMachineCount': size(vars.idle.filter(n, n.current == vars.goal)),
        'readyMachineCount': size(vars.idle.filter(n, n.current == vars.goal && n.ready)),
        'unavailableMachineCount': size(vars.nodes) - size(vars.idle.filter(n, n.ready)),
        'degradedMachineCount': size(vars.nodes.filter(n, n.state in ['Degraded', 'Unreconcilable']))
      }
  - name: statusIsStale   # The conditions follow from these and the spec.
    expression: vars.counts.exists(field, count, target.?status[?field].orValue(-1) != count)
  - name: conditions
    expression: |
      {
        'Updated': vars.counts.readyMachineCount == size(vars.nodes),
        'Updating': vars.counts.readyMachineCount < size(vars.nodes) && !vars.paused,
        'NodeDegraded': vars.counts.degradedMachineCount > 0,
        'Degraded': vars.counts.degradedMachineCount > 0
      }
  - name: budget   # A percentage is rounded down, but not to zero.
    expression: >-
      cel.bind(most, string(target.spec.?maxUnavailable.orValue(1)), math.greatest(1,
        most.endsWith('%') ? size(vars.nodes) * int(most.replace('%', '')) / 100 : int(most)))
  - name: next
    expression: >-
      vars.paused ? [] : vars.idle.filter(n, n.ready && n.current != vars.goal)
        .transformList(place, n, place < vars.budget - vars.counts.unavailableMachineCount, n.name)
  delay: {durationMilliseconds: 500}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        {{- range $field, $count := var "counts" }}
        {{ $field }}: {{ $count }}
        {{- end }}
        {{- if (var "conditions").Updated }}
        configuration: {{ toJson .spec.configuration }}
        {{- end }}
        conditions:
        {{- range $type, $holds := var "conditions" }}
          {{- $status := ternary "True" "False" $holds }}
          {{- $since := Now }}
          {{- range $.status.conditions }}
            {{- if and (eq .type $type) (eq .status $status) .lastTransitionTime }}
              {{- $since = .lastTransitionTime }}
            {{- end }}
          {{- end }}
        - {type: {{ $type }}, status: "{{ $status }}", lastTransitionTime: "{{ $since }}"}
        {{- end }}
  - apply:
      type: merge
      template: |
        {{- range var "next" }}
        ---
        apiVersion: v1
        kind: Node
        metadata:
          name: {{ Quote . }}
          annotations: {machineconfiguration.openshift.io/desiredConfig: {{ var "goal" | Quote }}}
        {{- end }}
---
# A new node boots as a master or a worker. A custom pool then moves it like any other.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-node-join
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: "!('machineconfiguration.openshift.io/currentConfig' in self.metadata.annotations)"
    - expression: self.metadata.labels[?'kubernetes.io/os'].orValue('') != 'windows'
    matchExtraResources:
    - name: pool
      resourceRef: {apiGroup: machineconfiguration.openshift.io/v1, kind: MachineConfigPool}
      selector:
        matchCEL:
        - expression: self.?spec.configuration.name.hasValue()
        - expression: >-
            self.metadata.name ==
            ('node-role.kubernetes.io/master' in target.metadata.labels ? 'master' : 'worker')
  steps:
  - patch:
      root: metadata
      template: |
        {{- $config := (first (matchExtraResources "pool")).spec.configuration.name }}
        annotations:
          machineconfiguration.openshift.io/state: Done
          machineconfiguration.openshift.io/currentConfig: {{ Quote $config }}
          machineconfiguration.openshift.io/desiredConfig: {{ Quote $config }}
---
# It is the node's turn. This and the Stages below have a priority, so that the base pack does not
# make a node Ready while it reboots.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-node-cordon
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  priority: 1
  selector:
    matchAnnotations: {machineconfiguration.openshift.io/state: Done}
    matchCEL:
    - expression: >-
        self.metadata.annotations[?'machineconfiguration.openshift.io/currentConfig'] !=
        self.metadata.annotations[?'machineconfiguration.openshift.io/desiredConfig']
  delay: {durationMilliseconds: 200}
  steps:
  - patch:
      template: |
        metadata:
          annotations: {machineconfiguration.openshift.io/state: Working}
        spec: {unschedulable: true}
---
# The drain, which spares the pods of DaemonSets.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-pod-evict
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: "!has(self.metadata.deletionTimestamp)"
    - expression: "!self.metadata.ownerReferences.exists(owner, owner.kind in ['DaemonSet', 'Node'])"
    matchExtraResources:
    - resourceRef: {apiGroup: v1, kind: Node}
      selector:
        matchAnnotations: {machineconfiguration.openshift.io/state: Working}
  steps:
  - delete: true
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-node-shut-down
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  priority: 1
  selector:
    matchAnnotations: {machineconfiguration.openshift.io/state: Working}
    matchCEL:
    - expression: >-
        self.metadata.annotations[?'machineconfiguration.openshift.io/currentConfig'] !=
        self.metadata.annotations[?'machineconfiguration.openshift.io/desiredConfig']
    - expression: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    matchExtraResources:
    - resourceRef: {apiGroup: v1, kind: Pod}   # The drain is over.
      count: {max: 0}
      selector:
        matchCEL:
        - expression: "!has(self.metadata.deletionTimestamp)"
        - expression: "!self.metadata.ownerReferences.exists(owner, owner.kind in ['DaemonSet', 'Node'])"
  delay: {durationMilliseconds: 200}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        conditions:
        - {type: Ready, status: "False", reason: KubeletNotReady, message: The node is rebooting,
           lastTransitionTime: {{ Quote Now }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-node-boot
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  priority: 1
  selector:
    matchAnnotations: {machineconfiguration.openshift.io/state: Working}
    matchCEL:
    - expression: >-
        self.metadata.annotations[?'machineconfiguration.openshift.io/currentConfig'] !=
        self.metadata.annotations[?'machineconfiguration.openshift.io/desiredConfig']
    - expression: "!self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"
  delay:
    durationMilliseconds: 30000
    durationFrom:
      expressionFrom: .metadata.annotations["kstage.dev/reboot-time"]
  steps:
  - patch:
      root: metadata
      template: |
        annotations:
          machineconfiguration.openshift.io/currentConfig:
            {{ index .metadata.annotations "machineconfiguration.openshift.io/desiredConfig" | Quote }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mco-node-uncordon
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  priority: 1
  selector:
    matchAnnotations: {machineconfiguration.openshift.io/state: Working}
    matchCEL:
    - expression: >-
        self.metadata.annotations[?'machineconfiguration.openshift.io/currentConfig'] ==
        self.metadata.annotations[?'machineconfiguration.openshift.io/desiredConfig']
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        conditions:
        - {type: Ready, status: "True", reason: KubeletReady, message: The node has rebooted,
           lastTransitionTime: {{ Quote Now }}}
  - patch:
      template: |
        metadata:
          annotations:
            machineconfiguration.openshift.io/state: Done
            machineconfiguration.openshift.io/reason: null
        spec: {unschedulable: null}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machineconfigpools.machineconfiguration.openshift.io}
spec:
  group: machineconfiguration.openshift.io
  scope: Cluster
  names: {kind: MachineConfigPool, plural: machineconfigpools, shortNames: [mcp]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    additionalPrinterColumns:
    - {name: Config, type: string, jsonPath: .status.configuration.name}
    - {name: Updated, type: string, jsonPath: '.status.conditions[?(@.type=="Updated")].status'}
    - {name: Updating, type: string, jsonPath: '.status.conditions[?(@.type=="Updating")].status'}
    - {name: Degraded, type: string, jsonPath: '.status.conditions[?(@.type=="Degraded")].status'}
    - {name: MachineCount, type: integer, jsonPath: .status.machineCount}
    - {name: ReadyMachineCount, type: integer, jsonPath: .status.readyMachineCount}
    - {name: UpdatedMachineCount, type: integer, jsonPath: .status.updatedMachineCount}
    - {name: DegradedMachineCount, type: integer, jsonPath: .status.degradedMachineCount}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machineconfigs.machineconfiguration.openshift.io}
spec:
  group: machineconfiguration.openshift.io
  scope: Cluster
  names: {kind: MachineConfig, plural: machineconfigs, shortNames: [mc]}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: containerruntimeconfigs.machineconfiguration.openshift.io}
spec:
  group: machineconfiguration.openshift.io
  scope: Cluster
  names: {kind: ContainerRuntimeConfig, plural: containerruntimeconfigs, shortNames: [ctrcfg]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
