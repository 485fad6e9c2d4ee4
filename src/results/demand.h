#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/result.h"
#include "cluster/cluster.h"
#include "results/entry.h"

namespace kstage::results {

struct ReplayOptions {
  double speed = 1;
  bool with_nodes = false;
};

// What the users of a recorded cluster asked of it. Its times are already sped up.
struct Demand {
  // A pod that an object had. The terms are those of results/fate.h.
  struct Pod {
    Value family;
    Value place;
    Value fate;
  };
  struct Object {
    Value manifest;  // As it is created.
    bool found = false;
    // In the order of their creation. It may be empty if the manifest says all.
    std::vector<Pod> pods;
  };
  struct Step {
    Millis time = 0;
    size_t object = 0;
    Request::Verb verb = Request::Verb::kCreate;
    Value patch;
  };

  Time start;
  Millis length = 0;
  std::vector<Object> objects;
  std::vector<Step> steps;  // By time.
  // Why a replay will differ from the run.
  std::vector<std::string> caveats;
};

// It fails if there is nothing to play.
Result<Demand> ReadDemand(const std::string& path, const ReplayOptions& options);

}  // namespace kstage::results
