#pragma once

#include <functional>

#include "cluster/client/session.h"

namespace kstage {

// Tells how the object stands afterwards (null if it does not exist), and what went wrong, if any.
using Written = std::move_only_function<void(const Value& live, const std::string& fault)>;

// Queues the requests that turn `live`, which is null if there is no such object, into `wanted`,
// with its status. If an object of its name cannot be changed that far, it is replaced.
void WriteObject(Session& session, ResourcePtr resource, Value wanted, Value live, Written done);

}  // namespace kstage
