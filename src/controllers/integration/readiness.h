#pragma once

#include "controllers/integration/blueprint.h"
#include "kube/condition.h"
#include "runtime/index.h"

namespace kstage::camel {

// File pods and Jobs under [namespace, Integration], each with only what is read here.
Index::Definition PodsByIntegration();
Index::Definition JobsByIntegration();

int64_t CountReplicas(const Index::Bucket& pods);

struct Readiness {
  Condition condition;
  // The phase that follows from it; null to keep the present one.
  Value phase;
};

// Ready is false, and the phase is Error.
Readiness Failure(const Value& reason, const Value& message);

// `workload` is null if it is not there yet.
Readiness JudgeReadiness(const Blueprint& blueprint, Strategy strategy, const Value& workload,
                         const Index::Bucket& pods, const Index::Bucket& jobs);

}  // namespace kstage::camel
