# The objects of an installation. installation.cc adds what depends on the KataConfig, the options
# and the cluster's shape. A null stands for a field that must be absent.
machineConfig:
  apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata: {name: 50-enable-sandboxed-containers-extension}
  spec:
    config: {ignition: {version: 3.2.0}}
    extensions: [kata-containers]

pool:
  apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    name: kata-oc
    labels: {pools.operator.machineconfiguration.openshift.io/kata-oc: ""}
  spec:
    machineConfigSelector:
      matchExpressions:
      - {key: machineconfiguration.openshift.io/role, operator: In, values: [kata-oc, worker]}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/kata-oc: ""}

logLevel:
  apiVersion: machineconfiguration.openshift.io/v1
  kind: ContainerRuntimeConfig
  metadata: {name: kata-crio-config}

runtimeClass:
  apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: kata}
  handler: kata
  overhead: {podFixed: {cpu: 250m, memory: 350Mi}}

namespace:
  apiVersion: v1
  kind: Namespace
  metadata: {name: &namespace openshift-sandboxed-containers-operator}

account:
  apiVersion: v1
  kind: ServiceAccount
  metadata: {name: monitor, namespace: *namespace}

constraints:
  apiVersion: security.openshift.io/v1
  kind: SecurityContextConstraints
  metadata: {name: sandboxed-containers-operator-scc}
  users: ["system:serviceaccount:openshift-sandboxed-containers-operator:monitor"]
  volumes: ["*"]
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegeEscalation: false
  allowPrivilegedContainer: false
  readOnlyRootFilesystem: false
  allowedCapabilities: [DAC_READ_OVERRIDE]
  requiredDropCapabilities: [MKNOD, FSETID, KILL, FOWNER]
  runAsUser: {type: MustRunAsNonRoot}
  seLinuxContext: {type: RunAsAny}

monitor:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: &monitor openshift-sandboxed-containers-monitor, namespace: *namespace}
  spec:
    selector: {matchLabels: {name: *monitor}}
    template:
      metadata: {labels: {name: *monitor}}
      spec:
        serviceAccountName: monitor
        runtimeClassName: null
        tolerations: [{operator: Exists}]
        volumes:
        - {name: crio-sock, hostPath: {path: /run/crio/}}
        - {name: sbs, hostPath: {path: /run/vc/sbs/}}
        containers:
        - name: kata-monitor
          image: registry.redhat.io/openshift-sandboxed-containers/osc-monitor-rhel9:1.8.0
          imagePullPolicy: Always
          command:
          - /usr/bin/kata-monitor
          - --listen-address=:8090
          - --log-level=debug
          - --runtime-endpoint=/run/crio/crio.sock
          securityContext:
            privileged: false
            runAsUser: 1001
            runAsGroup: 1001
            seLinuxOptions: {type: osc_monitor.process}
          volumeMounts:
          - {name: crio-sock, mountPath: /run/crio/}
          - {name: sbs, mountPath: /run/vc/sbs/}
