# What a simulation honours of each built-in kind. A kind or a field that is not here is reported.
#
# A verdict is one of:
#   known        It is simulated, or no part of a real cluster would act on it in a way that shows.
#   NAME         The gap of that name, below.
#   "@Kind"      The name of an object that must exist, unless `optional` stands beside it.
#   a mapping    Verdicts by field, for an object or for each item of a list. `known` lists fields,
#                `is` has verdicts by value, and `otherwise` is for the rest.
# A field that is null, false or empty says nothing.

# `by` is what would have to run. docs/stand-ins.md has a row for each.
gaps:
  preemption: {by: scheduler, what: preemption}
  devices: {by: scheduler, what: resource claims for devices}
  single-pod-claims: {by: scheduler, what: the access mode ReadWriteOncePod}
  attach-limits: {by: scheduler, what: limits on the volumes of a node or a zone}
  shared-disks: {by: scheduler, what: conflicts between pods that name one disk}
  preferences: {by: preference, what: preferences for where a pod goes}

  pressure: {by: controller-manager, what: the taints of a node under pressure, unserved: true}
  job-policies: {by: controller-manager, what: 'the failure, success and replacement policies of a Job'}
  claim-retention: {by: controller-manager, what: deleting the claims of a StatefulSet}
  unavailable-members: {by: controller-manager, what: maxUnavailable of a StatefulSet}
  replication-controllers: {by: controller-manager, what: ReplicationControllers}
  other-metrics: {by: controller-manager, what: autoscaling on metrics other than CPU and memory}
  other-targets: {by: controller-manager, what: autoscaling of other kinds than the built-in workloads}
  topology-hints: {by: controller-manager, what: topology hints of EndpointSlices}
  reclaiming: {by: controller-manager, what: deleting or recycling a volume that was made by hand}

  quotas: {by: apiserver, what: ResourceQuotas}
  limit-ranges: {by: apiserver, what: LimitRanges}
  admission: {by: apiserver, what: admission webhooks and policies}
  pod-security: {by: apiserver, what: Pod Security}
  runtime-classes: {by: apiserver, what: the overhead and node selector of a RuntimeClass}
  default-class: {by: apiserver, what: giving a claim the default StorageClass}
  ServiceAccount: {by: apiserver, what: refusing pods whose ServiceAccount is missing}

  probes: {by: pack, pack: kubelet, what: probes}
  deadlines: {by: pack, pack: kubelet, what: activeDeadlineSeconds of a pod}
  readiness-gates: {by: pack, pack: kubelet, what: waiting for readiness gates}
  load-balancers: {by: pack, pack: load-balancer, what: the addresses of load balancers}
  provisioning: {by: provisioner, what: provisioning volumes for claims}

  hooks: {by: kubelet, what: the hooks postStart and preStop}
  restart-rules: {by: kubelet, what: the restart rules of a container}
  ConfigMap: {by: pack, pack: kubelet, what: waiting for a ConfigMap that is missing}
  Secret: {by: pack, pack: kubelet, what: waiting for a Secret that is missing}

  other-schedulers: {by: controller, what: binding the pods of another scheduler, unserved: true}
  other-managers: {by: controller, what: Jobs that another controller manages, unserved: true}

parts:
- &configMap {known: [key, items, defaultMode, optional], name: "@ConfigMap"}
- &secret {known: [key, items, optional], name: "@Secret"}
- &container
  known: [name, image, imagePullPolicy, command, args, workingDir, ports, restartPolicy, resizePolicy,
          securityContext, stdin, stdinOnce, tty, terminationMessagePath, terminationMessagePolicy,
          volumeDevices, volumeMounts]
  resources: {known: [requests, limits], claims: devices}
  env:
    known: [name, value]
    valueFrom: {known: [fieldRef, resourceFieldRef], configMapKeyRef: *configMap, secretKeyRef: *secret}
  envFrom: {known: [prefix], configMapRef: *configMap, secretRef: *secret}
  readinessProbe: probes
  livenessProbe: probes
  startupProbe: probes
  lifecycle: {known: [stopSignal], postStart: hooks, preStop: hooks}
  restartPolicyRules: restart-rules
