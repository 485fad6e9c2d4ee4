#pragma once

#include "engine/configuration.h"

namespace kstage {

// RBAC rules, as lists.
struct Permissions {
  Value everywhere;
  // In the namespace of node leases, where those of elections are too.
  Value leases;
};

// What an engine with this configuration may ask of a cluster. It warns of what cannot be told
// before the Stages run.
Permissions PermissionsFor(const Configuration& configuration, Diagnostics& diagnostics);

}  // namespace kstage
