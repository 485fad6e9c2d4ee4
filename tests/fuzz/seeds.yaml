# What each fuzz target starts from, and what `make test` replays. An item that is no string stands
# for its JSON. The targets `template` and `cel` also get the cases of their own tests.
document:
- |
  %YAML 1.1
  ---
  kind: List
  items:
  - &a {kind: A, n: [0x1F, 0o17, 1_000, 1e3, .5, ~, yes, !!str 5, !!binary YQ==]}
  - <<: *a
    ? k
    : 'it''s'
  ...
- |
  kind: PodList # note
  apiVersion: v1
  items:
    - z: "a\u00e9\n\
        b\x41"
    - z: >-
        folded

         text
    - z: |+
        2001-01-01
- '{"kind": "List", "items": [{"kind": "A", "z": "\ud83d\ude00"}]} {"kind": "B", "z": [1.5, null]}'
- !!binary //5rAGkAbgBkADoAIABBAA==
json:
- {a: [1, -2.5e+3, true, null, "x\"y\\", {b: {}}], c: [[], [{}]], d: 9223372036854775807}
- ' [ "\u00e9" , { "k" : 1 , "k" : [ 2 ] } ] '
- "{\"c\":[\ufeff[{}]]}"
- '31e18'
log:
- {log: "a\n", stream: stderr, time: "1013-01-01T00:00:00Z"}
- "2025-01-01T00:00:00.5Z stdout P a b\n2025-01-01T00:00:01+01:00 stderr F c\n"
- {log: "a\n", stream: stderr, time: "2025-01-01T00:00:00Z"}
manifest:
- - {apiVersion: v1, kind: Node, metadata: {name: a}, spec: {podCIDR: 10.0.0.0/24}, status: {capacity: {cpu: 1}}}
  - apiVersion: v1
    kind: Pod
    metadata:
      generateName: p-
      namespace: b
      deletionTimestamp: "2025-01-01T00:00:00Z"
      finalizers: [a.b/c]
      ownerReferences: [{apiVersion: v1, kind: Node, name: a, uid: u}]
    spec: {containers: [{name: a, image: "a:1", ports: [{containerPort: 1}], resources: {limits: {memory: 1Gi}}}]}
- - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: as.b.c}
    spec:
      group: b.c
      scope: Namespaced
      names: {kind: A, plural: as}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties: {a: {type: integer, default: 1, minimum: 0}, l: {type: array, items: {type: string, enum: [x]}}}
  - {apiVersion: b.c/v1, kind: A, metadata: {name: a}, l: [x]}
- - {apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: a}]}}}}
  - {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: YQ==}, stringData: {b: c}}
patch:
- - &pod
    metadata:
      finalizers: [a, b]
      managedFields: [{manager: a, operation: Apply, fieldsV1: {"f:spec": {"f:containers": {'k:{"name":"a"}': {.: {}}}}}}]
    spec: {containers: [{name: a, ports: [{containerPort: 1}]}, {name: b}]}
    status: {startTime: "2025-01-01T00:00:00Z"}
  - metadata: {$deleteFromPrimitiveList/finalizers: [a], labels: {$patch: replace}}
    spec:
      $retainKeys: [containers]
      $setElementOrder/containers: [{name: c}, {name: a}]
      containers: [{name: c, resources: {limits: {cpu: 0.5}}}, {name: b, $patch: delete}]
- - *pod
  - - {op: add, path: /spec/containers/-, value: {name: c}}
    - {op: copy, from: /spec, path: /a~1b}
    - {op: move, from: /metadata/finalizers/0, path: /metadata/finalizers/-1}
    - {op: test, path: /x, value: null}
    - {op: replace, path: /status, value: {}}
    - {op: remove, path: /spec/containers/1}