- &claimSpec
  known: [resources, selector, storageClassName, volumeMode, volumeName]
  accessModes: {is: {ReadWriteOncePod: single-pod-claims}, otherwise: known}
- &affinity
  known: [requiredDuringSchedulingIgnoredDuringExecution]
  preferredDuringSchedulingIgnoredDuringExecution: preferences
- &podSpec
  known: [automountServiceAccountToken, dnsConfig, dnsPolicy, enableServiceLinks, hostAliases, hostIPC,
          hostNetwork, hostPID, hostUsers, hostname, imagePullSecrets, nodeName, nodeSelector, os, overhead,
          preemptionPolicy, priority, priorityClassName, restartPolicy, runtimeClassName, schedulingGates,
          securityContext, serviceAccount, setHostnameAsFQDN, shareProcessNamespace, subdomain,
          terminationGracePeriodSeconds, tolerations]
  containers: *container
  initContainers: *container
  resources: {known: [requests, limits]}
  activeDeadlineSeconds: deadlines
  readinessGates: readiness-gates
  resourceClaims: devices
  serviceAccountName: {is: {default: known}, otherwise: "@ServiceAccount"}
  schedulerName: {is: {default-scheduler: known}, otherwise: other-schedulers}
  affinity: {nodeAffinity: *affinity, podAffinity: *affinity, podAntiAffinity: *affinity}
  topologySpreadConstraints:
    known: [labelSelector, matchLabelKeys, maxSkew, minDomains, nodeAffinityPolicy, nodeTaintsPolicy, topologyKey]
    whenUnsatisfiable: {is: {DoNotSchedule: known, ScheduleAnyway: preferences}}
  volumes:
    known: [name, csi, downwardAPI, emptyDir, hostPath, image, nfs, persistentVolumeClaim]
    configMap: *configMap
    secret: {known: [items, defaultMode, optional], secretName: "@Secret"}
    projected:
      known: [defaultMode]
      sources:
        known: [downwardAPI, serviceAccountToken]
        secret: *secret
        configMap: {<<: *configMap, name: {is: {kube-root-ca.crt: known}, otherwise: "@ConfigMap"}}
    ephemeral: {volumeClaimTemplate: {spec: *claimSpec, known: [metadata]}}
    awsElasticBlockStore: shared-disks
    gcePersistentDisk: shared-disks
    iscsi: shared-disks
    rbd: shared-disks
- &template {known: [metadata], spec: *podSpec}
- &jobSpec
  known: [activeDeadlineSeconds, backoffLimit, completionMode, completions, manualSelector, parallelism,
          selector, suspend, ttlSecondsAfterFinished]
  template: *template
  managedBy: {is: {kubernetes.io/job-controller: known}, otherwise: other-managers}
  podReplacementPolicy: {is: {TerminatingOrFailed: known}, otherwise: job-policies}
  podFailurePolicy: job-policies
  successPolicy: job-policies
  backoffLimitPerIndex: job-policies
  maxFailedIndexes: job-policies
- &retained {is: {Retain: known}, otherwise: claim-retention}
- &resourceMetric
  known: [target, container]
  name: {is: {cpu: known, memory: known}, otherwise: other-metrics}
- &scalingRules {known: [policies, selectPolicy, stabilizationWindowSeconds]}

