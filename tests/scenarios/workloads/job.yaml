apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: jobs-complete-suspend-and-run-out-of-time}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - stop: pod-complete
  - apply:
      objects:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: batch}
        spec:
          completions: 3
          parallelism: 2
          template:
            metadata: {labels: {app: batch}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "batch:1"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: shards}
        spec:
          completions: 4
          parallelism: 2
          completionMode: Indexed
          template:
            metadata: {labels: {app: shards}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "shards:1"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: held}
        spec:
          parallelism: 2
          template:
            metadata: {labels: {app: held}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "held:1"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: late}
        spec:
          activeDeadlineSeconds: 1
          template:
            metadata: {labels: {app: late}}
            spec:
              restartPolicy: Never
              nodeSelector: {zone: none}
              containers: [{name: main, image: "late:1"}]
  - expect:
      kind: Job
      name: batch
      match:
        status:
          {active: 2, ready: 2}
  - expect:
      kind: Pod
      selector: app=shards,batch.kubernetes.io/job-completion-index=1
      match: {spec: {hostname: shards-1, containers: [{env: [{name: JOB_COMPLETION_INDEX}]}]}}
  - expect: {kind: Pod, selector: app=held, count: 2}
  - patch: {kind: Job, name: held, merge: {spec: {suspend: true}}}
  - expect: {kind: Pod, selector: app=held, count: 0}
  - expect:
      kind: Job
      name: held
      match:
        status:
          conditions:
          - {type: Suspended, status: "True", reason: JobSuspended}
  - patch: {kind: Job, name: held, merge: {spec: {suspend: false}}}
  - start: pod-complete
  - expect:
      kind: Job
      name: batch
      match:
        status:
          succeeded: 3
          conditions:
          - {type: SuccessCriteriaMet, status: "True", reason: CompletionsReached}
          - {type: Complete, status: "True", reason: CompletionsReached}
  - expect:
      kind: Job
      name: shards
      match:
        status:
          succeeded: 4
          completedIndexes: 0-3
          conditions:
          - {type: SuccessCriteriaMet, status: "True", reason: CompletionsReached}
          - {type: Complete, status: "True", reason: CompletionsReached}
  - expect:
      kind: Job
      name: held
      match:
        status:
          succeeded: 2
          conditions:
          - {type: Suspended, status: "False", reason: JobResumed}
          - {type: Complete, status: "True", reason: CompletionsReached}
  # The pods that suspension took were not failures.
  - expect: {kind: Job, name: held, cel: "!has(self.status.failed) && has(self.status.completionTime)"}
  - expect:
      kind: Job
      name: late
      match:
        status:
          failed: 1
          conditions:
          - {type: FailureTarget, status: "True", reason: DeadlineExceeded}
          - {type: Failed, status: "True", reason: DeadlineExceeded}
  - expect: {kind: Pod, count: 9}
  - expect: {kind: Pod, cel: "!has(self.metadata.finalizers)", match: {status: {phase: Succeeded}}}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: job-backs-off-and-gives-up}
spec:
  steps:
  - apply: {file: nodes.yaml}
  - expect: {kind: Node, cel: "!has(self.spec.taints)", match: {status: {phase: Running}}}
  - stop: pod-complete
  - apply:
      objects:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: retries}
        spec:
          backoffLimit: 1
          template:
            metadata: {labels: {app: retries}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "retries:1"}]
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: brittle}
        spec:
          backoffLimit: 0
          parallelism: 2
          completions: 2
          completionMode: Indexed
          template:
            metadata: {labels: {app: brittle}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "brittle:1"}]
  - expect: {kind: Pod, count: 3, match: {status: {phase: Running}}}
  - patch: {kind: Pod, selector: app=retries, subresource: status, merge: {status: {phase: Failed}}}
  - expect:
      kind: Job
      name: retries
      match:
        status:
          {failed: 1}
  # The next try is ten seconds away.
  - expect: {kind: Pod, selector: app=retries, count: 1, holds: 500ms}
  - patch:
      kind: Pod
      selector: app=brittle,batch.kubernetes.io/job-completion-index=0
      subresource: status
      merge: {status: {phase: Failed}}
  # The other pod is stopped, and counts as failed too.
  - expect:
      kind: Job
      name: brittle
      match:
        status:
          failed: 2
          conditions:
          - {type: Failed, status: "True", reason: BackoffLimitExceeded}
