# All containers of a pod use 200Mi until `small` has been through its `leaky-runs`, and then 100Mi.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterResourceUsage
metadata: {name: leak}
spec:
  usages:
  - usage:
      memory:
        expression: >-
          pod.status.containerStatuses[0].restartCount < int(pod.metadata.annotations['leaky-runs'])
          ? Quantity('200Mi') : Quantity('100Mi')
