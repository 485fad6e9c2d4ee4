# Both Stages compete with the heartbeat, and the message is not a template.
{apiVersion: v1, kind: Node, metadata: {name: spot, labels: {karpenter.sh/capacity-type: spot}}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: spot-notice}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchLabels: {karpenter.sh/capacity-type: spot}
    matchCEL:
    - expression: "!self.spec.taints.exists(t, t.key == 'spot-itn')"
  delay: {durationMilliseconds: 60000, jitterDurationMilliseconds: 90000}
  steps:
  - event: {type: Warning, reason: SpotInterruption, message: "node {{ .metadata.name }} goes in 2m"}
  - patch:
      template: |
        spec:
          taints: [{key: spot-itn, effect: NoExecute}]
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: spot-reclaim}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: self.spec.taints.exists(t, t.key == 'spot-itn')
  delay: {durationMilliseconds: 120000}
  steps:
  - delete: true
