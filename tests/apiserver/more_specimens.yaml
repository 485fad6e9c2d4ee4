# A valid object of each built-in kind that specimens.yaml lacks.
- {apiVersion: v1, kind: Node, metadata: {labels: {node-role.kubernetes.io/worker: ''}}, spec: {unschedulable: true,
   podCIDR: 10.1.0.0/24, providerID: p, taints: [{key: k, value: v, effect: NoSchedule}]},
   status: {capacity: {cpu: '2'}, conditions: [{type: Ready, status: 'True'}], addresses: [{type: InternalIP, address: 10.1.0.1}]}}
- {apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [{name: s}]}
- {apiVersion: v1, kind: Namespace}
- {apiVersion: v1, kind: Event, involvedObject: {kind: Pod, name: p, namespace: NS}, reason: R, type: Normal, count: 3, source: {component: c, host: h}}
- {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 10.1.0.1}], ports: [{port: 80}]}]}
- {apiVersion: v1, kind: PersistentVolume, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], hostPath: {path: /a}}}
- {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, max: {cpu: '100'}}]}}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {services.nodeports: '100'}}}
- {apiVersion: v1, kind: PodTemplate, template: &template {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}
- {apiVersion: v1, kind: ReplicationController, spec: {template: *template}}
- {apiVersion: apps/v1, kind: ControllerRevision, revision: 2, data: {spec: {a: [1]}}}
- {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.example},
   spec: {group: a.example, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}
- {apiVersion: events.k8s.io/v1, kind: Event, eventTime: '2001-01-01T00:00:00.000001Z', reportingController: a.b/c,
   reportingInstance: i, action: A, reason: R, type: Normal, regarding: {kind: Pod, namespace: NS, name: p}}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [10.1.0.1]}], ports: [{port: 80}]}
- {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: &scaling {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {<<: *scaling, behavior: {scaleUp: {selectPolicy: Min}}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {<<: *scaling, metrics: [
   {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}},
   {type: External, external: {metric: {name: m}, target: {type: Value, value: '1'}}}]}}
- {apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, spec: {signerName: a.example/b, usages: [client auth], request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIR01HNENBUUF3RERFS01BZ0dBMVVFQXd3QllUQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQQpCUGZ4MEFnRlI0R3BCNUMvZzFRa3h0bTZaUWpDWGs1Z0FneWNwcFROYm5yS2ZOeE9DckUrQlRjODVWWno5NHY0Cm85c045U0t0TlR3WjQ4QSs0Y1BZSVJPZ0FEQUtCZ2dxaGtqT1BRUURBZ05JQURCRkFpQU5CSDNIQjc3cFRWQXQKd0lRbVFXSU92T1UzeU9sc21kOEJSY21GL3dFbWh3SWhBS0hTZzJJeThOZHVpa2tWMHBlTmJVbW8vVVVxTzhwMwpzUUpFRE9wcTJnL1oKLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==}}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: a.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: s, port: {number: 80}}}}]}}]}}
- {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: a.example/b}}
- {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 10.1.0.1}, spec: {parentRef: {resource: things, name: a}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {matchLabels: {a: b}}, ingress: [{ports: [{port: http}]}],
   egress: [{ports: [{port: 80, endPort: 90}], to: [{ipBlock: {cidr: 10.1.0.0/16, except: [10.1.1.0/24]}}]}]}}
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [10.1.0.0/24]}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a.b/c}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {podInfoOnMount: true}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: a.example, nodeID: a, topologyKeys: [zone]}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a, capacity: 1Gi}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {attacher: a.example, nodeName: a, source: {persistentVolumeName: v}}}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a.example, parameters: {a: b}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: -5}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: h, overhead: {podFixed: {cpu: 1m}}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  webhooks: &webhooks
    - {name: a.b.example, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: a, name: b}, caBundle: YQ==},
       matchConditions: [{name: c, expression: 'true'}], rules: [{apiGroups: [absent.example], apiVersions: [v1], resources: [things], operations: [CREATE]}]}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: *webhooks}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, spec: {validations: [{expression: 'true'}],
   matchConstraints: {resourceRules: [{apiGroups: [absent.example], apiVersions: [v1], resources: [things], operations: [CREATE]}]}}}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, spec: {policyName: p, validationActions: [Warn]}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: things.encoded.example}
  spec:
    group: encoded.example
    scope: Cluster
    names: {kind: Thing, plural: things}
    versions:
      - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
           a: {type: array, items: {type: number, maximum: 1.5}}, b: {type: object, additionalProperties: {type: string, enum: [x], default: x}},
           c: {type: object, additionalProperties: true}}}}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {selectors: [{cel: {expression: 'true'}}]}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: &claim {devices: {requests: [{name: a, exactly: {deviceClassName: c}}]}}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: *claim}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, spec: {driver: a.example, nodeName: a, pool: {name: p, resourceSliceCount: 1}, devices: [{name: d, attributes: {a: {int: 1}}}]}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, spec: {priorityLevelConfiguration: {name: p}}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
