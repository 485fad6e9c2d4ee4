#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/executor.h"
#include "cluster/cluster.h"

namespace kstage {

// Does as `kubectl drain --ignore-daemonsets --force`, on the executor, for as long as it lives. It
// cordons all the nodes, and then empties one after the other by evictions, which honour budgets.
class Drain {
 public:
  Drain(Executor& executor, Cluster& cluster, const std::vector<Value>& nodes);

  bool done() const { return nodes_.empty(); }
  // What it is waiting for. It must not be done.
  std::string Obstacle() const;

 private:
  void CordonNext();
  void Look();
  void EvictNext();

  Cluster& cluster_;
  // The names of those that are not cordoned yet, and not empty yet.
  std::deque<std::string> uncordoned_;
  std::deque<std::string> nodes_;
  // The first node's pods that this round has yet to ask.
  std::deque<Value> pods_;
  std::string obstacle_;
  bool refused_ = false;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace kstage