quantity: ["1.5Gi", "-100m", "+12e-3", "9E", "0.000000001n", "8Ei", ".5"]
selector:
- a=b,c!=d,e in (f,g),!h,n>4,x.y/z notin (),k==
- {matchLabels: {a: b}, matchExpressions: [{key: "n", operator: In, values: ["5"]}, {key: c, operator: Exists}]}
time: ["2025-01-01T00:00:00Z", "2262-04-11T23:47:16.854775807-02:30", "1h2m3.5s", "-1.5µs", "2562047h47m16.854775807s"]
camel:
- [{from: {uri: "timer:t", parameters: {period: 60000}, steps: [{to: "log:a"}]}}, {route: {from: "direct:a"}}]
- 'from("cron:c?schedule=0+*/5+*+*+*+?").toD("kafka:a"); <from uri="quartz:q?cron=0+0+1+*+*+?&amp;a=b"/>'
- configmap:a/b@/c
- {container: {port: 80, configuration: {limitCPU: 1}}, trait.camel.apache.org/mount.configs: '["secret:a"]'}
cel:
- self.spec.containers.map(c, c.resources.limits.memory).sum() * 2 > quantity('1Gi') / 3.0
- "selects({'app': 'web'}, self) && !owns(self, plain) && has(self.status.conditions) && OOM([], self.spec.containers)"
- "[SinceSecond(self), UnixSecond(Now()), Rand(), plain.?a.b.orValue(1.0)].sortBy(x, -x).slice(0, 2)"
- "[[1], [2, 1]].flatten().distinct() + lists.range(3) + ['ab'.findAll('.', 1), quantity('1k').add(2).asInteger()]"
jq:
- .status.conditions.[] | select(.type == "Ready" and (.status | startswith("T") | not)) | .type?
- '.spec["containers"][-1].name // "\u00e9", (.a | length >= 1.5e0 or has("b")), (. | tostring, type, empty)'
template:
- '{{ YAML (Echo .) 1 }}{{ Quote Now }}{{ range NodeConditions }}{{ in (list 1) .type }}{{ end }}'
version: ["v1.2.3-rc.1+abc\n>= 1.2, < 2 || ~3.1", "0.1\n^0.x || 1 - 2.3 != *"]
cri:
- !!binary ChAKAmlkGgUKA2FwcDgBMAEY
- !!binary CgJvaxIDZXJyGAE=
- !!binary CgoKAmlkGAEoAXgC
http1:
- "POST /a?b HTTP/1.1\r\nHost: h\r\nContent-Length: 3\r\nConnection: close\r\n\r\nabc"
- "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\n0\r\nA: b\r\n\r\n"
- "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\n\r\nto the end"
proxy:
- "HTTP/1.1 200 OK\r\n\r\n"
- "\x05\x02\x01\0\x05\0\0\x03\x01a\0\0"
- ".example:6443, 10.0.0.0/8,*.a,[::1]:80"
spdy:
- !!binary gAMAAQAAACgAAAABAAAAAAAAeAEAEgDt/wAAAAEAAAAEcG9ydAAAAAI4MAAAAP//AAAAAQAAAANhYmMAAAABAQAAAIADAAMAAAAIAAAAAQAAAAU=
- !!binary gAMABgAAAAQAAAABgAMACAEAABQAAAADeAEABAD7/wAAAAAAAAD//wAAAAUAAAABeIADAAcAAAAIAAAAAAAAAAA=
websocket:
- !!binary AoMAAAAAAGFiiYEAAAAAcID+AAIBAgMEYmaC/wAAAAAAAAADAQIDBAV5foKCAAAAAP8AiIAAAAAA
- !!binary AYYAAAAAMFlXSmpagIMAAAAAQT09
- !!binary gooAAAAA/wAEBAQEBAQEBIKCAAAAAAR4
url: ["/exec/a/b%2Fc/d?command=a+b&command=%41&tty", "https://u:p%40@[::1]:6443/a/b/", "socks5h://example.com", "localhost:80", "10.0.0.1/24", "fd00::1/64", "::ffff:1.2.3.4"]
protobuf:
- "k8s\0\n\t\n\x02v1\x12\x03Pod\x12\x05\n\x03\n\x01a"
- "\x04\n\x03\n\x01a\x12\x0e\n\x01g\x3a\t\n\x02v1\x22\x03\n\x01\x08"
- "0\n\x0d\n\x01a\x42\0\x5a\x06\n\x01k\x12\x01v\x12\x08\x12\x06\n\x01c\x12\x01i"
request:
- "GET\n/api/v1/namespaces?limit=1&labelSelector=a!%3Db&fieldSelector=metadata.name!=a\napplication/json;as=Table;v=v1;g=meta.k8s.io"
- "GET\n/api/v1/serviceaccounts?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&timeoutSeconds=9\napplication/vnd.kubernetes.protobuf"
- "DELETE\n/api/v1/namespaces/default/serviceaccounts?dryRun=All&gracePeriodSeconds=1\napplication/yaml"
- "PATCH\n/api/v1/namespaces/default/serviceaccounts/default\n.[?(@.op=='add')].path\napplication/json-patch+json\n[{\"op\":\"add\",\"path\":\"/a\",\"value\":1}]"
- |
  POST
  /api/v1/namespaces/default/pods?fieldValidation=Warn
  application/json;as=Table;v=v1;g=meta.k8s.io
  application/yaml
  {metadata: {generateName: a-}, spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 1}}, ports: [{containerPort: 1}]}]}}
- |
  PATCH
  /api/v1/namespaces/default/services/a?fieldManager=m&force=true
  application/vnd.kubernetes.protobuf
  application/apply-patch+yaml
  {apiVersion: v1, kind: Service, spec: {type: NodePort, clusterIP: 10.96.0.9, ports: [{port: 1}]}}
- |
  POST
  /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  application/vnd.kubernetes.protobuf
  application/yaml
  {metadata: {name: as.b.c}, spec: {group: b.c, scope: Cluster, names: {kind: A, plural: as}, versions: [{name: v1, served: true, storage: true,
    selectableFields: [{jsonPath: .a}], schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, default: b}},
    x-kubernetes-validations: [{rule: "self.a != ''", fieldPath: .a}]}}}]}}
