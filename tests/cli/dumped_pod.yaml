# A Deployment's pod, as `kubectl get` shows one. make-dump.sh fills in the times, and
# the words between underscores.
apiVersion: v1
kind: Pod
metadata:
  annotations:
    checksum/config: _APPHASH_
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
  creationTimestamp: "2000-01-01T00:00:00Z"
  generateName: _APP_-7d9c5b6f48-
  generation: 1
  labels:
    app.kubernetes.io/name: _APP_
    pod-template-hash: 7d9c5b6f48
  name: _APP_-7d9c5b6f48-_ID_
  namespace: _NAMESPACE_
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: ReplicaSet
    name: _APP_-7d9c5b6f48
    uid: _APPUID_
  resourceVersion: _VERSION_
  uid: _UID_
spec:
  containers:
  - env:
    - {name: SERVICE, value: _APP_}
    - name: ADDRESS
      valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}
    image: example.com/_APP_:1.4.2
    imagePullPolicy: IfNotPresent
    name: main
    ports: [{containerPort: 8080, name: http, protocol: TCP}]
    readinessProbe:
      failureThreshold: 3
      httpGet: {path: /ready, port: http, scheme: HTTP}
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    resources: &resources
      limits: {memory: 256Mi}
      requests: {cpu: 100m, memory: 128Mi}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - &token
      mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-_ID_
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: _NODE_
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
  - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  volumes:
  - name: kube-api-access-_ID_
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap: {items: [{key: ca.crt, path: ca.crt}], name: kube-root-ca.crt}
      - downwardAPI:
          items: [{fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}, path: namespace}]
status:
  conditions:
  - {lastProbeTime: null, lastTransitionTime: "2000-01-01T00:00:03Z", status: "True", type: PodReadyToStartContainers}
  - {lastProbeTime: null, lastTransitionTime: "2000-01-01T00:00:00Z", status: "True", type: Initialized}
  - {lastProbeTime: null, lastTransitionTime: "2000-01-01T00:00:03Z", status: "True", type: Ready}
  - {lastProbeTime: null, lastTransitionTime: "2000-01-01T00:00:03Z", status: "True", type: ContainersReady}
  - {lastProbeTime: null, lastTransitionTime: "2000-01-01T00:00:00Z", status: "True", type: PodScheduled}
  containerStatuses:
  - allocatedResources: {cpu: 100m, memory: 128Mi}
    containerID: containerd://_HASH_
    image: example.com/_APP_:1.4.2
    imageID: example.com/_APP_@sha256:_APPHASH_
    lastState: {}
    name: main
    ready: true
    resources: *resources
    restartCount: 0
    started: true
    state: {running: {startedAt: "2000-01-01T00:00:03Z"}}
    volumeMounts: [{<<: *token, recursiveReadOnly: Disabled}]
  hostIP: _HOSTIP_
  hostIPs: [{ip: _HOSTIP_}]
  phase: Running
  podIP: _IP_
  podIPs: [{ip: _IP_}]
  qosClass: Burstable
  startTime: "2000-01-01T00:00:00Z"
