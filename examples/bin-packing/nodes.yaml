# Four nodes of eight CPUs.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  annotations: {kstage.dev/hourly-price: "0.40"}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  annotations: {kstage.dev/hourly-price: "0.40"}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-3
  annotations: {kstage.dev/hourly-price: "0.40"}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-4
  annotations: {kstage.dev/hourly-price: "0.40"}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
