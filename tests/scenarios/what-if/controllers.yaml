apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: an-autoscaler-follows-cpu-and-memory}
spec:
  config: [metrics-crd.yaml]
  steps:
  - apply: {file: zones.yaml}
  - apply:
      objects:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]}
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: web}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}
          minReplicas: 2
          maxReplicas: 6
          behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
          metrics:
          - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
          - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 100Mi}}}
  - expect: {kind: StatefulSet, match: {status: {readyReplicas: 2}}, within: 1m}
  # Two pods at 100% of their requests call for four. Those that follow have no sample.
  - apply:
      objects:
      - &sample
        apiVersion: metrics.k8s.io/v1beta1
        kind: PodMetrics
        metadata: {name: web-0, labels: {app: web}}
        timestamp: "2100-01-01T00:00:00Z"
        window: 15s
        containers: [{name: main, usage: {cpu: 100m, memory: 10Mi}}]
      - {<<: *sample, metadata: {name: web-1, labels: {app: web}}}
  - expect: {kind: StatefulSet, match: {spec: {replicas: 4}, status: {readyReplicas: 4}}, within: 1m}
  - expect:
      kind: HorizontalPodAutoscaler
      match: {status: {currentReplicas: 4, desiredReplicas: 4}}
      cel: self.status.currentMetrics[0].resource.current.averageUtilization == 100
  - patch: {kind: PodMetrics, merge: {containers: [{name: main, usage: {cpu: 100m, memory: 500Mi}}]}}
  - expect:
      kind: HorizontalPodAutoscaler
      match: {status: {desiredReplicas: 6}}
      cel: self.status.conditions.exists(c, c.type == 'ScalingLimited' && c.reason == 'TooManyReplicas')
      within: 1m
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-cron-job-starts-the-job-that-is-due}
spec:
  steps:
  - apply: {file: zones.yaml}
  - apply:
      objects:
      - apiVersion: batch/v1
        kind: CronJob
        metadata: {name: tick}
        spec:
          schedule: "0 0 1 1 *"
          jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}
        # So it has missed several years, of which the latest is due.
        status: {lastScheduleTime: "2020-06-01T00:00:00Z"}
  - expect: {kind: Job, count: 1, match: {status: {succeeded: 1}}}
  - expect: {kind: CronJob, cel: has(self.status.lastSuccessfulTime)}
---
apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-services-endpoints-follow-its-pods}
spec:
  steps:
  - apply: {file: zones.yaml}
  - apply:
      objects:
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app: web}}, spec: {nodeName: e1, containers: &main [{name: main, image: app}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: b, labels: {app: web}}, spec: {nodeName: w1, containers: *main}}
  - expect:
      kind: EndpointSlice
      selector: kubernetes.io/service-name=web
      cel: self.endpoints.filter(e, e.conditions.ready).map(e, e.zone).sort() == ['east', 'west'] && self.ports[0].port == 80
  - delete: {kind: Pod, name: b}
  - expect: {kind: EndpointSlice, selector: kubernetes.io/service-name=web, cel: "self.endpoints.map(e, e.zone) == ['east']"}
