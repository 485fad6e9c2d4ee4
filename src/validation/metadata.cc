#include "validation/metadata.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>

namespace kstage::validation {
namespace {

void CheckNames(const Field& metadata, const Syntax& syntax) {
  if (metadata["generateName"].is_filled()) CheckNamePrefix(metadata["generateName"], syntax);
  const Field name = metadata["name"];
  if (name.is_filled()) {
    name.Is(syntax);
  } else {
    name.Required("name or generateName is required");
  }
}

void CheckOwners(const Field& owners) {
  int controllers = 0;
  for (const Value& reference : owners.value().items()) {
    const Field owner = owners.Holding(reference);
    for (const char* part : {"apiVersion", "kind", "name", "uid"}) {
      if (!owner[part].is_filled()) owner[part].Invalid("must not be empty");
    }
    if (std::ranges::count(reference["apiVersion"].str(), '/') > 1 ||
        reference["apiVersion"].str().ends_with('/'))
      owner["apiVersion"].Invalid("must be a version, or a group and a version");
    if (reference["apiVersion"] == "v1" && reference["kind"] == "Event")
      owner.Invalid("an Event cannot be an owner");
    if (reference["controller"].boolean() && ++controllers > 1)
      owners.Invalid("Only one reference can have Controller set to true");
  }
}

void CheckFinalizers(const Field& finalizers, bool core) {
  int policies = 0;
  for (const Field& finalizer : finalizers.items()) {
    finalizers.Holding(finalizer.value()).Is(kQualifiedName);
    const bool policy = finalizer.IsAmong({"orphan", "foregroundDeletion"});
    policies += policy ? 1 : 0;
    if (core && !policy && !finalizer.str().contains('/') && finalizer.str() != "kubernetes")
      finalizer.Invalid("must be a standard finalizer, or have a domain as in example.com/name");
  }
  if (policies > 1) finalizers.Invalid("cannot have both orphan and foregroundDeletion");
}

void CheckMetadataChange(const Field& metadata, const Value& before) {
  for (const char* field : {"uid", "deletionTimestamp", "deletionGracePeriodSeconds"})
    metadata[field].Keeps(before[field]);
  if (!before.has("deletionTimestamp")) return;
  const auto is_old = [&](const Value& finalizer) {
    return std::ranges::contains(before["finalizers"].items(), finalizer);
  };
  if (!std::ranges::all_of(metadata.value()["finalizers"].items(), is_old))
    metadata["finalizers"].Forbidden(
        "no new finalizers can be added if the object is being deleted");
}

}  // namespace

void CheckMetadata(const Field& metadata, const Value& before, const Syntax& name, bool core) {
  if (metadata.value() == before && metadata.is_set()) return;
  if (before.is_null()) {
    CheckNames(metadata, name);
    metadata["generation"].AtLeast(0);
  } else {
    CheckMetadataChange(metadata, before);
  }
  const auto changed = [&](std::string_view key) { return metadata.value()[key] != before[key]; };
  if (changed("labels")) CheckLabels(metadata["labels"]);
  if (changed("annotations")) CheckAnnotations(metadata["annotations"]);
  if (changed("ownerReferences")) CheckOwners(metadata["ownerReferences"]);
  if (changed("finalizers")) CheckFinalizers(metadata["finalizers"], core);
}

void CheckLabels(const Field& labels) {
  for (const auto& [key, value] : labels.value().members()) {
    if (!kQualifiedName.holds(key)) labels.Holding(key).Is(kQualifiedName);
    if (!kLabelValue.holds(value.str())) labels.Holding(value).Is(kLabelValue);
  }
}

void CheckAnnotations(const Field& annotations) {
  constexpr size_t kLargest = 256 << 10;
  size_t size = 0;
  for (const auto& [key, value] : annotations.value().members()) {
    if (!kQualifiedName.holds(absl::AsciiStrToLower(key)))
      annotations.Holding(key).Is(kQualifiedName);
    size += key.size() + value.str().size();
  }
  if (size > kLargest) annotations.TooLong(kLargest);
}

void CheckLabelSelector(const Field& selector) {
  CheckLabels(selector["matchLabels"]);
  for (const Field& expression : selector["matchExpressions"].items()) {
    const Field values = expression["values"];
    if (expression["operator"].IsAmong({"In", "NotIn"})) {
      values.Needed();
    } else if (expression["operator"].IsAmong({"Exists", "DoesNotExist"})) {
      values.NotAllowed("may not be given with the operators Exists and DoesNotExist");
    } else {
      expression["operator"].Invalid("not a valid selector operator");
    }
    expression["key"].Is(kQualifiedName);
    for (const Field& value : values.items()) value.Is(kLabelValue);
  }
}

bool IsSoundSelector(const Value& selector) {
  FieldErrors errors;
  CheckLabelSelector(Field(selector, "", errors));
  return errors.empty();
}

void CheckNamePrefix(const Field& prefix, const Syntax& syntax) {
  std::string start(prefix.str());
  if (start.size() > 1 && start.ends_with('-')) start.back() = 'a';
  if (!syntax.holds(start)) prefix.Is(syntax);
}

void CheckConditions(const Field& conditions) {
  constexpr Syntax kReason{[](std::string_view text) {
                             const auto inner = [](char c) {
                               return absl::ascii_isalnum(c) || c == '_' || c == ',' || c == ':';
                             };
                             return absl::ascii_isalpha(text[0]) &&
                                    std::ranges::all_of(text, inner);
                           },
                           "one word in CamelCase"};
  std::vector<Value> types;
  for (const Field& condition : conditions.items()) {
    condition["type"].IsNewIn(types);
    condition["type"].Is(kQualifiedName);
    condition["status"].IsOneOf({"False", "True", "Unknown"});
    condition["observedGeneration"].AtLeast(0);
    condition["lastTransitionTime"].Needed();
    condition["reason"].IsNeeded(kReason);
  }
}

}  // namespace kstage::validation
