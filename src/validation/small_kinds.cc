#include <algorithm>

#include "kube/quantity.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
void CheckNode(const Change& change) {
  for (const char* list : {"capacity", "allocatable"}) {
    for (const auto& [name, amount] : change.object.value()["status"][list].members()) {
      if (IsNegative(amount)) change.object["status"][list][name].Invalid("may not be negative");
    }
  }
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  std::vector<Value> seen;
  for (const Field& taint : spec["taints"].Called("metadata.taints").items()) {
    taint["key"].Is(kQualifiedName);
    taint["value"].Is(kLabelValue);
    taint["effect"].IsNeededOneOf({"NoSchedule", "PreferNoSchedule", "NoExecute"});
    taint.Holding(Value::Array({taint["key"].value(), taint["effect"].value()})).IsNewIn(seen);
  }
  for (const Field& cidr : spec["podCIDRs"].items()) cidr.Is(kCidr);
  for (const char* key : {"podCIDRs", "providerID"}) {
    const Value& old = change.before["spec"][key];
    if (!old.is_null() && spec.value()[key] != old) spec[key].Forbidden("cannot change once set");
  }
}

void CheckNamespace(const Change& change) {
  const Field finalizers = change.object["spec"]["finalizers"];
  for (const Value& name : finalizers.value().items()) {
    if (name != "kubernetes" && (!name.str().contains('/') || !kQualifiedName.holds(name.str())))
      finalizers.Holding(name).Invalid("must be a qualified name with a domain");
  }
  const bool terminating = change.object["metadata"]["deletionTimestamp"].is_set();
  const Field phase = change.object["status"]["phase"].Called("status.Phase");
  if (phase.str() != (terminating ? "Terminating" : "Active"))
    phase.Invalid("must be Terminating with a deletionTimestamp, and Active without");
}

void CheckClaim(const Change& change) {
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  CheckClaimSpec(spec);
  if (change.is_new()) return;
  const Value& old = change.before["spec"];
  const bool bound = change.before["status"]["phase"] == "Bound";
  const auto fixed = [&](Value part) {
    for (const char* key : {"volumeName", "storageClassName"}) {
      if (!old.has(key)) part = part.Without(key);
    }
    return bound ? part.Without("resources").Without("volumeAttributesClassName") : part;
  };
  if (fixed(old) != fixed(spec.value()))
    spec.Forbidden("spec is immutable after creation except resources.requests for bound claims");
  const Field size = spec["resources"]["requests"]["storage"];
  if (Quantity::FromValue(size.value()).value_or(Quantity()) <
      Quantity::FromValue(old["resources"]["requests"]["storage"]).value_or(Quantity())) {
    size.Forbidden("field can not be less than previous value");
  }
}

