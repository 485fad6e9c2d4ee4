#pragma once

#include "controllers/integration/children.h"
#include "controllers/integration/kits.h"
#include "controllers/integration/platforms.h"
#include "controllers/integration/refusal.h"

namespace kstage::camel {

// All that an Integration's step may read.
struct Surroundings {
  const Settings& settings;
  Platforms& platforms;
  Kits& kits;
  Children& children;
  // Its own, as readiness.h files them.
  const Index::Bucket& pods;
  const Index::Bucket& jobs;
  // The last of its writes that the server refused, or null.
  const Refusal* refusal;
  bool openshift;
  Reader& reader;
  Time now;
};

// Takes an Integration one step through its phases.
Plan NextStep(const Value& integration, const Surroundings& surroundings);

}  // namespace kstage::camel
