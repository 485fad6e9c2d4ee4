#pragma once

#include <string>
#include <vector>

#include "runtime/write.h"

namespace kstage {

// The fields that `write` has set and that `stored`, the server's answer, lacks. Each is a kind and
// a path, as in "Pod status.conditions[].resaon".
std::vector<std::string> DroppedFields(const Write& write, const Value& stored);

}  // namespace kstage
