#include "controllers/integration/status.h"

#include <algorithm>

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

Value StatusWord(const Value& truth) {
  if (truth.is_null()) return "Unknown";
  return truth.boolean() ? "True" : "False";
}

}  // namespace

Status::Status(const Value& object, Time now)
    : object_(object), fields_(object["status"]), now_(FormatTime(now)) {}

const Value& Status::condition(std::string_view type) const {
  for (const Value& item : fields_["conditions"].items()) {
    if (item["type"].str() == type) return item;
  }
  return Value::Null();
}

void Status::Set(std::string_view field, const Value& value) {
  fields_ = value.is_null() ? fields_.Without(field) : fields_.With(field, value);
}

void Status::SetCondition(const Condition& condition) {
  const Value old = this->condition(condition.type);
  const Value status = StatusWord(condition.status);
  const Value reason = FirstOf({condition.reason});
  const Value message = FirstOf({condition.message});
  if (old["status"] == status && old["reason"] == reason && old["message"] == message) return;
  // Only an Integration's conditions have the time of their first truth.
  const bool truthy = condition.status.boolean() && object_["kind"].str() == kIntegration.kind;
  const Value fresh =
      Fields({{"type", condition.type},
              {"status", status},
              {"reason", reason},
              {"message", message},
              {"lastUpdateTime", now_},
              {"lastTransitionTime", old["status"] == status ? old["lastTransitionTime"] : now_},
              {"firstTruthyTime", FirstOf({old["firstTruthyTime"], truthy ? now_ : Value()})}});
  std::vector<Value> all(std::from_range, fields_["conditions"].items());
  std::ranges::replace(all, old, fresh);
  if (old.is_null()) all.push_back(fresh);
  Set("conditions", Value::Array(all));
}

void Status::RemoveCondition(std::string_view type) {
  std::vector<Value> all(std::from_range, fields_["conditions"].items());
  if (std::erase(all, condition(type)) > 0) Set("conditions", Value::Array(all));
}

std::vector<Write> Status::Patch() const {
  if (fields_ == object_["status"]) return {};
  const Value patch = MergePatchBetween(object_["status"], fields_);
  return {Write::GuardedPatch(object_, Value::Object({{"status", patch}}), "status")};
}

}  // namespace kstage::camel
