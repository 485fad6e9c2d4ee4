#pragma once

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

void ReconcileReplicaSet(Turn& turn, Pods& pods);

}  // namespace kstage::stand_ins
