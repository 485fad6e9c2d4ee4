---
apiVersion: scheduling.k8s.io/v1
description: Used for system critical pods that must run in the cluster, but can be moved to another node if necessary.
kind: PriorityClass
metadata:
  creationTimestamp: "2026-12-31T01:51:17Z"
  generation: 1
  name: system-cluster-critical
  uid: eca8758b-fc5a-4ad1-89f7-e69d27a6973a
preemptionPolicy: PreemptLowerPriority
value: 2000000000
---
apiVersion: scheduling.k8s.io/v1
description: Used for system critical pods that must not be moved from their current node.
kind: PriorityClass
metadata:
  creationTimestamp: "2026-12-31T01:51:17Z"
  generation: 1
  name: system-node-critical
  uid: 0d8d1651-d2d7-4c12-b76e-3df6af152b86
preemptionPolicy: PreemptLowerPriority
value: 2000001000
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T01:51:16Z"
  labels:
    kubernetes.io/metadata.name: default
  name: default
  uid: 9694b9fb-6df9-41a2-9764-85c30c41cc35
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T01:51:16Z"
  labels:
    kubernetes.io/metadata.name: kube-node-lease
  name: kube-node-lease
  uid: d14b4788-2e41-4bdb-9d22-032eef1c530a
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T01:51:16Z"
  labels:
    kubernetes.io/metadata.name: kube-public
  name: kube-public
  uid: a4e64770-48d6-46c4-bde7-0d1f54518852
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T01:51:16Z"
  labels:
    kubernetes.io/metadata.name: kube-system
  name: kube-system
  uid: 81177f8f-ce5d-4548-be2d-e4a699d563fb
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    deployment.kubernetes.io/desired-replicas: "2"
    deployment.kubernetes.io/max-replicas: "3"
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-31T01:51:45Z"
  generation: 1
  labels:
    app: web
    pod-template-hash: cf97f7765
  name: web-cf97f7765
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: web
    uid: 9057e74a-38eb-48c8-9fc1-689e96d5fca7
  uid: 0d6d2ca6-4f10-4a13-9339-f284ffd9c6c3
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
      pod-template-hash: cf97f7765
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: cf97f7765
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: web
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 2
  fullyLabeledReplicas: 2
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T01:51:45Z"
  name: settings
  namespace: default
  uid: 24a79344-0526-4f1f-9abf-65b06f32cec8
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    kwok.x-k8s.io/node: fake
    metrics.k8s.io/resource-metrics-path: /metrics/nodes/node-000000/metrics/resource
    node.alpha.kubernetes.io/ttl: "0"
  creationTimestamp: "2026-12-31T01:51:16Z"
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: node-000000
    kubernetes.io/os: linux
    kubernetes.io/role: agent
    kwok.x-k8s.io/kwokctl-scale: node
    node-role.kubernetes.io/agent: ""
    type: kwok
  name: node-000000
  uid: d1f62319-9383-456c-bc0e-f27a2f4a48fd
spec:
  podCIDR: 10.0.0.0/24
  podCIDRs:
  - 10.0.0.0/24
  - fd00::/64
