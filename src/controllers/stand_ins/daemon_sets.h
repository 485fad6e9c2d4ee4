#pragma once

#include <memory>

#include "controllers/stand_ins/revisions.h"
#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// Runs a pod on each node that suits it. A turn looks only at the nodes where something has
// changed. `shapes` has each node's NodeShape.
void ReconcileDaemonSet(Turn& turn, Pods& pods, Revisions& revisions,
                        const std::shared_ptr<Collection>& shapes);

}  // namespace kstage::stand_ins
