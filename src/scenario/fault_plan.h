#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "cluster/embedded/embedded_cluster.h"

namespace kstage {

// What goes wrong for the engine during one run on the embedded cluster.
struct FaultPlan {
  // The engine crashes at this write of its own, counted from 1, and a new one starts.
  struct Crash {
    int64_t write = 1;
    EmbeddedClient::Cut cut = EmbeddedClient::Cut::kBeforeItLands;
  };

  Faults faults;
  // One for each engine in turn.
  std::vector<Crash> crashes;
};

// Some of every sort of fault. Some of `kinds` lag far behind the others.
FaultPlan DrawFaults(uint64_t seed, const std::set<KindRef>& kinds);

}  // namespace kstage
