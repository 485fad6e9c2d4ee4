#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <optional>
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

// Gives the verdict of Assess again and again, and looks only at the objects that have changed.
// All of the evidence but the history and the time must stay the same.
class Assessor {
 public:
  // Both must outlive it.
  Assessor(const ObjectQuery& objects, const Expectation& expectation)
      : objects_(objects), expectation_(expectation) {}

  bool Passes(const Evidence& evidence);

 private:
  const ObjectQuery& objects_;
  const Expectation& expectation_;
  std::optional<size_t> changes_seen_;
  // The index in `counts_` of each object's verdict.
  absl::flat_hash_map<const History::Item*, size_t> verdicts_;
  std::array<int64_t, 4> counts_{};
};

}  // namespace kstage
