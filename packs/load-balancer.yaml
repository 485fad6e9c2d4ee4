# A Service of type LoadBalancer gets an address of its own, and keeps it.
#
# Its name picks one of the 256 blocks 198.18.N.0/24. Services are staged independently, so those of
# one block take turns, and each takes the block's lowest free address.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: service-assign-address
spec:
  resourceRef: {apiGroup: v1, kind: Service}
  selector:
    matchCEL:
    - &waits
      expression: >-
        self.?spec.type.orValue('') == 'LoadBalancer' && !has(self.spec.loadBalancerClass)
        && size(self.?status.loadBalancer.ingress.orValue([])) == 0 && !has(self.metadata.deletionTimestamp)
    matchExtraResources:
    # None may be ahead of it. Whoever comes later has a higher version, so it cannot jump the queue.
    - resourceRef: {apiGroup: v1, kind: Service}
      scope: Cluster
      count: {max: 0}
      selector:
        matchCEL:
        - *waits
        - expression: vars.blockOf(self) == vars.block
        - expression: int(self.metadata.resourceVersion) < int(target.metadata.resourceVersion)
    - name: neighbours
      resourceRef: {apiGroup: v1, kind: Service}
      scope: Cluster
      count: {min: 0}
      selector:
        matchCEL:
        - expression: vars.block in vars.addressesOf(self).map(ip, ip.substring(0, ip.lastIndexOf('.') + 1))
  variables:
  - name: blockOf
    parameters: [service]
    expression: >-
      cel.bind(digits,
        sha256(service.metadata.namespace + '/' + service.metadata.name).substring(0, 2).split('')
          .map(digit, '0123456789abcdef'.indexOf(digit)),
        '198.18.%d.'.format([16 * digits[0] + digits[1]]))
  - name: addressesOf
    parameters: [service]
    expression: service.?status.loadBalancer.ingress.orValue([]).map(ingress, ingress.?ip.orValue(''))
  - name: block
    expression: vars.blockOf(target)
  - name: taken
    expression: extra.neighbours.map(service, vars.addressesOf(service)).flatten()
  - name: free
    expression: lists.range(254).map(i, vars.block + string(i + 1)).filter(ip, !(ip in vars.taken))
  - name: address
    expression: "size(vars.free) > 0 ? vars.free[0] : error('no address is free in ' + vars.block + '0/24')"
  steps:
  - event: {type: Normal, reason: EnsuredLoadBalancer, messageTemplate: 'The load balancer is at {{ var "address" }}'}
  - patch:
      subresource: status
      root: status
      template: |
        loadBalancer:
          ingress: [{ip: {{ Quote (var "address") }}, ipMode: VIP}]
---
# A real API server does this by itself.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: service-release-address
spec:
  resourceRef: {apiGroup: v1, kind: Service}
  selector:
    matchCEL:
    - expression: self.?spec.type.orValue('') != 'LoadBalancer'
    - expression: size(self.?status.loadBalancer.ingress.orValue([])) > 0
  steps:
  - patch:
      subresource: status
      root: status
      template: "loadBalancer: {ingress: null}"
