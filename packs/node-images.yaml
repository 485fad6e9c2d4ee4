# A node lists the images of the containers that have run on it.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-list-images
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchCEL:
    - expression: size(vars.unlisted) > 0
    matchExtraResources:
    - name: pods
      resourceRef: {apiGroup: v1, kind: Pod}
  variables:
  - name: listed
    expression: target.status.images.map(image, image.names).flatten()
  # A container that has yet to run may still be pulling its image.
  - name: unlisted
    expression: >-
      extra.pods.map(pod, (pod.status.initContainerStatuses + pod.status.containerStatuses).map(c,
          has(c.state.running) || has(c.state.terminated.startedAt) || has(c.lastState.terminated), c.image))
        .flatten().filter(image, !(image in vars.listed)).distinct()
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        images:
        {{- range .status.images }}
        - {{ toJson . }}
        {{- end }}
        {{- range var "unlisted" }}
        - names: [{{ Quote . }}]
        {{- end }}
