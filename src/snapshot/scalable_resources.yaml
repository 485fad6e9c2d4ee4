# What `kstage scale` makes, unless the user has a KwokctlResource of the same name.
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlResource
metadata: {name: node}
parameters:
  allocatable: {cpu: 32, memory: 256Gi, pods: 110}
  capacity: {}
  nodeInfo: {architecture: amd64, operatingSystem: linux}
  podCIDRs: [10.0.0.0/24, "fd00::/64"]
  nodeIPs: [192.0.2.1, "2001:db8::1"]
template: |
  {{- $blocks := list }}
  {{- range .podCIDRs }}{{ $blocks = append $blocks (AddCIDR . Index) }}{{ end }}
  {{- $addresses := list }}
  {{- range .nodeIPs }}
    {{- $addresses = append $addresses (dict "type" "InternalIP" "address" (AddIP . Index)) }}
  {{- end }}
  {{- $capacity := dict }}
  {{- range $amounts := list .allocatable .capacity }}
    {{- range $resource, $amount := $amounts }}{{ $_ := set $capacity $resource $amount }}{{ end }}
  {{- end }}
  apiVersion: v1
  kind: Node
  metadata:
    labels:
      type: kwok
      kubernetes.io/hostname: {{ Quote Name }}
      kubernetes.io/role: agent
      node-role.kubernetes.io/agent: ""
      {{- range list "kubernetes.io" "beta.kubernetes.io" }}
      {{ . }}/arch: {{ Quote $.nodeInfo.architecture }}
      {{ . }}/os: {{ Quote $.nodeInfo.operatingSystem }}
      {{- end }}
    annotations:
      kwok.x-k8s.io/node: fake
      metrics.k8s.io/resource-metrics-path: /metrics/nodes/{{ Name }}/metrics/resource
      node.alpha.kubernetes.io/ttl: "0"
  spec: {podCIDR: {{ toJson (first $blocks) }}, podCIDRs: {{ toJson $blocks }}}
  status:
    addresses: {{ toJson $addresses }}
    allocatable: {{ toJson .allocatable }}
    capacity: {{ toJson $capacity }}
    nodeInfo: {{ toJson .nodeInfo }}
---
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlResource
metadata: {name: pod}
parameters:
  containers: [{name: container-0, image: busybox}]
  initContainers: []
  hostNetwork: false
  nodeName: ""
# Each parameter is a field of the pod's spec. A request without a limit is its own limit.
template: |
  {{- $spec := deepCopy . }}
  {{- range $container := concat ($spec.containers | default list) ($spec.initContainers | default list) }}
    {{- with $resources := $container.resources }}
      {{- $limits := dict }}
      {{- range $amounts := list $resources.requests $resources.limits }}
        {{- range $resource, $amount := $amounts }}{{ $_ := set $limits $resource $amount }}{{ end }}
      {{- end }}
      {{- $_ := set $resources "limits" $limits }}
    {{- end }}
  {{- end }}
  apiVersion: v1
  kind: Pod
  spec: {{ toJson $spec }}
