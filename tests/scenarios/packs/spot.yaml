apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: a-spot-node-gets-a-notice-and-a-taint-and-goes}
spec:
  packs: [fast, spot]
  steps:
  - apply:
      objects:
      - apiVersion: v1
        kind: Node
        metadata:
          name: spot
          labels: {karpenter.sh/capacity-type: spot}
          annotations: &brief
            spot.kstage.dev/min-lifetime: 100ms
            spot.kstage.dev/max-lifetime: 500ms
            spot.kstage.dev/notice-time: 1h
            spot.kstage.dev/taint-delay: 300ms
        spec: {taints: [{key: mine, effect: PreferNoSchedule}]}
      - {apiVersion: v1, kind: Node, metadata: {name: steady, labels: {karpenter.sh/capacity-type: on-demand}, annotations: *brief}}
  - expect:
      kind: Node
      name: spot
      match: {spec: {taints: [{key: mine}, {key: spot.kstage.dev/reclaiming, effect: NoSchedule}]}}
      cel: timestamp(self.metadata.annotations['spot.kstage.dev/reclaim-at']) > self.metadata.creationTimestamp + duration('1h')
      holds: 300ms
  - patch: {kind: Node, name: spot, merge: {metadata: {annotations: {spot.kstage.dev/reclaim-at: "2020-01-01T00:00:00Z"}}}}
  - expect: {kind: Node, name: spot, count: 0}
  - expect: {kind: Node, name: steady, match: {metadata: {annotations: {spot.kstage.dev/reclaim-at: null}}}}
