#include "patch/strategic_merge.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "value/json.h"

namespace kstage {
namespace {

using schema::Type;
using Items = absl::InlinedVector<Value, 8>;
using Members = absl::InlinedVector<Value::Member, 24>;

constexpr std::string_view kPatch = "$patch";
constexpr std::string_view kRetainKeys = "$retainKeys";
constexpr std::string_view kSetOrder = "$setElementOrder/";
constexpr std::string_view kDeleteFrom = "$deleteFromPrimitiveList/";
constexpr size_t kAbsent = -1;

bool IsDirective(std::string_view key) {
  return key.starts_with('$') && (key == kPatch || key == kRetainKeys ||
                                  key.starts_with(kSetOrder) || key.starts_with(kDeleteFrom));
}

// '$' sorts before letters and digits, so this seldom looks past the first key.
bool HasDirectives(const Value& patch) {
  for (const Value& key : patch.keys()) {
    if (key.str() >= "%") break;
    if (IsDirective(key.str())) return true;
  }
  return false;
}

Value IdOf(const Value& item, const Type& list) {
  return list.merge_key.empty() ? item : item[list.merge_key];
}

size_t IndexOf(const Value& item, std::span<const Value> items, const Type& list) {
  const Value id = IdOf(item, list);
  for (size_t i = 0; i < items.size(); ++i) {
    if (IdOf(items[i], list) == id) return i;
  }
  return kAbsent;
}

// The items that `wanted` names come in its order. Any other item goes before the first of those
// that it preceded in `original`; an item that is new precedes all that remain.
Value Arrange(std::span<const Value> items, std::span<const Value> wanted,
              std::span<const Value> original, const Type& list) {
  Items named;
  Items others;
  for (const Value& item : items) {
    (IndexOf(item, wanted, list) != kAbsent ? named : others).push_back(item);
  }
  std::ranges::stable_sort(named, {}, [&](const Value& v) { return IndexOf(v, wanted, list); });
  if (others.empty()) return Value::Array(named);

  std::ranges::stable_sort(others, {}, [&](const Value& v) { return IndexOf(v, original, list); });
  Items result;
  size_t next = 0;
  for (const Value& item : named) {
    const size_t place = IndexOf(item, original, list);
    while (place != kAbsent && next < others.size() &&
           IndexOf(others[next], original, list) < place) {
      result.push_back(others[next++]);
    }
    result.push_back(item);
  }
  result.insert(result.end(), others.begin() + next, others.end());
  return Value::Array(result);
}

// A part of the patch that has nothing to merge with: its nulls and directives just go.
Value Literal(const Value& patch) {
  bool changed = false;
  if (patch.is_array()) {
    Items items;
    for (const Value& item : patch.items()) {
      const bool directive = item.has(kPatch);
      if (!directive) items.push_back(Literal(item));
      changed |= directive || items.back() != item;
    }
    return changed ? Value::Array(items) : patch;
  }
  Members members;
  for (const auto& [key, value] : patch.members()) {
    const bool dropped = value.is_null() || value.has(kPatch);
    if (!dropped) members.emplace_back(key, Literal(value));
    changed |= dropped || members.back().second != value;
  }
  return changed ? Value::Object(members) : patch;
}

Result<Value> MergeList(const Value& original, const Value& patch, const Type& list) {
  Items merged(original.items().begin(), original.items().end());
  Items changes;
  bool replace = false;
  for (const Value& item : patch.items()) {
    const Value* directive = item.Find(kPatch);
    if (directive != nullptr && directive->str() == "replace") {
      replace = true;
    } else if (IdOf(item, list).is_null()) {
      return Fail("list item {} lacks its merge key {:?}", ToJson(item), list.merge_key);
    } else if (directive == nullptr) {
      changes.push_back(item);
    } else if (directive->str() == "delete") {
      const auto same = [&](const Value& old) { return IdOf(old, list) == IdOf(item, list); };
      merged.erase(std::remove_if(merged.begin(), merged.end(), same), merged.end());
    } else {
      return Fail("$patch must be replace or delete, not {}", ToJson(*directive));
    }
  }
  if (replace) return Value::Array(changes);
  for (const Value& item : changes) {
    const size_t index = IndexOf(item, merged, list);
    if (index == kAbsent) {
      merged.push_back(item);
    } else if (item.is_object()) {
      KSTAGE_ASSIGN(merged[index], StrategicMerge(merged[index], item, list.element));
    }
  }
  return Arrange(merged, changes, original.items(), list);
}

Result<Value> MergeValue(const Value& original, const Value& patch, const Type* type) {
  if (original.is_object() && patch.is_object()) return StrategicMerge(original, patch, type);
  if (!original.is_array() || !patch.is_array()) return Literal(patch);
  if (type == nullptr || !type->merges) return patch;
  return MergeList(original, patch, *type);
}

Result<Value> MergeMembers(const Value& object, const Value& patch, const Type* type) {
  Members members;
  for (size_t i = 0; i < object.size(); ++i) {
    const Value& key = object.keys()[i];
    if (patch.FindKey(key) == nullptr) members.emplace_back(key.str(), object.values()[i]);
  }
  for (const auto& [key, value] : patch.members()) {
    const Value& original = object[key];
    if (value.is_null() || IsDirective(key) || (!original.is_object() && value.has(kPatch))) {
      continue;
    }
    KSTAGE_ASSIGN(Value merged,
                  MergeValue(original, value, type != nullptr ? type->MemberType(key) : nullptr));
    members.emplace_back(key, std::move(merged));
  }
  return Value::Object(members);
}

Result<Value> RetainKeys(const Value& merged, const Value& patch, const Value& retained) {
  Members members;
  for (const auto& [key, value] : merged.members()) {
    if (std::ranges::contains(retained.items(), Value(key))) {
      members.emplace_back(key, value);
    } else if (patch.has(key)) {
      return Fail("the patch sets {:?}, which $retainKeys does not list", key);
    }
  }
  return Value::Object(members);
}

Value DeleteItems(const Value& list, const Value& unwanted) {
  Items items;
  for (const Value& item : list.items()) {
    if (!std::ranges::contains(unwanted.items(), item)) items.push_back(item);
  }
  return Value::Array(items);
}

bool Deletes(const Value& item) { return item[kPatch].str() == "delete"; }

Result<> CheckOrder(const Value& changes, const Value& order, const Type& list) {
  if (order.empty()) return {};
  std::span<const Value> rest = order.items();
  for (const Value& item : changes.items()) {
    if (Deletes(item) || (item.has(kPatch) && !rest.empty())) continue;
    const size_t index = IndexOf(item, rest, list);
    if (index == kAbsent) {
      return Fail("list item {} is not where $setElementOrder has it", ToJson(IdOf(item, list)));
    }
    rest = rest.subspan(index + 1);
  }
  return {};
}

// The server merges in place before it follows $setElementOrder. So what it takes for the old order
// has as many new items at its end as the patch has deleted.
Items OrderBeforeArranging(const Value& original, const Value& changes, const Type& list) {
  Items order(original.items().begin(), original.items().end());
  bool replace = false;
  for (const Value& item : changes.items()) {
    replace |= item[kPatch].str() == "replace";
    const size_t index = Deletes(item) ? IndexOf(item, order, list) : kAbsent;
    if (index != kAbsent) order.erase(order.begin() + index);
  }
  for (const Value& item : changes.items()) {
    if (replace || order.size() == original.size()) break;
    if (!item.has(kPatch) && IndexOf(item, order, list) == kAbsent) order.push_back(item);
  }
  return order;
}

Result<Value> SetOrder(const Value& merged, const Value& original, const Value& changes,
                       const Value& order, const Type& list) {
  KSTAGE_TRY(CheckOrder(changes, order, list));
  if (original.empty() && changes.empty()) return Fail("$setElementOrder needs a list with items");
  return Arrange(merged.items(), order.items(), OrderBeforeArranging(original, changes, list),
                 list);
}

// Backwards by key, since the server sets the order before it deletes from a list.
Result<Value> FollowDirectives(Value merged, const Value& object, const Value& patch,
                               const Type* type) {
  for (size_t i = patch.size(); i-- > 0;) {
    const std::string_view key = patch.keys()[i].str();
    const Value& argument = patch.values()[i];
    if (!IsDirective(key)) continue;
    if (!argument.is_array()) return Fail("{} must be a list", key);
    if (key == kRetainKeys) {
      KSTAGE_ASSIGN(merged, RetainKeys(merged, patch, argument));
      continue;
    }
    const std::string_view field = key.substr(key.find('/') + 1);
    if (!merged[field].is_array()) continue;
    if (key.starts_with(kDeleteFrom)) {
      merged = merged.With(field, DeleteItems(merged[field], argument));
    } else if (const Type* list = type != nullptr ? type->MemberType(field) : nullptr) {
      KSTAGE_ASSIGN(const Value arranged,
                    SetOrder(merged[field], object[field], patch[field], argument, *list));
      merged = merged.With(field, arranged);
    }
  }
  return merged;
}

}  // namespace

Result<Value> StrategicMerge(const Value& object, const Value& patch, const schema::Type* type) {
  if (!HasDirectives(patch)) return MergeMembers(object, patch, type);
  if (const Value* directive = patch.Find(kPatch)) {
    if (directive->str() == "replace") return patch.Without(kPatch);
    if (directive->str() == "delete") return Value::Object();
    return Fail("$patch must be replace or delete, not {}", ToJson(*directive));
  }
  KSTAGE_ASSIGN(Value merged, MergeMembers(object, patch, type));
  return FollowDirectives(std::move(merged), object, patch, type);
}

}  // namespace kstage
