#pragma once

#include <vector>

#include "cluster/client/session.h"

namespace kstage {

// The versions that a CustomResourceDefinition serves.
std::vector<KindRef> KindsOfCrd(const Value& crd);

// A kind whose conversion webhook is down is discovered, but may not be listable.
enum class Served { kDiscovered, kListable };

// Waits until that holds of each of them, or fails after a minute.
Result<> AwaitServed(Session& session, const Value& crd, Served how);

}  // namespace kstage
