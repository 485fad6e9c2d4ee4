#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Says where a real server would enforce something that this one does not.
class Caveats {
 public:
  // The warnings for a write. Each is also logged, once.
  std::vector<std::string> About(const Kind& kind, const Value& before, const Value& after);

 private:
  std::set<std::string> said_;
};

}  // namespace kstage::embedded
