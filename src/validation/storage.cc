#include <absl/strings/ascii.h>

#include <algorithm>

#include "kube/quantity.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

Quantity StorageIn(const Value& amounts) {
  return Quantity::FromValue(amounts["storage"]).value_or(Quantity());
}

void CheckModes(const Field& spec) {
  const Field modes = spec["accessModes"];
  modes.Needed();
  bool shared = false;
  for (const Value& name : modes.value().items()) {
    const Field mode = modes.Holding(name);
    shared |=
        mode.IsOneOf({"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"}) &&
        name != "ReadWriteOncePod";
  }
  if (shared && std::ranges::contains(modes.value().items(), "ReadWriteOncePod"))
    modes.Forbidden("may not use ReadWriteOncePod with other access modes");
  spec["volumeMode"].IfSetIsOneOf({"Block", "Filesystem"});
  spec["storageClassName"].MayBe(kDnsSubdomain);
  spec["volumeAttributesClassName"].MayBe(kDnsSubdomain);
}

void CheckDataSources(const Field& spec) {
  for (const Field& source : {spec["dataSource"], spec["dataSourceRef"]}) {
    if (!source.is_set()) continue;
    source["name"].Needed();
    source["kind"].Needed();
    source["apiGroup"].MayBe(kDnsSubdomain);
    source["namespace"].MayBe(kDnsLabel);
    if (!source["apiGroup"].is_filled() && source["kind"].str() != "PersistentVolumeClaim")
      source.Holding(source["kind"].value()).Invalid("needs an apiGroup, unless it is a claim");
  }
  const Value& source = spec.value()["dataSource"];
  const Value& reference = spec.value()["dataSourceRef"];
  if (!source.is_null() && !reference.is_null() &&
      (!reference["namespace"].str().empty() || reference.Without("namespace") != source)) {
    spec.Holding(source).Invalid("dataSource and dataSourceRef must name the same object");
  }
}

void CheckClaimChange(const Value& before, const Field& claim) {
  const Field spec = claim["spec"];
  const Value& old = before["spec"];
  const Value& status = before["status"];
  const auto fixed = [&](Value part) {
    for (const char* key : {"volumeName", "storageClassName"}) {
      if (!old.has(key)) part = part.Without(key);
    }
    if (status["phase"] != "Bound") return part;
    return part.WithoutPath({"resources", "requests", "storage"})
        .Without("volumeAttributesClassName");
  };
  if (fixed(old) != fixed(spec.value()))
    spec.Forbidden("spec is immutable after creation except resources.requests for bound claims");
  const Field requests = spec["resources"]["requests"];
  const Quantity size = StorageIn(requests.value());
  if (size < StorageIn(old["resources"]["requests"]) && size <= StorageIn(status["capacity"]))
    requests["storage"].Forbidden("field can not be less than status.capacity");
  spec["volumeMode"].Called("volumeMode").Keeps(old["volumeMode"]);
  if (const Field name = spec["volumeAttributesClassName"];
      status.has("currentVolumeAttributesClassName") && !name.is_filled() &&
      name.value() != old["volumeAttributesClassName"]) {
    name.Forbidden("cannot be removed once it is in effect");
  }
}

Value SourcesOf(const Value& spec) {
  Value sources;
  for (const auto& [key, value] : spec.members()) {
    if (value.is_object() && key != "capacity" && key != "claimRef" && key != "nodeAffinity")
      sources = sources.With(key, value);
  }
  return sources;
}

void CheckVolumeChange(const Value& old, const Field& spec) {
  Value sources = SourcesOf(spec.value());
  if (!old["csi"].has("controllerExpandSecretRef"))
    sources = sources.WithoutPath({"csi", "controllerExpandSecretRef"});
  if (sources != SourcesOf(old)) spec["persistentvolumesource"].Forbidden("is immutable");
  spec["volumeMode"].Called("volumeMode").Keeps(old["volumeMode"]);
  if (old.has("nodeAffinity"))
    spec["nodeAffinity"].Called("nodeAffinity").Keeps(old["nodeAffinity"]);
  if (old.has("volumeAttributesClassName") && !spec["volumeAttributesClassName"].is_set())
    spec["volumeAttributesClassName"].Forbidden("cannot be removed");
}

void CheckTopologies(const Field& terms) {
  std::vector<Value> earlier;
  for (const Field& term : terms.items()) {
    std::vector<Value> keys;
    for (const Field& expression : term["matchLabelExpressions"].items()) {
      expression["key"].Is(kQualifiedName);
      expression["key"].IsNewIn(keys);
      expression["values"].Needed();
      std::vector<Value> values;
      for (const Field& value : expression["values"].items()) value.IsNewIn(values);
    }
    if (keys.empty()) term["matchLabelExpressions"].Duplicate();
    if (!keys.empty()) term["matchLabelExpressions"].IsNewIn(earlier);
  }
}

}  // namespace

void CheckClaimSpec(const Field& spec) {
  CheckModes(spec);
  CheckLabelSelector(spec["selector"]);
  const Value& requests = spec.value()["resources"]["requests"];
  const Field size = spec["resources"].Entry("storage").Holding(requests["storage"]);
  if (size.Needed() && StorageIn(requests) <= Quantity()) size.Invalid("must be greater than zero");
  CheckDataSources(spec);
}

void CheckClaim(const Change& change) {
  if (!change.Touches("spec")) return;
  CheckClaimSpec(change.object["spec"]);
  if (!change.is_new()) CheckClaimChange(change.before, change.object);
}

void CheckVolume(const Change& change) {
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  CheckModes(spec);
  const Field capacity = spec["capacity"];
  capacity.Needed();
  if (capacity.value().size() != 1 || !capacity.value().has("storage"))
    capacity.IsOneOf({"storage"});
  for (const auto& [name, size] : capacity.value().members()) {
    if (IsNegative(size) || size == "0") capacity.Entry(name).Invalid("must be greater than zero");
  }
  const Field policy = spec["persistentVolumeReclaimPolicy"];
  policy.MayBeOneOf({"Delete", "Recycle", "Retain"});
  if (policy.str() == "Recycle" && spec["hostPath"]["path"].str() == "/")
    policy.Forbidden("would empty the root of the host");
  if (const Field required = spec["nodeAffinity"]["required"]; required.is_set()) {
    CheckNodeSelector(required);
  } else if (spec["nodeAffinity"].is_set()) {
    required.Required();
  }
  CheckVolumeSource(spec, true);
  if (spec["volumeAttributesClassName"].is_set()) {
    spec["volumeAttributesClassName"].Needed();
    if (!spec["csi"].is_set()) spec["csi"].Required("a volumeAttributesClassName needs it");
  }
  if (!change.is_new()) CheckVolumeChange(change.before["spec"], spec);
}

void CheckStorageClass(const Change& change) {
  const Field& object = change.object;
  const Field provisioner = object["provisioner"];
  provisioner.Holding(absl::AsciiStrToLower(provisioner.str())).IsNeeded(kQualifiedName);
  if (object["parameters"].value().has("")) object["parameters"].Invalid("has an empty key");
  object["reclaimPolicy"].MayBeOneOf({"Delete", "Retain"});
  object["volumeBindingMode"].IsOneOf({"Immediate", "WaitForFirstConsumer"});
  CheckTopologies(object["allowedTopologies"]);
  if (change.is_new()) return;
  for (const char* key : {"parameters", "provisioner", "reclaimPolicy"}) {
    if (change.Touches(key)) object[key].Forbidden("updates are forbidden");
  }
  object["volumeBindingMode"].Keeps(change.before["volumeBindingMode"]);
}

}  // namespace kstage::validation
