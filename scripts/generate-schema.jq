# Turns discovery and OpenAPI documents into the table that src/schema/builtin_table.cc reads.

def among($patterns): test("(^|\\.)(" + ($patterns | [splits("\\s+") | select(. != "")] | join("|")) + ")$");

# OpenAPI does not say whether a server keeps a zero value apart from an unset one, so the fields
# that differ from the rest of their type are named here. Review them when the pin moves.
def omitted_when_zero: among("
  (Container|EphemeralContainer)\\.(stdin|stdinOnce|tty) PodSpec\\.host(IPC|Network|PID)
  (?<!\\.CSIVolumeSource\\.)(?<!AzureDiskVolumeSource\\.)readOnly chapAuth\\w+ sslEnabled
  insecureSkipTLSVerify preserveUnknownFields deprecated paused unschedulable globalDefault
  JSONSchemaProps\\.(exclusive\\w+|nullable|uniqueItems|x-kubernetes-(embedded-resource|int-or-string))
  Status\\.code retryAfterSeconds denied authenticated
  clusterScope publishNotReadyAddresses minReadySeconds \\w+VolumeSource\\.partition sizeBytes
  (?<!AutoscalerStatus\\.)observedGeneration ObjectMeta\\.(generation|creationTimestamp) signal
  hostPort nodePort healthCheckNodePort ServiceBackendPort\\.number
  CustomResourceColumnDefinition\\.priority (\\w+Request|Event)\\.count deprecatedCount
  core\\.v1\\.EventSeries\\.count JobStatus\\.(active|failed|succeeded) ScaleSpec\\.replicas
  DaemonSetStatus\\.(numberAvailable|numberUnavailable|updatedNumberScheduled)
  (?<!StatefulSetStatus\\.)availableReplicas (ready|unavailable|updated|fullyLabeled)Replicas
  DeploymentStatus\\.replicas (StatefulSetStatus|v2\\.HorizontalPodAutoscalerStatus)\\.currentReplicas
  Probe\\.(\\w+Threshold|initialDelaySeconds|periodSeconds|timeoutSeconds)
  (LocalObjectReference|(ConfigMap|Secret)(EnvSource|KeySelector|Projection|VolumeSource))\\.name");

def optional_text: among("
  shareID localhostProfile fsGroupPolicy (CSI|Local)VolumeSource\\.fsType stopSignal
  ClusterTrustBundleProjection\\.(name|signerName) (Container|EphemeralContainer)\\.restartPolicy
  AzureDiskVolumeSource\\.(cachingMode|fsType|kind)
  timeZone deprecationWarning labelSelectorPath (Device|Endpoint|EndpointAddress|ResourceSliceSpec)\\.nodeName
  DeviceAttribute\\.\\w+ extendedResourceName DeviceConstraint\\.\\w+Attribute Endpoint\\.(hostname|zone)
  appProtocol discovery\\.v1\\.EndpointPort\\.\\w+ endpointsNamespace selectPolicy initiatorName
  HostPathVolumeSource\\.type IngressClassParametersReference\\.(apiGroup|namespace) \\w*PortStatus\\.error
  ingressClassName JSONSchemaProps\\.(\\$ref|x-kubernetes-(list|map)-type) completionMode managedBy
  podReplacementPolicy failedIndexes LeaseSpec\\.\\w+ ipMode matchPolicy failurePolicy reinvocationPolicy
  NetworkPolicyPort\\.protocol parameterNotFoundAction PersistentVolumeClaimSpec\\.storageClassName
  (v|currentV)olumeAttributesClassName volumeMode PodDNSConfigOption\\.value unhealthyPodEvictionPolicy
  PodFailurePolicyOnExitCodesRequirement\\.containerName PodResourceClaim(Status)?\\.resourceClaim\\w+
  PodSecurityContext\\.\\w+ hostnameOverride preemptionPolicy runtimeClassName procMount
  ServiceReference\\.path internalTrafficPolicy ipFamilyPolicy loadBalancerClass trafficDistribution
  reclaimPolicy volumeBindingMode succeededIndexes node(Affinity|Taints)Policy
  TypedObjectReference\\.namespace Validation(Rule)?\\.reason persistentVolumeName mountPropagation
  recursiveReadOnly WebhookClientConfig\\.url WindowsSecurityContextOptions\\.\\w+ RuleWithOperations\\.scope
  NamedRuleWithOperations\\.scope allocationTimestamp last(Schedule|Successful|Scale|PhaseTransition)Time
  timeAdded completionTime startTime ManagedFieldsEntry\\.time deletionTimestamp");

def always_written: among("
  (HTTPGetAction|TCPSocketAction)\\.port targetPort (Counter|DeviceCapacity)\\.value divisor
  (AllocatedDeviceStatus|CustomResourceDefinitionStatus)\\.conditions topologyKeys storedVersions
  (Cluster)?Role\\.rules ContainerImage\\.names DeviceClaim\\.requests EndpointSlice\\.ports currentMetrics
  ProjectedVolumeSource\\.sources ResourcePolicyRule\\.namespaces ResourceSliceSpec\\.devices
  ControllerRevision\\.data OpaqueDeviceConfiguration\\.parameters");

def null_when_unset: among("
  Typed(Local)?ObjectReference\\.apiGroup pathType sideEffects secretNamespace
  (DaemonSet|Deployment|ReplicaSet|StatefulSet)Spec\\.selector GRPCAction\\.service
  ScaleIO\\w+\\.secretRef IngressClassParametersReference\\.scope CapacityRequestPolicy\\.default
  Limited\\w+\\.nominalConcurrencyShares");

def short_name: split(".")[-3:] | join(".");
def referent: (.allOf[0] // .)["$ref"] // "" | ltrimstr("#/components/schemas/");

(map(.components.schemas // empty) | add) as $schemas
| def type_name:
    if referent != "" then
      referent as $name
      | if $schemas[$name].properties then $name | short_name
        else $name | split(".")[-1] | if IN("Time", "MicroTime", "Quantity", "IntOrString") then . else "any" end
        end
    elif .type == "array" then "[]" + (.items | type_name)
    elif .type == "object" then "{}" + (.additionalProperties | type_name)
    else .type end;

  def presence($path; $required):
    type_name as $type
    | if $path | null_when_unset then "nullable"
      elif $path | omitted_when_zero then "omit"
      elif $path | always_written then "always"
      elif $type | test("^[\\[{]") then if $required and .type == "array" then "always" else "omit" end
      elif $path | endswith(".optional") or endswith("AzureDiskVolumeSource.readOnly") then "optional"
      elif .default | IN("", 0, false, {}) then "always"
      elif $type | IN("string", "Time") and ($path | optional_text) then "optional"
      elif $type == "string" then "omit"
      elif $type | IN("Time", "MicroTime") and ($path | optional_text | not) then "always"
      else "optional" end;

  def field_options:
    (select(.["x-kubernetes-patch-strategy"] // "" | contains("merge"))
      | "merge=" + (.["x-kubernetes-patch-merge-key"] // "")),
    (.["x-kubernetes-patch-strategy"] // empty | select(. != "merge") | "strategy=" + .),
    (.["x-kubernetes-list-map-keys"] // empty | "keys=" + join(",")),
    (select(.["x-kubernetes-map-type"] == "atomic"
      or (.type == "array" and (.["x-kubernetes-list-type"] // "atomic") == "atomic")) | "atomic"),
    (.default | select(IN(null, "", 0, false, {}) | not) | "default=" + tojson);

  def schema_of($version; $kind):
    first($schemas | to_entries[] | select(any(.value["x-kubernetes-group-version-kind"][]?;
      .kind == $kind and (.group + "/" + .version | ltrimstr("/")) == $version)) | .key);

  def with_dependencies:
    (. + [$schemas[.[]] | .. | objects | .["$ref"] | strings | ltrimstr("#/components/schemas/")] | unique) as $more
    | if $more == . then . else $more | with_dependencies end;

  [.[] | select(.resources) | .groupVersion as $version | [.resources[].name] as $names
    | .resources[] | select(.verbs | index("watch")) | .name as $name
    | . + {$version, schema: schema_of($version; .kind),
           subresources: [("status", "scale") | select($name + "/" + . | IN($names[]))]}] as $kinds
| ([.[] | select(.resources) | .groupVersion as $version | .resources[]
      | select(.kind | test("^(Binding|Eviction|Scale|TokenRequest)$|Review$"))
      | {version: (if .group then .group + "/" + .version else $version end), kind}]
    + [{version: "v1", kind: ("DeleteOptions", "Status")}]
    | unique | map(.schema = schema_of(.version; .kind))) as $bodies
| ($kinds + $bodies | map(.schema) | with_dependencies[] | short_name as $name | $schemas[.] | select(.properties)
    | (["struct", $name, (select(.["x-kubernetes-map-type"] == "atomic") | "atomic")] | join(" ")),
      ((.required // []) as $required | .properties | to_entries | sort_by(.key)[] | .key as $field | .value
        | ["", $field, type_name, presence($name + "." + $field; $field | IN($required[])), field_options]
        | join(" "))),
  ($kinds[] | ["kind", .version, .kind, .name, (.schema | short_name), (select(.namespaced) | "namespaced"),
    .subresources[], (.shortNames // empty | "short=" + join(",")),
    (.categories // empty | "categories=" + join(","))] | join(" ")),
  ($bodies[] | ["body", .version, .kind, (.schema | short_name)] | join(" "))
