# What `kstage manifests` prints, as a Go template. It gets .namespace, .image, .args, .config,
# .permissions, .agent and .socket.
{{- define "account" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .name }}, namespace: {{ toJson .namespace }}}
{{- end }}

{{- define "role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata: {{ toJson .metadata }}
rules: {{ toJson .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{ toJson .metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .metadata.name }}}
subjects: [{kind: ServiceAccount, name: {{ .metadata.name }}, namespace: {{ toJson .namespace }}}]
{{- end }}

{{- define "on real nodes" }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions: [{key: type, operator: NotIn, values: [kwok, virtual-kubelet]}]
{{- end }}

{{- template "account" dict "name" "kstage" "namespace" .namespace }}
{{- template "role" dict "kind" "ClusterRole" "namespace" .namespace "rules" .permissions.everywhere
      "metadata" (dict "name" "kstage") }}
{{- if .permissions.leases }}
{{- template "role" dict "kind" "Role" "namespace" .namespace "rules" .permissions.leases
      "metadata" (dict "name" "kstage" "namespace" "kube-node-lease") }}
{{- end }}
{{- if .config }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kstage, namespace: {{ toJson .namespace }}}
data: {config.yaml: {{ toJson .config }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kstage, namespace: {{ toJson .namespace }}}
spec:
  selector: {matchLabels: {app: kstage}}
  template:
    metadata:
      labels: {app: kstage}
      annotations: {kstage.dev/config-digest: "{{ sha256sum .config }}"}
    spec:
      serviceAccountName: kstage
      {{- template "on real nodes" }}
      containers:
      - name: kstage
        image: {{ toJson .image }}
        args: {{ toJson .args }}
        env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
        livenessProbe: {httpGet: {path: /livez, port: {{ .port }}}, timeoutSeconds: 10}
        readinessProbe: {httpGet: {path: /readyz, port: {{ .port }}}, timeoutSeconds: 10}
        resources: {requests: {cpu: 50m, memory: 64Mi}}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile: {type: RuntimeDefault}
      {{- if .config }}
        volumeMounts: [{name: config, mountPath: /etc/kstage}]
      volumes: [{name: config, configMap: {name: kstage}}]
      {{- end }}

{{- if .agent }}
{{- template "account" dict "name" "kstage-probe-agent" "namespace" .namespace }}
{{- template "role" dict "kind" "ClusterRole" "namespace" .namespace
      "metadata" (dict "name" "kstage-probe-agent")
      "rules" (list
        (dict "apiGroups" (list "apps.kruise.io") "resources" (list "nodepodprobes") "verbs" (list "get" "list" "watch"))
        (dict "apiGroups" (list "apps.kruise.io") "resources" (list "nodepodprobes/status") "verbs" (list "patch"))
        (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create" "patch"))) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kstage-probe-agent, namespace: {{ toJson .namespace }}}
spec:
  selector: {matchLabels: {app: kstage-probe-agent}}
  template:
    metadata: {labels: {app: kstage-probe-agent}}
    spec:
      serviceAccountName: kstage-probe-agent
      hostNetwork: true
      tolerations: [{operator: Exists}]
      {{- template "on real nodes" }}
      containers:
      - name: agent
        image: {{ toJson .image }}
        {{- if .socket.name }}
        args: [probe-agent, {{ print "--cri-socket=/host/run/" .socket.name | toJson }}]
        {{- else }}
        args: [probe-agent, --run-dir=/host/run]
        {{- end }}
        env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
        resources: {requests: {cpu: 10m, memory: 32Mi}}
        # The runtime's socket belongs to root.
        securityContext: {runAsUser: 0, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: run, mountPath: /host/run, readOnly: true}]
      # The folder, as a runtime that restarts makes a new socket.
      volumes: [{name: run, hostPath: {path: {{ .socket.folder | default "/run" | toJson }}}}]
{{- end }}
