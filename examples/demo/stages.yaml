# A pod fails when its own metrics show a container above its memory limit.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: out-of-memory}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchCEL:
    - expression: self.status.phase == 'Running'
    matchExtraResources:
    - resourceRef: {apiGroup: metrics.k8s.io/v1beta1, kind: PodMetrics}
      selector:
        matchCEL:
        - expression: self.metadata.name == target.metadata.name
        - expression: OOM(self.containers, target.spec.containers)
  steps:
  - event: {type: Warning, reason: OOMKilled, message: A container went over its memory limit}
  - patch:
      subresource: status
      root: status
      template: |
        phase: Failed
        conditions:
        - {type: Ready, status: "False", lastTransitionTime: {{ Quote Now }}}
        containerStatuses:
        {{- range .status.containerStatuses }}
        - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: false, restartCount: 0,
           state: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: {{ Quote Now }}}}}
        {{- end }}
---
# A node lists the images of the pods that have run on it.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: list-images}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: size(vars.missing) > 0
    matchExtraResources:
    - name: pods
      resourceRef: {apiGroup: v1, kind: Pod}
      selector:
        matchCEL:
        - expression: self.status.phase == 'Running'
  variables:
  - name: listed
    expression: target.status.images.map(image, image.names).flatten()
  - name: missing
    expression: >-
      extra.pods.map(pod, pod.spec.containers.map(c, c.image)).flatten().distinct()
        .filter(image, !(image in vars.listed))
  delay: {durationMilliseconds: 2000}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        images:
        {{- range .status.images }}
        - {{ toJson . }}
        {{- end }}
        {{- range var "missing" }}
        - names: [{{ Quote . }}]
        {{- end }}
