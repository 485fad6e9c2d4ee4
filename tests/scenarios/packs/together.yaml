# All packs are loaded. They do their work, and then nothing more is written.
apiVersion: v1
kind: List
items:
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: all-go-quiet-under-fast}
  spec:
    packs: [fast, oom, node-images, eviction, volumes, chaos, machine-config, camel-builder]
    steps: &steps
    - apply: {file: node.yaml}
    - patch: {kind: Node, merge: {metadata: {annotations: {eviction.kstage.dev/interval: 100ms}}}}
    - apply:
        objects:
        - apiVersion: v1
          kind: Node
          metadata:
            name: broken
            labels: {node-not-ready.stage.kwok.x-k8s.io: "true"}
            annotations:
              node-not-ready.stage.kwok.x-k8s.io/delay: 0s
              node-not-ready.stage.kwok.x-k8s.io/type: MemoryPressure
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        - apiVersion: v1
          kind: Pod
          metadata:
            name: web
            annotations: &quick {kubelet.kstage.dev/start-time: 0s, kubelet.kstage.dev/pull-time: 0s}
          spec:
            containers: [{name: app, image: web}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
            nodeName: a
        - apiVersion: v1
          kind: Pod
          metadata: {name: leaky, annotations: {<<: *quick, kwok.x-k8s.io/usage-memory: 200Mi}}
          spec:
            nodeName: a
            restartPolicy: Never
            containers: [{name: app, image: app, resources: {limits: {memory: 100Mi}}}]
        - apiVersion: v1
          kind: Pod
          metadata: {name: hog, annotations: {<<: *quick, kwok.x-k8s.io/usage-memory: 2Gi}}
          spec: {nodeName: a, containers: [{name: app, image: app}]}
        - apiVersion: v1
          kind: Pod
          metadata:
            name: unlucky
            labels: {pod-container-running-failed.stage.kwok.x-k8s.io: "true"}
            annotations: {<<: *quick, pod-container-running-failed.stage.kwok.x-k8s.io/delay: 0s}
          spec: {nodeName: a, containers: [{name: app, image: app}]}
    - expect: {kind: Pod, name: hog, match: {status: {reason: Evicted}}}
    - expect: {kind: Pod, name: leaky, match: {status: {containerStatuses: [{state: {terminated: {reason: OOMKilled}}}]}}}
    - expect: {kind: Pod, count: 3, match: {status: {phase: Failed}}}
    - expect: {kind: Pod, name: web, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
    - expect: {kind: Node, name: broken, match: {status: {conditions: [{type: MemoryPressure, status: "True"}]}}}
    - expect:
        kind: Node
        name: a
        match: {status: {images: [{names: [web]}, {names: [app]}], conditions: [{type: MemoryPressure, status: "False"}]}}
    - expect: {kind: Node, match: {metadata: {annotations: {machineconfiguration.openshift.io/state: Done}}}}
    - expect: {kind: MachineConfigPool, name: worker, writes: 0, holds: 300ms}
    - expect: {kind: PersistentVolume, match: {status: {phase: Bound}}, writes: 0, holds: 300ms}
    - expect: {kind: PersistentVolumeClaim, match: {status: {phase: Bound}}, writes: 0, holds: 300ms}
    - expect: {kind: Pod, writes: 0, holds: 1500ms}
    - expect: {kind: Node, writes: 0, holds: 1500ms}
- apiVersion: kstage.dev/v1alpha1
  kind: Scenario
  metadata: {name: all-go-quiet-under-kubelet}
  spec:
    packs: [kubelet, oom, node-images, eviction, volumes, chaos, machine-config, camel-builder]
    steps: *steps
