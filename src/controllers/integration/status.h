#pragma once

#include <string_view>
#include <vector>

#include "base/time.h"
#include "controllers/integration/views.h"
#include "kube/condition.h"
#include "runtime/write.h"

namespace kstage::camel {

// The next status of an object. It starts as the present one.
class Status : public StatusView {
 public:
  Status(const Value& object, Time now);
  Status(const Status&) = delete;
  Status& operator=(const Status&) = delete;

  // Null removes the field.
  void Set(std::string_view field, const Value& value);
  void Stamp(std::string_view field) { Set(field, FormatTime(now_)); }
  // Its times move only if it changes.
  void SetCondition(Condition wanted);
  void RemoveCondition(std::string_view type);
  void Clear() { fields_ = Value::Object(); }

  // One merge patch that conflicts if the object has changed; or none, if the status has not.
  std::vector<Write> Patch() const;

 private:
  Value object_;
  Value fields_;
  Time now_;
};

}  // namespace kstage::camel
