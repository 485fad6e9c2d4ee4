# Valid objects that use many fields of their kinds. Tests change them at random.
# An item's `spec.template.spec` of "POD" stands for the spec of the first pod.
- apiVersion: v1
  kind: Pod
  metadata: {labels: {app: web}, annotations: {a.b/c: d}}
  spec:
    restartPolicy: Always
    terminationGracePeriodSeconds: 5
    nodeSelector: {disk: ssd}
    tolerations: [{key: k, operator: Equal, value: v, effect: NoExecute, tolerationSeconds: 5}]
    initContainers: [{name: init, image: 'init:1', command: [sh]}]
    containers:
      - name: app
        image: app:1
        ports: [{name: http, containerPort: 80}, {containerPort: 53, protocol: UDP, hostPort: 53}]
        env:
          - {name: A, value: b}
          - {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          - {name: C, valueFrom: {secretKeyRef: {name: s, key: k}}}
          - {name: D, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        envFrom: [{prefix: P_, configMapRef: {name: c}}]
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: '1', example.com/gpu: '1'}}
        volumeMounts: [{name: data, mountPath: /data, subPath: a}, {name: config, mountPath: /etc/c}]
        readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 5}
        livenessProbe: {exec: {command: ['true']}}
        lifecycle: {preStop: {sleep: {seconds: 1}}}
        securityContext: {runAsUser: 1000, capabilities: {drop: [ALL]}}
    volumes:
      - {name: data, emptyDir: {sizeLimit: 1Gi}}
      - {name: config, configMap: {name: c, items: [{key: k, path: p, mode: 256}]}}
- apiVersion: v1
  kind: Pod
  spec:
    restartPolicy: Never
    activeDeadlineSeconds: 100
    hostname: h
    subdomain: s
    dnsPolicy: None
    dnsConfig: {nameservers: [10.1.0.1], searches: [a.b], options: [{name: ndots}]}
    hostAliases: [{ip: 10.1.0.2, hostnames: [a]}]
    schedulingGates: [{name: a.b/gate}]
    readinessGates: [{conditionType: a.b/ready}]
    securityContext: {fsGroup: 1, seccompProfile: {type: RuntimeDefault}, sysctls: [{name: a.b, value: '1'}]}
    topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchFields: [{key: metadata.name, operator: In, values: [m]}]}}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: host, labelSelector: {matchExpressions: [{key: a, operator: Exists}]}}
    initContainers: [{name: side, image: side, restartPolicy: Always, startupProbe: {tcpSocket: {port: 1}}}]
    containers: [{name: app, image: app, readinessProbe: {grpc: {port: 9}}}]
    volumes:
      - {name: claim, persistentVolumeClaim: {claimName: c}}
      - {name: secret, secret: {secretName: s, defaultMode: 256}}
      - {name: host, hostPath: {path: /tmp, type: Directory}}
      - {name: info, downwardAPI: {items: [{path: l, fieldRef: {fieldPath: metadata.labels}}]}}
      - {name: all, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 600}}, {secret: {name: s}}]}}
- apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas: 2
    minReadySeconds: 1
    selector: {matchLabels: {app: web}}
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 10%}}
    template: &template {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}
- apiVersion: apps/v1
  kind: Deployment
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: POD}}
- apiVersion: apps/v1
  kind: ReplicaSet
  spec: {replicas: 2, selector: {matchExpressions: [{key: app, operator: In, values: [web]}]}, template: *template}
- apiVersion: apps/v1
  kind: StatefulSet
  spec:
    serviceName: web
    selector: {matchLabels: {app: web}}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    ordinals: {start: 1}
    template: *template
    volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- apiVersion: apps/v1
  kind: DaemonSet
  spec:
    selector: {matchLabels: {app: web}}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
    template: *template
- apiVersion: batch/v1
  kind: Job
  spec:
    completions: 4
    parallelism: 2
    completionMode: Indexed
    backoffLimitPerIndex: 1
    ttlSecondsAfterFinished: 10
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1, 2]}}]}
    template: &once {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
- apiVersion: batch/v1
  kind: CronJob
  spec: {schedule: '*/5 * * * *', concurrencyPolicy: Forbid, startingDeadlineSeconds: 5, jobTemplate: {spec: {template: *once}}}
- apiVersion: v1
  kind: Service
  spec:
    selector: {app: web}
    ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]
    sessionAffinity: ClientIP
- apiVersion: v1
  kind: Service
  spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}], loadBalancerSourceRanges: [10.1.0.0/16]}
- {apiVersion: v1, kind: Service, spec: {clusterIP: None, selector: {app: web}}}
- {apiVersion: v1, kind: Service, spec: {type: ExternalName, externalName: a.example}}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    labels: {a: b}
    finalizers: [a.b/c]
    ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u, controller: true}]
  data: {a.txt: text}
  binaryData: {b: YQ==}
- {apiVersion: v1, kind: Secret, type: kubernetes.io/tls, data: {tls.crt: YQ==}, stringData: {tls.key: a}, immutable: true}
- {apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth, stringData: {username: a}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  spec: {holderIdentity: a, leaseDurationSeconds: 10, renewTime: '2001-01-01T00:00:00.000001Z'}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  rules: [{apiGroups: [''], resources: [pods], verbs: [get], resourceNames: [a]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  rules: [{nonResourceURLs: [/x], verbs: [get]}]
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  roleRef: {kind: Role, name: r}
  subjects: [{kind: ServiceAccount, name: a, namespace: b}, {kind: User, name: u}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: none}
  subjects: [{kind: Group, name: g}]
