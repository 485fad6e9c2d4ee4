apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: n1}}
- apiVersion: v1
  kind: Pod
  metadata: {name: done}
  spec: {nodeName: n1, restartPolicy: Never, containers: [{name: c, image: app}]}
  status: {phase: Succeeded, containerStatuses: [{name: c, image: app, state: {terminated: {exitCode: 0}}}]}
- apiVersion: kwok.x-k8s.io/v1alpha1
  kind: Stage
  metadata: {name: start-what-does-not-run}
  spec:
    resourceRef: {apiGroup: v1, kind: Pod}
    selector: {matchExpressions: [{key: '.status.containerStatuses[].state.running', operator: DoesNotExist}]}
    next: {statusTemplate: 'containerStatuses: [{name: c, image: app, state: {running: {}}}]'}
