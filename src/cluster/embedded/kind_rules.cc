#include "cluster/embedded/kind_rules.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <map>
#include <string>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_rules.h"
#include "cluster/embedded/workload_rules.h"
#include "kube/condition.h"
#include "kube/object.h"

namespace kstage::embedded {
namespace {

using Names = KindRules::Names;

Value WithSpecDefaults(const Value& object, std::initializer_list<Value::Member> defaults) {
  return object.With("spec", WithDefaults(object["spec"], defaults));
}

Value DefaultNamespace(const Value& ns) {
  const Value& name = ns["metadata"]["name"];
  return name.is_null() ? ns
                        : ns.WithPath({"metadata", "labels", "kubernetes.io/metadata.name"}, name);
}

// A generated name was not there when the defaults were set.
Value PrepareNamespace(const Value& given) {
  Value ns = DefaultNamespace(given);
  const Value& finalizers = ns["spec"]["finalizers"];
  if (std::ranges::contains(finalizers.items(), Value("kubernetes"))) return ns;
  return ns.WithPath({"spec", "finalizers"}, finalizers.Appended("kubernetes"));
}

Value KeepSpec(const Value& before, const Value& after) {
  return after.With("spec", before["spec"]);
}

Value SettleNodeStatus(const Value& /*before*/, const Value& node) {
  return EditMember(node, "status", [](const Value& status) {
    return WithDefaults(status, {{"allocatable", status["capacity"]}});
  });
}

Value DefaultVolume(const Value& volume) {
  return EditMember(WithSpecDefaults(volume, {{"persistentVolumeReclaimPolicy", "Retain"},
                                              {"volumeMode", "Filesystem"}}),
                    "spec", DefaultVolumeSource);
}

Value DefaultSecret(const Value& secret) {
  Value result = WithDefaults(secret, {{"type", "Opaque"}}).Without("stringData");
  for (const auto& [key, text] : secret["stringData"].members()) {
    result = result.WithPath({"data", key}, absl::Base64Escape(text.str()));
  }
  return result;
}

Value DefaultService(const Value& service) {
  const Value spec =
      WithDefaults(service["spec"], {{"type", "ClusterIP"}, {"sessionAffinity", "None"}});
  return service.With("spec", EditItems(spec, "ports", [](const Value& port) {
                        return port["targetPort"] == 0 ? port.With("targetPort", port["port"])
                                                       : port;
                      }));
}

Value DefaultCrd(const Value& crd) {
  const std::string kind(crd["spec"]["names"]["kind"].str());
  const Value names = WithDefaults(crd["spec"]["names"], {{"singular", absl::AsciiStrToLower(kind)},
                                                          {"listKind", kind + "List"}});
  return WithSpecDefaults(crd.WithPath({"spec", "names"}, names),
                          {{"conversion", Value::Object({{"strategy", "None"}})}});
}

// Established from the start, as its kind is served in the same instant.
Value CrdStatus(const Value& crd, Time now) {
  Value stored;
  for (const Value& version : crd["spec"]["versions"].items()) {
    if (version["storage"].boolean()) stored = stored.Appended(version["name"]);
  }
  return Value::Object(
      {{"acceptedNames", crd["spec"]["names"]},
       {"conditions",
        Value::Array(
            {Condition{"NamesAccepted", true, "NoConflicts", "its names are free"}.Since(now),
             Condition{"Established", true, "InitialNamesAccepted", "its kind is served"}.Since(
                 now)})},
       {"storedVersions", stored}});
}

Result<> ValidateCrd(const Value& before, const Value& crd) {
  const Value& spec = crd["spec"];
  const std::string name = fmt::format("{}.{}", spec["names"]["plural"].str(), spec["group"].str());
  if (ObjectView(crd).name() != name) return Fail("metadata.name: must be {:?}", name);
  if (!before.is_null() && (before["spec"]["scope"] != spec["scope"] ||
                            before["spec"]["names"]["kind"] != spec["names"]["kind"])) {
    return Fail("spec: the scope and the kind cannot change");
  }
  return {};
}

Result<> ValidateImmutableData(const Value& before, const Value& after) {
  if (before["immutable"].boolean() && before.Without("metadata") != after.Without("metadata")) {
    return Fail("data: cannot change, as `immutable` is set");
  }
  return {};
}

Value Phase(const char* phase) { return Value::Object({{"phase", phase}}); }

void AddCoreKinds(std::map<std::string_view, KindRules>& rules) {
  rules["Pod"] = PodRules();
  rules["Node"] = {.settle_status = SettleNodeStatus,
                   .created_with_status = true,
                   .selectable_fields = {"spec.unschedulable"}};
  rules["Namespace"] = {.set_defaults = DefaultNamespace,
                        .prepare_new = PrepareNamespace,
                        .prepare_update = KeepSpec,
                        .initial_status = [](const Value&, Time) { return Phase("Active"); },
                        .names = Names::kLabel,
                        .selectable_fields = {"status.phase"}};
  rules["PersistentVolume"] = {.set_defaults = DefaultVolume,
                               .initial_status =
                                   [](const Value&, Time now) {
                                     return Phase("Pending").With("lastPhaseTransitionTime",
                                                                  FormatTime(now));
                                   },
                               .delete_returns_object = true};
  rules["PersistentVolumeClaim"] = {
      .set_defaults =
          [](const Value& c) { return WithSpecDefaults(c, {{"volumeMode", "Filesystem"}}); },
      .initial_status = [](const Value&, Time) { return Phase("Pending"); },
      .delete_returns_object = true};
  rules["ConfigMap"] = {.validate = ValidateImmutableData};
  rules["Secret"] = {.set_defaults = DefaultSecret,
                     .validate = ValidateImmutableData,
                     .selectable_fields = {"type"}};
  rules["Service"] = {.set_defaults = DefaultService,
                      .names = Names::kLabel,
                      .update_creates = true,
                      .delete_returns_object = true,
                      .selectable_fields = {"spec.clusterIP", "spec.type"}};
  rules["Event"] = {.names = Names::kPathSegment,
                    .update_creates = true,
                    .selectable_fields = {"involvedObject.apiVersion", "involvedObject.fieldPath",
                                          "involvedObject.kind", "involvedObject.name",
                                          "involvedObject.namespace", "involvedObject.uid",
                                          "reason", "reportingComponent", "type"}};
  rules["Endpoints"].update_creates = true;
  rules["ServiceAccount"].delete_returns_object = true;
  rules["ResourceQuota"].delete_returns_object = true;
}

void AddOtherKinds(std::map<std::string_view, KindRules>& rules) {
  rules["CustomResourceDefinition"] = {.set_defaults = DefaultCrd,
                                       .initial_status = CrdStatus,
                                       .validate = ValidateCrd,
                                       .has_generation = true,
                                       .update_needs_version = true};
  rules["Lease"] = {.update_creates = true, .update_needs_version = true};
  rules["StorageClass"] = {.set_defaults =
                               [](const Value& object) {
                                 return WithDefaults(object, {{"reclaimPolicy", "Delete"},
                                                              {"volumeBindingMode", "Immediate"}});
                               },
                           .delete_returns_object = true};
  rules["PriorityClass"].set_defaults = [](const Value& object) {
    return WithDefaults(object, {{"preemptionPolicy", "PreemptLowerPriority"}});
  };
  for (const char* kind : {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}) {
    rules[kind] = {.names = Names::kPathSegment, .update_creates = true};
  }
  rules["IPAddress"].names = Names::kPathSegment;
  rules["APIService"].names = Names::kPathSegment;
  rules["CertificateSigningRequest"].names = Names::kPathSegment;
  for (const char* kind :
       {"DeviceClass", "EndpointSlice", "FlowSchema", "Ingress", "IngressClass",
        "MutatingWebhookConfiguration", "NetworkPolicy", "PodDisruptionBudget", "PodTemplate",
        "PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"}) {
    rules[kind].has_generation = true;
  }
}

}  // namespace

const KindRules& RulesFor(const schema::KindInfo& kind) {
  static const KindRules kPlain;
  static const KindRules kCustom{.has_generation = true, .update_needs_version = true};
  static const std::map<std::string_view, KindRules> kBuiltin = [] {
    std::map<std::string_view, KindRules> rules = WorkloadRules();
    AddCoreKinds(rules);
    AddOtherKinds(rules);
    return rules;
  }();
  if (!kind.builtin) return kCustom;
  // The only built-in name that two groups share; the rules are for core's Event.
  if (kind.resource.api_version == "events.k8s.io/v1") return kPlain;
  const auto found = kBuiltin.find(kind.resource.kind);
  return found != kBuiltin.end() ? found->second : kPlain;
}

}  // namespace kstage::embedded
