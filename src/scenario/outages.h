#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "cluster/embedded/embedded_cluster.h"
#include "kube/label_selector.h"
#include "scenario/drain.h"

namespace kstage {

// What is to befall some nodes in a simulation.
struct Outage {
  enum class Kind { kLoss, kDrain };

  // Reads "SELECTOR@TIME". The time counts from the start, and must not be past `length`.
  static Result<Outage> Parse(Kind kind, std::string_view text, Duration length);

  Kind kind = Kind::kLoss;
  LabelSelector nodes;
  Duration at{};
  std::string text;
};

// Brings outages about, each at its time from now.
class Outages {
 public:
  Outages(Executor& executor, EmbeddedCluster& cluster, const std::vector<Outage>& outages);

  // An error for each outage that found no node, and a warning for each drain that is not over.
  Diagnostics Conclude() const;

 private:
  void Begin(const Outage& outage);

  Executor& executor_;
  EmbeddedCluster& cluster_;
  std::unique_ptr<Cluster> connection_;
  std::list<Timer> timers_;
  std::list<Drain> drains_;
  Diagnostics errors_;
};

}  // namespace kstage
