# The node of the Scenarios in this folder.
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  allocatable: {cpu: "8", memory: 1Gi, pods: "50"}
  capacity: {cpu: "8", memory: 1Gi, pods: "50"}
