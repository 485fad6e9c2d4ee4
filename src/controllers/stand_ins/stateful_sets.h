#pragma once

#include "controllers/stand_ins/revisions.h"
#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

void ReconcileStatefulSet(Turn& turn, Pods& pods, Revisions& revisions, const Collection& claims);

}  // namespace kstage::stand_ins
