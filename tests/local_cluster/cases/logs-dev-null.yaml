apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterLogs
metadata: {name: silent}
spec:
  logs: [{logsFile: /dev/null}]