# Of a whole object, `apiVersion`, `kind`, `metadata` and `status` are known unless they stand here.
kinds:
  Pod: {spec: *podSpec}
  Deployment:
    spec:
      known: [minReadySeconds, paused, progressDeadlineSeconds, replicas, revisionHistoryLimit, selector, strategy]
      template: *template
  ReplicaSet:
    spec: {known: [minReadySeconds, replicas, selector], template: *template}
  StatefulSet:
    spec:
      known: [minReadySeconds, ordinals, podManagementPolicy, replicas, revisionHistoryLimit, selector, serviceName]
      template: *template
      volumeClaimTemplates: {known: [apiVersion, kind, metadata, status], spec: *claimSpec}
      persistentVolumeClaimRetentionPolicy: {whenDeleted: *retained, whenScaled: *retained}
      updateStrategy:
        known: [type]
        rollingUpdate: {known: [partition], maxUnavailable: {is: {"1": known}, otherwise: unavailable-members}}
  DaemonSet:
    spec: {known: [minReadySeconds, revisionHistoryLimit, selector, updateStrategy], template: *template}
  Job: {spec: *jobSpec}
  CronJob:
    spec:
      known: [concurrencyPolicy, failedJobsHistoryLimit, schedule, startingDeadlineSeconds,
              successfulJobsHistoryLimit, suspend, timeZone]
      jobTemplate: {known: [metadata], spec: *jobSpec}
  HorizontalPodAutoscaler:
    metadata:
      otherwise: known
      annotations:
        otherwise: known
        autoscaling.alpha.kubernetes.io/metrics: other-metrics
        autoscaling.alpha.kubernetes.io/behavior: other-metrics
    spec:
      known: [maxReplicas, minReplicas, targetCPUUtilizationPercentage]
      behavior: {scaleUp: *scalingRules, scaleDown: *scalingRules}
      metrics: {known: [type], resource: *resourceMetric, containerResource: *resourceMetric, otherwise: other-metrics}
      scaleTargetRef:
        known: [apiVersion, name]
        kind: {is: {Deployment: known, ReplicaSet: known, StatefulSet: known}, otherwise: other-targets}
  PodDisruptionBudget:
    spec: {known: [maxUnavailable, minAvailable, selector, unhealthyPodEvictionPolicy]}
  Node:
    spec:
      known: [podCIDR, podCIDRs, providerID, unschedulable]
      taints:
        known: [key, value, timeAdded]
        effect: {is: {NoSchedule: known, NoExecute: known, PreferNoSchedule: preferences}}
  Namespace:
    known: [spec]
    metadata:
      otherwise: known
      labels:
        otherwise: known
        pod-security.kubernetes.io/enforce: {is: {privileged: known}, otherwise: pod-security}
  Service:
    metadata:
      otherwise: known
      annotations: {otherwise: known, service.kubernetes.io/topology-mode: topology-hints}
    spec:
      known: [allocateLoadBalancerNodePorts, clusterIP, clusterIPs, externalIPs, externalName,
              externalTrafficPolicy, healthCheckNodePort, internalTrafficPolicy, ipFamilies, ipFamilyPolicy,
              loadBalancerClass, loadBalancerIP, loadBalancerSourceRanges, ports, publishNotReadyAddresses,
              selector, sessionAffinity, sessionAffinityConfig]
      type: {is: {LoadBalancer: load-balancers}, otherwise: known}
      trafficDistribution: topology-hints
  PersistentVolumeClaim: {spec: *claimSpec}
  PersistentVolume:
    spec:
      known: [accessModes, capacity, claimRef, csi, hostPath, local, mountOptions, nfs, nodeAffinity,
              persistentVolumeReclaimPolicy, storageClassName, volumeMode]
  StorageClass:
    known: [allowVolumeExpansion, allowedTopologies, mountOptions, parameters, provisioner, reclaimPolicy,
            volumeBindingMode]
  RuntimeClass: {known: [handler], overhead: runtime-classes, scheduling: runtime-classes}
  CSINode:
    spec: {drivers: {known: [name, nodeID, topologyKeys], allocatable: attach-limits}}
  CSIDriver:
    spec: {otherwise: known, storageCapacity: attach-limits}

  CSIStorageCapacity: attach-limits
  ResourceClaim: devices
  ResourceClaimTemplate: devices
  ReplicationController: replication-controllers
  ResourceQuota: quotas
  LimitRange: limit-ranges
  MutatingWebhookConfiguration: admission
  ValidatingWebhookConfiguration: admission
  ValidatingAdmissionPolicyBinding: admission

  known: [APIService, CertificateSigningRequest, ClusterRole, ClusterRoleBinding, ConfigMap, ControllerRevision,
          CustomResourceDefinition, DeviceClass, EndpointSlice, Endpoints, Event, FlowSchema, IPAddress, Ingress,
          IngressClass, Lease, NetworkPolicy, PodTemplate, PriorityClass, PriorityLevelConfiguration,
          ResourceSlice, Role, RoleBinding, Secret, ServiceAccount, ServiceCIDR, ValidatingAdmissionPolicy,
          VolumeAttachment, VolumeAttributesClass]
