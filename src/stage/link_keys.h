#pragma once

#include <vector>

#include "lang/cel/datum.h"
#include "stage/stage.h"

// The index keys of the two sides of a link. If the link holds for a pair, then each of the
// target's choices has a key that the candidate is filed under.
namespace kstage::stage {

// Alternative lists of keys, of which any one will do. With none, the link cannot hold.
struct KeyChoices {
  std::vector<std::vector<Value>> choices;
  // For the target's side: sharing a key proves the link, so it need not be evaluated.
  bool exact = false;
};

// `datum` is the value of Link::of_candidate.
Result<KeyChoices> CandidateKeys(Link::Form form, const cel::Datum& datum);
// `datum` is the value of Link::of_target.
Result<KeyChoices> TargetKeys(Link::Form form, const cel::Datum& datum);

}  // namespace kstage::stage
