#pragma once

#include <vector>

#include "controllers/integration/children.h"
#include "controllers/integration/kits.h"
#include "controllers/integration/platforms.h"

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
  Reader& reader;
  Time now;
};

// Takes an Integration one step through its phases.
std::vector<Write> NextStep(const Value& integration, const Surroundings& surroundings);

}  // namespace kstage::camel
