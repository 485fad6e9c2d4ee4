#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "net/event_loop.h"
#include "results/prices.h"

namespace kstage::results {

struct RecordOrder {
  std::string path;
  std::vector<std::string> kinds;  // As kubectl names them.
  std::optional<Duration> length;
  std::vector<std::string> command;
  std::string kubeconfig;  // For the command; empty to leave it its own.
  std::optional<std::string> listen;
  Prices prices;
  // Hears the address of the live view.
  std::function<void(const std::string&)> on_listening;
};

// The life of `kstage record`. It ends with the time or the command, or at SIGINT, SIGTERM or
// SIGHUP. A command is told to end then, and is waited for. Gives its exit code if it has ended by
// itself or at a signal, and otherwise 0.
Result<int> RecordCluster(EventLoop& loop, Cluster& cluster, const RecordOrder& order);

}  // namespace kstage::results
