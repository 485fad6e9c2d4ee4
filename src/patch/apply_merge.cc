#include "patch/apply_merge.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "value/json.h"

namespace kstage {
namespace {

using schema::Type;

std::vector<Value> Identities(const Value& items, const Type& list) {
  std::vector<Value> identities;
  for (const Value& item : items.items()) identities.push_back(ItemIdentity(item, list));
  return identities;
}

// OpenAPI gives a field that is always written its zero value as a default, and also the name
// of a local reference.
Value DefaultOfKey(const schema::Field& key, const Type& item) {
  if (item.name == "LocalObjectReference") return "";
  if (!key.default_value.is_null() || key.presence != schema::Field::Presence::kAlways)
    return key.default_value;
  return key.type->kind == Type::Kind::kInt ? Value(0) : Value("");
}

Result<> CheckIdentities(std::span<const Value> identities, const Type& list) {
  for (size_t i = 0; i < identities.size(); ++i) {
    if (!list.key_fields.empty() && identities[i].empty()) {
      return Fail("a list item lacks its key {:?}", list.key_fields.front());
    }
    if (std::ranges::contains(identities.first(i), identities[i])) {
      return Fail("a list has {} twice", ToJson(identities[i]));
    }
  }
  return {};
}

// Configured items come in their own order. The others stay ahead of the configured item that they
// were ahead of, and of new items that come just before it.
Result<Value> ApplyList(const Value& live, const Value& config, const Type& list) {
  const std::vector<Value> present = Identities(live, list);
  const std::vector<Value> wanted = Identities(config, list);
  KSTAGE_TRY(CheckIdentities(wanted, list));

  std::vector<Value> result;
  size_t cursor = 0;
  const auto keep_others_until = [&](const Value* stop) {
    for (; cursor < present.size() && (stop == nullptr || present[cursor] != *stop); ++cursor) {
      if (!std::ranges::contains(wanted, present[cursor])) result.push_back(live.at(cursor));
    }
  };
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::span<const Value> rest = std::span(wanted).subspan(i);
    const auto anchor = std::ranges::find_first_of(rest, present);
    keep_others_until(anchor != rest.end() ? &*anchor : nullptr);
    const Value& old = live.at(std::ranges::find(present, wanted[i]) - present.begin());
    KSTAGE_ASSIGN(Value item, ApplyMerge(old, config.at(i), list.element));
    result.push_back(std::move(item));
  }
  keep_others_until(nullptr);
  return Value::Array(result);
}

}  // namespace

Result<Value> ApplyMerge(const Value& live, const Value& config, const Type* type) {
  if (config.is_null() && IsGranular(live, type)) return live;
  if (!IsGranular(config, type)) return config;
  if (config.is_array()) return ApplyList(live, config, *type);

  std::vector<Value::Member> members;
  for (const auto& [key, value] : live.members()) members.emplace_back(key, value);
  for (const auto& [key, value] : config.members()) {
    KSTAGE_ASSIGN(Value merged,
                  ApplyMerge(live[key], value, type != nullptr ? type->MemberType(key) : nullptr));
    members.emplace_back(key, std::move(merged));
  }
  return Value::Object(members);
}

bool IsGranular(const Value& value, const Type* type) {
  if (type == nullptr) return value.is_object();
  return !type->atomic &&
         (value.is_object() || (value.is_array() && type->kind == Type::Kind::kList));
}

Value ItemIdentity(const Value& item, const Type& list) {
  if (list.key_fields.empty()) return item;
  std::vector<Value::Member> members;
  for (const std::string& key : list.key_fields) {
    const schema::Field* field = list.element->FindField(key);
    const Value value =
        item[key].is_null() && field != nullptr ? DefaultOfKey(*field, *list.element) : item[key];
    if (!value.is_null()) members.emplace_back(key, value);
  }
  return Value::Object(members);
}

}  // namespace kstage
