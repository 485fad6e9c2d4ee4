#include "cluster/embedded/editing.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "kube/object.h"

namespace kstage::embedded {
namespace {

using Members = absl::InlinedVector<Value::Member, 32>;
using Items = absl::InlinedVector<Value, 8>;

}  // namespace

Value WithDefaults(const Value& object, std::initializer_list<Value::Member> defaults) {
  Members members;
  for (const Value::Member& member : defaults) {
    if (!member.second.is_null() && !object.has(member.first)) members.push_back(member);
  }
  if (members.empty()) return object;
  for (const auto& [key, value] : object.members()) members.emplace_back(key, value);
  return Value::Object(members);
}

Value WithOrWithout(const Value& object, std::string_view key, const Value& value) {
  if (object[key] == value) return object;
  return value.is_null() ? object.Without(key) : object.With(key, value);
}

Value Overlay(const Value& bottom, const Value& top) {
  if (top.empty() && bottom.is_object()) return bottom;
  if (bottom.empty()) return top;
  Members members;
  for (const auto& [key, value] : bottom.members()) members.emplace_back(key, value);
  for (const auto& [key, value] : top.members()) members.emplace_back(key, value);
  return Value::Object(members);
}

Value EditMember(const Value& object, std::string_view key, Edit edit) {
  const Value& member = object[key];
  return member.is_null() ? object : WithOrWithout(object, key, edit(member));
}

Value EditItems(const Value& object, std::string_view key, Edit edit) {
  return EditMember(object, key, [&](const Value& list) {
    Items items;
    for (const Value& item : list.items()) items.push_back(edit(item));
    return Value::Array(items);
  });
}

Value DropItems(const Value& object, std::string_view key,
                absl::FunctionRef<bool(const Value&)> unwanted) {
  return EditMember(object, key, [&](const Value& list) {
    Items items;
    for (const Value& item : list.items()) {
      if (!unwanted(item)) items.push_back(item);
    }
    return items.empty() ? Value() : Value::Array(items);
  });
}

bool HasFinalizer(const Value& object, std::string_view finalizer) {
  return std::ranges::contains(ObjectView(object).finalizers(), finalizer, &Value::str);
}

Value WithFinalizer(const Value& object, std::string_view finalizer, bool present) {
  if (HasFinalizer(object, finalizer) == present) return object;
  return EditMember(object, "metadata", [&](const Value& metadata) {
    if (present) return metadata.With("finalizers", metadata["finalizers"].Appended(finalizer));
    return DropItems(metadata, "finalizers", [&](const Value& v) { return v.str() == finalizer; });
  });
}

}  // namespace kstage::embedded
