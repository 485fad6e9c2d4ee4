#pragma once

#include <string>
#include <vector>

#include "base/random.h"
#include "cluster/embedded/server/consultation.h"
#include "cluster/embedded/store.h"
#include "cluster/embedded/submission.h"

namespace kstage::embedded {

// One try at a request. A request that waits for a webhook is tried again from its start, with the
// same time and the same random numbers, so that it asks the same questions and finds them
// answered.
struct Attempt {
  const Submission& submission;
  Random& random;
  Time now;
  Consultation& webhooks;
  // A request that takes two writes gets only the first, and no answer.
  bool dies_midway = false;
  bool created = false;
  std::vector<std::string> warnings;
};

// A request, with what it is about.
struct Call {
  bool dry_run() const {
    return attempt.submission.dry_run ||
           (request.verb == Request::Verb::kDelete && !request.body["dryRun"].empty());
  }

  const Request& request;
  const Kind& kind;
  ObjectKey key;
  Stored old;  // In the version that the request names.
  Attempt& attempt;
};

}  // namespace kstage::embedded