void CheckVolume(const Change& change) {
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  spec["accessModes"].Needed();
  for (const Value& mode : spec["accessModes"].value().items()) {
    spec["accessModes"].Holding(mode).IsOneOf(
        {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
  }
  const Field capacity = spec["capacity"];
  capacity.Needed();
  if (capacity.value().size() != 1 || !capacity.value().has("storage"))
    capacity.IsOneOf({"storage"});
  if (const Field size = capacity.Entry("storage"); IsNegative(size.value()) || size.str() == "0")
    size.Invalid("must be greater than zero");
  spec["persistentVolumeReclaimPolicy"].MayBeOneOf({"Delete", "Recycle", "Retain"});
  spec["storageClassName"].MayBe(kDnsSubdomain);
  spec["volumeMode"].IsOneOf({"Block", "Filesystem"});
  const Field affinity = spec["nodeAffinity"];
  if (spec["local"].is_set() && !affinity.is_set()) affinity.Required("a local volume needs it");
  if (affinity["required"].is_set()) CheckNodeSelector(affinity["required"]);
  const auto is_source = [](const auto& member) {
    return member.second.is_object() && member.first != "capacity" && member.first != "claimRef" &&
           member.first != "nodeAffinity";
  };
  bool has_source = false;
  for (const auto& member : spec.value().members()) has_source |= is_source(member);
  if (!has_source) spec.Required("must specify a volume type");
  if (spec["hostPath"].is_set()) spec["hostPath"]["path"].Needed();
}

void CheckStorageClass(const Change& change) {
  const Field& object = change.object;
  object["provisioner"].Needed();
  object["reclaimPolicy"].MayBeOneOf({"Delete", "Retain"});
  object["volumeBindingMode"].IsOneOf({"Immediate", "WaitForFirstConsumer"});
  if (change.is_new()) return;
  for (const char* key : {"parameters", "provisioner", "reclaimPolicy"}) {
    if (change.Touches(key)) object[key].Forbidden("updates are forbidden");
  }
  object["volumeBindingMode"].Keeps(change.before["volumeBindingMode"]);
}

void CheckBudget(const Change& change) {
  const Field spec = change.object["spec"];
  if (spec["minAvailable"].is_set() && spec["maxUnavailable"].is_set())
    spec.Invalid("minAvailable and maxUnavailable cannot be both set");
  CheckCountOrPercent(spec["minAvailable"], true);
  CheckCountOrPercent(spec["maxUnavailable"], true);
  CheckLabelSelector(spec["selector"]);
  if (spec["unhealthyPodEvictionPolicy"].is_set())
    spec["unhealthyPodEvictionPolicy"].IsOneOf({"AlwaysAllow", "IfHealthyBudget"});
  CheckConditions(change.object["status"]["conditions"]);
}

void CheckAutoscaler(const Change& change) {
  const Field spec = change.object["spec"];
  spec["minReplicas"].AtLeast(1);
  spec["maxReplicas"].AtLeast(std::max<int64_t>(spec["minReplicas"].integer(), 1));
  spec["scaleTargetRef"]["kind"].IsNeeded(kPathSegment);
  spec["scaleTargetRef"]["name"].IsNeeded(kPathSegment);
  for (const Field& metric : spec["metrics"].items()) {
    if (!metric["type"].is_filled()) metric["type"].Required();
    if (!metric["type"].IsOneOf({"ContainerResource", "External", "Object", "Pods", "Resource"}))
      continue;
    std::string key(metric["type"].str());
    key[0] = static_cast<char>(key[0] - 'A' + 'a');
    const Field source = metric[key];
    if (!source.is_set()) source.Required("the type of the metric needs it");
    if (source.is_set() && key.ends_with("esource")) source["name"].Needed();
    source["target"]["averageUtilization"].AtLeast(1);
  }
}

void CheckLease(const Change& change) {
  change.object["spec"]["leaseDurationSeconds"].AtLeast(1);
  change.object["spec"]["leaseTransitions"].AtLeast(0);
}

void CheckPriorityClass(const Change& change) {
  const Field name = change.object["metadata"]["name"];
  if (name.str().starts_with("system-")) {
    if (!name.IsAmong({"system-cluster-critical", "system-node-critical"}))
      name.Forbidden("names that start with 'system-' are reserved");
  } else if (change.object["value"].integer() > 1'000'000'000) {
    change.object["value"].Forbidden("a user's priority may be at most 1000000000");
  }
  change.object["preemptionPolicy"].IsNeededOneOf({"PreemptLowerPriority", "Never"});
  if (change.is_new()) return;
  if (change.Touches("value")) change.object["value"].Forbidden("may not be changed in an update");
  change.object["preemptionPolicy"].Keeps(change.before["preemptionPolicy"]);
}

void CheckEvent(const Change& change) {
  const Field& event = change.object;
  const bool core = event["apiVersion"].str() == "v1";
  const Value& own = event.value()["metadata"]["namespace"];
  const Field about = event["involvedObject"]["namespace"].Holding(
      event.value()[core ? "involvedObject" : "regarding"]["namespace"]);
  const bool modern = event["eventTime"].is_set();
  if (about.is_filled() ? !modern && about.value() != own
                        : own != "default" && (!modern || own != "kube-system")) {
    about.Invalid("does not match event.namespace");
  }
  if (!core && change.is_new()) {
    event["eventTime"].Needed();
    if (!event["type"].IsAmong({"Normal", "Warning"}))
      event["type"].Invalid("must be Normal or Warning");
  }
  if (!modern) return;
  event["reportingComponent"]
      .Holding(event.value()[core ? "reportingComponent" : "reportingController"])
      .IsNeeded(kQualifiedName);
  for (const char* key : {"reportingInstance", "action", "reason"}) event[key].Needed();
  if (const Field note = event["message"].Holding(event.value()[core ? "message" : "note"]);
      note.str().size() > 1024) {
    note.Holding({}).Invalid("can have at most 1024 characters");
  }
}

void CheckSigningRequest(const Change& change) {
  const Field spec = change.object["spec"];
  if (!spec["request"].is_filled()) spec["request"].Invalid("must be a certificate request in PEM");
  spec["signerName"].Needed();
  spec["usages"].Needed();
  spec["expirationSeconds"].AtLeast(600);
}

}  // namespace kstage::validation
