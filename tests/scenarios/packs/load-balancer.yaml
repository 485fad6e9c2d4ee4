apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: load-balancers-get-distinct-addresses-and-keep-them}
spec:
  packs: [load-balancer]
  steps:
  # The first three names fall into one block.
  - apply:
      objects:
      - &service
        apiVersion: v1
        kind: Service
        metadata: {name: web, labels: &block {block: same}}
        spec: &spec {type: LoadBalancer, ports: [{port: 80}]}
      - {<<: *service, metadata: {name: web-823, labels: *block}}
      - {<<: *service, metadata: {name: web-979, labels: *block}}
      - {<<: *service, metadata: {name: foreign}, spec: {<<: *spec, loadBalancerClass: example.com/other}}
      - {<<: *service, metadata: {name: inside}, spec: {<<: *spec, type: ClusterIP}}
  - expect: {kind: Service, selector: block=same, count: 1, match: {status: {loadBalancer: {ingress: [{ip: 198.18.130.1}]}}}}
  - expect: {kind: Service, selector: block=same, count: 1, match: {status: {loadBalancer: {ingress: [{ip: 198.18.130.2}]}}}}
  - expect: {kind: Service, selector: block=same, count: 1, match: {status: {loadBalancer: {ingress: [{ip: 198.18.130.3}]}}}}
  - remember: {as: before, kind: Service, name: web-979}
  - delete: {kind: Service, name: web}
  - patch: {kind: Service, name: web-823, merge: {spec: {type: NodePort}}}
  - expect: &none {kind: Service, name: web-823, cel: "!self.?status.loadBalancer.ingress.hasValue()"}
  - expect: {kind: Service, name: web-979, cel: self.status == saved.before.status, holds: 300ms}
  - expect: {<<: *none, name: foreign}
  - expect: {<<: *none, name: inside}
