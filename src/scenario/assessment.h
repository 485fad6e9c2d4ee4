#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenario/expectation.h"
#include "scenario/history.h"

namespace kstage {

// Whether an expectation is true at one moment, apart from its `writes`.
struct Assessment {
  // An object that the reader of a failure should look at.
  struct Suspect {
    ObjectKey key;
    // How it differs from what is asked. Empty if it passes, and is one too many, or is gone.
    std::vector<std::string> differences;
  };

  bool passed = false;
  std::string summary;
  std::vector<Suspect> suspects;
};

struct Evidence {
  const History& history;
  // `seen` looks at the version that was the latest at this serial, and at all later ones.
  uint64_t since = 0;
  // What the `remember` steps have kept, in their order.
  std::span<const cel::Datum> saved;
  Time now;
};

Assessment Assess(const ObjectQuery& objects, const Expectation& expectation,
                  const Evidence& evidence);

}  // namespace kstage
