apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: foreign-job-kubelet}
spec:
  packs: [kubelet]
  steps:
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: worker
          ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: train, uid: u1, controller: true}]
        spec: {nodeName: n1, restartPolicy: Never, containers: [{name: c, image: app}]}
  - expect: {kind: Pod, name: worker, match: {status: {phase: Running}}, within: 5s, holds: 10s}
