# Two nodes and four pods. The cache leaks memory: see leak.yaml.
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {podCIDR: 10.244.1.0/24}
---
apiVersion: v1
kind: Node
metadata: {name: node-2}
spec: {podCIDR: 10.244.2.0/24}
---
apiVersion: v1
kind: Pod
metadata: {name: web-1}
spec:
  nodeName: node-1
  containers:
  - name: nginx
    image: nginx:1.29
    resources: {limits: {memory: 128Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-2}
spec:
  nodeName: node-2
  containers:
  - name: nginx
    image: nginx:1.29
    resources: {limits: {memory: 128Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: cache}
spec:
  nodeName: node-1
  containers:
  - name: redis
    image: redis:8.2
    resources: {limits: {memory: 256Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: database}
spec:
  nodeName: node-2
  containers:
  - name: postgres
    image: postgres:18
    resources: {limits: {memory: 1Gi}}
