#pragma once

#include <absl/functional/function_ref.h>

#include <initializer_list>
#include <string_view>

#include "value/value.h"

// Changed copies of objects, in the shapes that defaulting needs.
namespace kstage::embedded {

using Edit = absl::FunctionRef<Value(const Value&)>;

// `object`, which may be null, with those of `defaults` that it lacks and that are not null.
Value WithDefaults(const Value& object, std::initializer_list<Value::Member> defaults);

// Sets the member, or removes it if `value` is null.
Value WithOrWithout(const Value& object, std::string_view key, const Value& value);

// The members of both objects; `top` wins.
Value Overlay(const Value& bottom, const Value& top);

// Each does nothing if the member is absent.
Value EditMember(const Value& object, std::string_view key, Edit edit);
Value EditItems(const Value& object, std::string_view key, Edit edit);

// Drops items from a list member, and the member with its last item.
Value DropItems(const Value& object, std::string_view key,
                absl::FunctionRef<bool(const Value&)> unwanted);

bool HasFinalizer(const Value& object, std::string_view finalizer);
Value WithFinalizer(const Value& object, std::string_view finalizer, bool present);

}  // namespace kstage::embedded
