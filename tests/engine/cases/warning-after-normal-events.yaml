{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {ticks: "on"}}, data: {"n": "0"}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: tick}
spec:
  resourceRef: {apiGroup: v1, kind: ConfigMap}
  selector:
    matchLabels: {ticks: "on"}
    matchCEL: [{expression: "int(self.data.n) < 30"}]
  delay: {durationMilliseconds: 50}
  steps:
  - patch: {root: data, template: '"n": "{{ add1 (atoi .data.n) }}"'}
  - event: {type: Normal, reason: Tick, message: tick}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: fail}
spec:
  resourceRef: {apiGroup: v1, kind: ConfigMap}
  selector:
    matchLabels: {ticks: "on"}
    matchCEL: [{expression: "int(self.data.n) == 30"}]
  steps:
  - patch: {root: data, template: '"n": "31"'}
  - event: {type: Warning, reason: Failed, message: it failed}
