#!/usr/bin/env bash
# A batch load: eight small pods, and soon after them two that each need a whole node.
set -euo pipefail

submit() { # NAME PODS CPUS RUN-TIME
  kubectl create --validate=false -f - <<END
apiVersion: batch/v1
kind: Job
metadata: {name: $1}
spec:
  completions: $2
  parallelism: $2
  template:
    metadata:
      annotations: {kubelet.kstage.dev/run-time: $4, kubelet.kstage.dev/pull-time: 0s}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: $1, resources: {requests: {cpu: "$3", memory: $(($3 * 3))Gi}}}
END
}

submit extract 6 2 7s
sleep 1
submit index 2 2 6s
sleep 1
submit train 2 8 2s
kubectl wait --for=condition=Complete job --all --timeout=60s