status:
  addresses:
  - address: localhost
    type: Hostname
  - address: 192.0.2.1
    type: InternalIP
  - address: 2001:db8::1
    type: InternalIP
  allocatable:
    cpu: "32"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "32"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T01:51:16Z"
    lastTransitionTime: "2026-12-31T01:51:16Z"
    message: kubelet is posting ready status
    reason: KubeletReady
    status: "True"
    type: Ready
  - lastHeartbeatTime: "2026-12-31T01:51:16Z"
    lastTransitionTime: "2026-12-31T01:51:16Z"
    message: kubelet has sufficient memory available
    reason: KubeletHasSufficientMemory
    status: "False"
    type: MemoryPressure
  - lastHeartbeatTime: "2026-12-31T01:51:16Z"
    lastTransitionTime: "2026-12-31T01:51:16Z"
    message: kubelet has no disk pressure
    reason: KubeletHasNoDiskPressure
    status: "False"
    type: DiskPressure
  - lastHeartbeatTime: "2026-12-31T01:51:16Z"
    lastTransitionTime: "2026-12-31T01:51:16Z"
    message: kubelet has sufficient PID available
    reason: KubeletHasSufficientPID
    status: "False"
    type: PIDPressure
  - lastHeartbeatTime: "2026-12-31T01:51:16Z"
    lastTransitionTime: "2026-12-31T01:51:16Z"
    message: RouteController created a route
    reason: RouteCreated
    status: "False"
    type: NetworkUnavailable
  daemonEndpoints:
    kubeletEndpoint:
      Port: 22343
  nodeInfo:
    architecture: amd64
    bootID: ""
    containerRuntimeVersion: kwok-0.1.0
    kernelVersion: kwok-0.1.0
    kubeProxyVersion: kwok-0.1.0
    kubeletVersion: kwok-0.1.0
    machineID: ""
    operatingSystem: linux
    osImage: ""
    systemUUID: ""
  phase: Running
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-31T01:51:20Z"
  name: default
  namespace: default
  uid: 3f9d75b7-e2a8-4e5b-b5a5-f6be2da29a39
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-31T01:51:20Z"
  name: default
  namespace: kube-node-lease
  uid: ffef39b6-45c9-4c5d-9ba3-6ee06b11d8c4
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-31T01:51:20Z"
  name: default
  namespace: kube-public
  uid: 923514e3-ca9f-4f5c-9cdb-bd1d1f73b92f
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-31T01:51:20Z"
  name: default
  namespace: kube-system
  uid: 5cf44955-1a0a-492d-9d03-d060115821b5
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-31T01:51:45Z"
  generation: 1
  labels:
    app: web
  name: web
  namespace: default
  uid: 9057e74a-38eb-48c8-9fc1-689e96d5fca7
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: web
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-31T01:51:48Z"
    lastUpdateTime: "2026-12-31T01:51:48Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T01:51:45Z"
    lastUpdateTime: "2026-12-31T01:51:48Z"
    message: ReplicaSet "web-cf97f7765" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  updatedReplicas: 2
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T01:51:45Z"
  generateName: web-cf97f7765-
  generation: 1
  labels:
    app: web
    pod-template-hash: cf97f7765
  name: web-cf97f7765-kfllp
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-cf97f7765
    uid: 0d6d2ca6-4f10-4a13-9339-f284ffd9c6c3
  uid: 45b8e400-174f-49ef-9ef3-e2b6a643b763
spec:
  containers:
  - image: web:1
    imagePullPolicy: IfNotPresent
    name: web
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-kmq6n
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: node-000000
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-kmq6n
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:47Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:45Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:47Z"
    status: "True"
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:45Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:47Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: kstage://9012b16d48843420bd147141f65e41fd525d61de3310a3e8c449d0aab6e85630
    image: web:1
    imageID: ""
    lastState: {}
    name: web
    ready: true
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-31T01:51:47Z"
  hostIP: 192.0.2.1
  hostIPs:
  - ip: 192.0.2.1
  - ip: 2001:db8::1
  phase: Running
  podIP: 10.0.0.2
  podIPs:
  - ip: 10.0.0.2
  - ip: fd00::2
  qosClass: BestEffort
  startTime: "2026-12-31T01:51:45Z"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T01:51:45Z"
  generateName: web-cf97f7765-
  generation: 1
  labels:
    app: web
    pod-template-hash: cf97f7765
  name: web-cf97f7765-x9v4r
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: web-cf97f7765
    uid: 0d6d2ca6-4f10-4a13-9339-f284ffd9c6c3
  uid: f3de69ec-1928-4f07-93ac-5392ecbf78e6
spec:
  containers:
  - image: web:1
    imagePullPolicy: IfNotPresent
    name: web
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-59g86
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: node-000000
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-59g86
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:47Z"
    status: "True"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:45Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:47Z"
    status: "True"
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:45Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T01:51:47Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: kstage://bf1cf05ffac61e19e09639704e1f76900267cbc662237169e75f1ad819456fee
    image: web:1
    imageID: ""
    lastState: {}
    name: web
    ready: true
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2026-12-31T01:51:47Z"
  hostIP: 192.0.2.1
  hostIPs:
  - ip: 192.0.2.1
  - ip: 2001:db8::1
  phase: Running
  podIP: 10.0.0.1
  podIPs:
  - ip: 10.0.0.1
  - ip: fd00::1
  qosClass: BestEffort
  startTime: "2026-12-31T01:51:45Z"
