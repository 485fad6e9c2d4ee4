#pragma once

#include <string>
#include <vector>

#include "value/value.h"

namespace kstage {

// One field that differs between two versions of an object. Null stands for absent.
struct FieldChange {
  // Such as "status.conditions[Ready].status". Items that have a type or a name go by that.
  std::string path;
  Value before;
  Value after;
};

// In key order, without the bookkeeping of `metadata` (resourceVersion, generation, managedFields).
std::vector<FieldChange> Difference(const Value& before, const Value& after);

// The gist of a change in a few words, such as "Pending → Running, Ready=True". It is printable.
std::string Summarize(const Value& before, const Value& after);

}  // namespace kstage
