#include "patch/managed_fields.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "patch/apply_merge.h"
#include "value/json.h"

namespace kstage {
namespace {

constexpr size_t kMostRemembered = 4096;

// Builds one node of a set of fields.
class FieldNode {
 public:
  void Add(std::string_view prefix, std::string_view name, const Value& below) {
    if (below.is_null()) return;
    steps_.emplace_back(std::string(prefix).append(name));
    members_.emplace_back(steps_.back().str(), below);
  }

  // `itself` says whether the field that has these parts is in the set too.
  Value Finish(bool itself) {
    if (members_.empty()) return itself ? Value::Object() : Value();
    if (itself) members_.emplace_back(".", Value::Object());
    return Value::Object(members_);
  }

 private:
  absl::InlinedVector<Value, 16> steps_;
  absl::InlinedVector<Value::Member, 16> members_;
};

bool HoldsItself(const Value& node) { return node.is_object() && (node.empty() || node.has(".")); }

Value Joined(const Value& a, const Value& b) {
  if (a.is_null() || a == b) return b;
  if (b.is_null()) return a;
  FieldNode node;
  for (const auto& [step, below] : a.members()) {
    if (step != ".") node.Add("", step, Joined(below, b[step]));
  }
  for (const auto& [step, below] : b.members()) {
    if (step != "." && !a.has(step)) node.Add("", step, below);
  }
  return node.Finish(HoldsItself(a) || HoldsItself(b));
}

Value Subtracted(const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return a;
  const auto shared = [&](const Value& step) { return a.FindKey(step) != nullptr; };
  if (!HoldsItself(b) && std::ranges::none_of(b.keys(), shared)) return a;
  FieldNode node;
  for (const auto& [step, below] : a.members()) {
    if (step != ".") node.Add("", step, Subtracted(below, b[step]));
  }
  return node.Finish(HoldsItself(a) && !HoldsItself(b));
}

// An object from the identity of each item to the item. Items that share one have no parts.
Value ByIdentity(const Value& list, const schema::Type& type) {
  FieldNode node;
  absl::InlinedVector<Value, 8> identities;
  for (const Value& item : list.items()) identities.push_back(ItemIdentity(item, type));
  for (size_t i = 0; i < identities.size(); ++i) {
    const bool shared =
        !type.key_fields.empty() && std::ranges::count(identities, identities[i]) > 1;
    node.Add(type.key_fields.empty() ? "v:" : "k:", ToJson(identities[i]),
             shared ? Value::Object() : list.at(i));
  }
  return node.Finish(false);
}

}  // namespace

FieldOwner FieldOwner::Of(const Value& entry) {
  return {.name = std::string(entry["manager"].str()),
          .subresource = std::string(entry["subresource"].str()),
          .applies = entry["operation"].str() == "Apply"};
}

Value FieldOwner::Entry(const Value& fields, std::string_view api_version,
                        std::optional<Time> time) const {
  absl::InlinedVector<Value::Member, 8> members{{"apiVersion", api_version},
                                                {"fieldsType", "FieldsV1"},
                                                {"fieldsV1", fields},
                                                {"manager", name},
                                                {"operation", applies ? "Apply" : "Update"}};
  if (!subresource.empty()) members.emplace_back("subresource", subresource);
  if (time) members.emplace_back("time", FormatTime(*time));
  return Value::Object(members);
}

bool IsOwnedMetadata(std::string_view field) {
  return field == "labels" || field == "annotations" || field == "finalizers" ||
         field == "ownerReferences" || field == "generateName";
}

Value InServersOrder(const Value& managed_fields) {
  if (managed_fields.size() < 2) return managed_fields;
  std::vector<Value> entries(std::from_range, managed_fields.items());
  std::ranges::sort(entries, {}, [](const Value& e) {
    return std::tuple(e["operation"].str(), e["time"].str(), e["manager"].str(),
                      e["apiVersion"].str(), e["subresource"].str());
  });
  return Value::Array(entries);
}

Value UpdateRecorder::Record(const Value& managed_fields, const FieldOwner& owner,
                             const Value& before, const Value& after, const schema::Type* type,
                             std::optional<Time> time) {
  const auto [changed, removed] = CompareParts(before, after, type, Level::kRoot);
  if (changed.is_null() && removed.is_null()) return managed_fields;
  const std::string_view api_version = after["apiVersion"].str();
  absl::InlinedVector<Value, 8> entries;
  bool placed = changed.is_null();
  for (const Value& entry : managed_fields.items()) {
    const Value kept = Subtracted(Subtracted(entry["fieldsV1"], removed), changed);
    if (!placed && FieldOwner::Of(entry) == owner &&
        (!time || entry["apiVersion"].str() == api_version)) {
      entries.push_back(owner.Entry(Joined(kept, changed), api_version, time));
      placed = true;
    } else if (!kept.empty()) {
      entries.push_back(kept == entry["fieldsV1"] ? entry : entry.With("fieldsV1", kept));
    }
  }
  if (!placed) entries.push_back(owner.Entry(changed, api_version, time));
  return Value::Array(entries);
}

UpdateRecorder::Difference UpdateRecorder::Compare(const Value* before, const Value* after,
                                                   const schema::Type* type, Level level) {
  if (before != nullptr && after != nullptr && *before == *after) return {};
  if (level == Level::kMetadata) {
    return CompareParts(before != nullptr ? *before : Value::Null(),
                        after != nullptr ? *after : Value::Null(), type, level);
  }
  if (before == nullptr) return {.changed = Everything(*after, type)};
  if (after == nullptr) return {.removed = Everything(*before, type)};
  if (type != nullptr && type->name == "PodSpec" && before->is_object() && after->is_object()) {
    if (of_pod_specs_.size() == kMostRemembered) of_pod_specs_.clear();
    const auto [known, is_new] = of_pod_specs_.try_emplace({*before, *after});
    if (is_new) known->second = CompareParts(*before, *after, type, level);
    return known->second;
  }
  const bool had_parts = IsGranular(*before, type);
  const bool has_parts = IsGranular(*after, type);
  if ((had_parts || before->is_null()) && (has_parts || after->is_null()))
    return CompareParts(*before, *after, type, level);
  return {.changed = Everything(*after, type),
          .removed = had_parts ? Everything(*before, type) : Value()};
}

UpdateRecorder::Difference UpdateRecorder::CompareParts(const Value& before, const Value& after,
                                                        const schema::Type* type, Level level) {
  const bool list = type != nullptr && type->kind == schema::Type::Kind::kList;
  const Value old_parts = list ? ByIdentity(before, *type) : before;
  const Value new_parts = list ? ByIdentity(after, *type) : after;
  FieldNode changed;
  FieldNode removed;
  const auto compare = [&](const Value& key) {
    const std::string_view name = key.str();
    if (level == Level::kRoot && (name == "apiVersion" || name == "kind")) return;
    if (level == Level::kMetadata && !IsOwnedMetadata(name)) return;
    const Difference below =
        Compare(old_parts.FindKey(key), new_parts.FindKey(key),
                list              ? type->element
                : type != nullptr ? type->MemberType(name)
                                  : nullptr,
                level == Level::kRoot && name == "metadata" ? Level::kMetadata : Level::kBelow);
    changed.Add(list ? "" : "f:", name, below.changed);
    removed.Add(list ? "" : "f:", name, below.removed);
  };
  std::ranges::for_each(new_parts.keys(), compare);
  for (const Value& key : old_parts.keys()) {
    if (new_parts.FindKey(key) == nullptr) compare(key);
  }
  return {changed.Finish(false), removed.Finish(false)};
}

Value UpdateRecorder::Everything(const Value& value, const schema::Type* type) {
  if (value.empty() || !IsGranular(value, type)) return Value::Object();
  if (const auto found = of_lists_.find(std::pair(value, type)); found != of_lists_.end())
    return found->second;
  Value fields = CompareParts({}, value, type, Level::kBelow).changed.With(".", Value::Object());
  if (!value.is_array()) return fields;
  if (of_lists_.size() == kMostRemembered) of_lists_.clear();
  return of_lists_[{value, type}] = fields;
}

}  // namespace kstage
