#pragma once

#include <string_view>
#include <vector>

#include "base/time.h"
#include "runtime/write.h"

namespace kstage::camel {

struct Condition {
  std::string_view type;
  Value status;  // True, false, or null for "Unknown".
  Value reason;
  Value message;
};

// The next status of an object. It starts as the present one.
class Status {
 public:
  Status(const Value& object, Time now);

  const Value& operator[](std::string_view field) const { return fields_[field]; }
  std::string_view phase() const { return fields_["phase"].str(); }
  const Value& condition(std::string_view type) const;

  // Null removes the field.
  void Set(std::string_view field, const Value& value);
  void Stamp(std::string_view field) { Set(field, now_); }
  // Its times move only if it changes.
  void SetCondition(const Condition& condition);
  void RemoveCondition(std::string_view type);
  void Clear() { fields_ = Value::Object(); }

  // One merge patch that conflicts if the object has changed; or none, if the status has not.
  std::vector<Write> Patch() const;

 private:
  Value object_;
  Value fields_;
  Value now_;
};

}  // namespace kstage::camel
