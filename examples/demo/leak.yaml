# The cache grows by 4 MiB a second. Every other container stays at 64 MiB.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ResourceUsage
metadata: {name: cache, namespace: default}
spec:
  usages:
  - usage:
      memory: {expression: 'Quantity("64Mi") + Quantity("4Mi") * pod.SinceSecond()'}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterResourceUsage
metadata: {name: steady}
spec:
  usages:
  - usage:
      memory: {value: 64Mi}
