#include "controllers/integration/status.h"

#include "controllers/integration/api.h"

namespace kstage::camel {
namespace {

Value MergePatchBetween(const Value& before, const Value& after) {
  if (!before.is_object() || !after.is_object()) return after;
  Value patch = Value::Object();
  for (const auto& [key, value] : before.members()) {
    if (!after.has(key)) patch = patch.With(key, {});
  }
  for (const auto& [key, value] : after.members()) {
    if (value != before[key]) patch = patch.With(key, MergePatchBetween(before[key], value));
  }
  return patch;
}

}  // namespace

Status::Status(const Value& object, Time now)
    : StatusView(fields_), object_(object), fields_(ObjectView(object).status()), now_(now) {}

void Status::Set(std::string_view field, const Value& value) {
  fields_ = value.is_null() ? fields_.Without(field) : fields_.With(field, value);
}

void Status::SetCondition(Condition wanted) {
  wanted.reason = FirstOf({wanted.reason});
  wanted.message = FirstOf({wanted.message});
  const ConditionView old = condition(wanted.type.str());
  Value fresh = wanted.After(old, now_);
  if (old.status() == ConditionView(fresh).status() && old.reason() == wanted.reason.str() &&
      old.message() == wanted.message.str()) {
    return;
  }
  const Value now = FormatTime(now_);
  // Only an Integration's conditions have the time of their first truth.
  const bool truthy = wanted.status.boolean() && ObjectView(object_).kind() == kIntegration.kind;
  const Value first = FirstOf({first_true(wanted.type.str()), truthy ? now : Value()});
  if (!first.is_null()) fresh = fresh.With("firstTruthyTime", first);
  Set("conditions", WithCondition(conditions(), fresh.With("lastUpdateTime", now)));
}

void Status::RemoveCondition(std::string_view type) {
  if (condition(type).exists()) Set("conditions", WithoutCondition(conditions(), type));
}

std::vector<Write> Status::Patch() const {
  const Value& present = ObjectView(object_).status();
  if (fields_ == present) return {};
  const Value patch = MergePatchBetween(present, fields_);
  return {Write::GuardedPatch(object_, Value::Object({{"status", patch}}), "status")};
}

}  // namespace kstage::camel
