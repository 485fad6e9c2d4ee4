#pragma once

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// As in a real cluster, a finalizer keeps each pod until its Job has counted it.
void ReconcileJob(Turn& turn, Pods& pods);

Write RemoveJobFinalizer(const ObjectKey& pod, const Value& uid);

}  // namespace kstage::stand_ins
