#include "cluster/embedded/validation.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "value/json.h"

namespace kstage::embedded {
namespace {

using Names = KindRules::Names;

// Letters and digits at both ends, and those or `punctuation` in between.
bool IsWord(std::string_view text, size_t max_size, std::string_view punctuation) {
  return !text.empty() && text.size() <= max_size && absl::ascii_isalnum(text.front()) &&
         absl::ascii_isalnum(text.back()) && std::ranges::all_of(text, [&](char c) {
           return absl::ascii_isalnum(c) || punctuation.contains(c);
         });
}

Result<> ValidateName(std::string_view name, Names names) {
  if (name.empty()) return Fail("metadata.name: a name or generateName is required");
  if (names == Names::kPathSegment) {
    if (name.find_first_of("/%") == std::string_view::npos) return {};
    return Fail("metadata.name: cannot hold / or %");
  }
  const bool label = names == Names::kLabel;
  const size_t max_size = label ? 63 : 253;
  if (IsWord(name, max_size, label ? "-" : "-.") &&
      std::ranges::none_of(name, absl::ascii_isupper)) {
    return {};
  }
  return Fail("metadata.name: must be up to {} lower-case letters and digits, with {} between them",
              max_size, label ? "dashes" : "dashes or dots");
}

Result<> ValidateKeys(const Value& map, std::string_view field) {
  for (const Value& key : map.keys()) {
    const std::string_view text = key.str();
    const size_t slash = text.find('/');
    if ((slash != std::string_view::npos && !IsWord(text.substr(0, slash), 253, "-.")) ||
        !IsWord(text.substr(slash + 1), 63, "-_.")) {
      return Fail("metadata.{}: {:?} is not a valid key", field, text);
    }
  }
  return {};
}

Result<> ValidateLabels(const Value& labels) {
  for (const Value& value : labels.values()) {
    if (!value.str().empty() && !IsWord(value.str(), 63, "-_.")) {
      return Fail("metadata.labels: {:?} is not a valid value", value.str());
    }
  }
  return ValidateKeys(labels, "labels");
}

Result<> ValidateOwners(const Value& owners) {
  int controllers = 0;
  for (const Value& owner : owners.items()) {
    for (const char* field : {"apiVersion", "kind", "name", "uid"}) {
      if (owner[field].str().empty())
        return Fail("metadata.ownerReferences: {} is required", field);
    }
    if (owner["controller"].boolean()) ++controllers;
  }
  if (controllers > 1) return Fail("metadata.ownerReferences: only one can be the controller");
  return {};
}

Result<> ValidateMetadataChange(const Value& before, const Value& after) {
  for (const char* field : {"uid", "deletionTimestamp", "deletionGracePeriodSeconds"}) {
    if (before[field] != after[field]) return Fail("metadata.{}: cannot change", field);
  }
  if (!before.has("deletionTimestamp")) return {};
  for (const Value& finalizer : after["finalizers"].items()) {
    if (!std::ranges::contains(before["finalizers"].items(), finalizer)) {
      return Fail("metadata.finalizers: {:?} cannot be added during deletion", finalizer.str());
    }
  }
  return {};
}

Result<> ValidateMetadata(const Kind& kind, const Value& before, const Value& after) {
  if (before == after) return {};
  KSTAGE_TRY(before.is_null() ? ValidateName(after["name"].str(), kind.rules->names)
                              : ValidateMetadataChange(before, after));
  if (after["labels"] != before["labels"]) KSTAGE_TRY(ValidateLabels(after["labels"]));
  if (after["annotations"] != before["annotations"]) {
    KSTAGE_TRY(ValidateKeys(after["annotations"], "annotations"));
  }
  if (after["ownerReferences"] == before["ownerReferences"]) return {};
  return ValidateOwners(after["ownerReferences"]);
}

Result<> ValidateSchema(const Value& before, const Value& value, const schema::Type* type,
                        const std::string& path) {
  if (type == nullptr || value.is_null() || value == before) return {};
  const Value& allowed = type->allowed_values;
  if (!allowed.empty() && !std::ranges::contains(allowed.items(), value)) {
    return Fail("{}: {} is not one of {}", path, ToJson(value), ToJson(allowed));
  }
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const schema::Field& field : type->fields) {
    if (field.required && value.FindKey(field.name) == nullptr) {
      return Fail("{}{}: is required", prefix, field.name.str());
    }
  }
  for (const auto& [key, member] : value.members()) {
    KSTAGE_TRY(
        ValidateSchema(before[key], member, type->MemberType(key), prefix + std::string(key)));
  }
  for (size_t i = 0; i < value.items().size(); ++i) {
    KSTAGE_TRY(
        ValidateSchema(before.at(i), value.at(i), type->element, fmt::format("{}[{}]", path, i)));
  }
  return {};
}

}  // namespace

Result<> Validate(const Kind& kind, const Value& before, const Value& after) {
  KSTAGE_TRY(ValidateMetadata(kind, before["metadata"], after["metadata"]));
  if (kind.rules->validate != nullptr) return kind.rules->validate(before, after);
  return kind.builtin ? Result<>() : ValidateSchema(before, after, kind.type, "");
}

}  // namespace kstage::embedded
