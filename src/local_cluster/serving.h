#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/server.h"
#include "engine/configuration.h"
#include "gateway/dealer.h"
#include "local_cluster/cluster_folder.h"
#include "results/entry.h"

// The life of a process that serves an embedded cluster. Each call blocks until it is to end.
namespace kstage {

// Who does the work of the scheduler, or of the controller manager.
enum class Filled { kByStandIns, kByProgram, kByNobody };

struct ServeOrder {
  uint16_t port = 0;
  bool track_fields = true;
  std::optional<Configuration> engine;
  Filled scheduler = Filled::kByStandIns;
  Filled controller_manager = Filled::kByStandIns;
  // Whether garbage is collected and namespaces are emptied even where nobody manages controllers.
  bool cleans_up = false;
  // Runs about once a second.
  std::function<void()> housekeeping;
};

struct ScratchOrder {
  std::vector<Document> objects;
  int nodes = 0;
  std::string kubeconfig;  // The user's, to add a context to; empty for none.
  std::vector<std::string> command;
  // If given, it hears the run, from when the objects are loaded.
  results::Sink record;
  // Hears what is wrong with the objects. Its error ends all.
  std::function<Result<>(const Diagnostics&)> report;
  // Hears the path of the administrator's kubeconfig, once the cluster is ready. Likewise.
  std::function<Result<>(const std::string&)> on_ready;
};

// A cluster of which nothing remains. It ends with the command, and gives its exit code; without
// one, it ends at SIGINT, SIGTERM or SIGHUP.
Result<int> ServeScratchCluster(ServeOrder order, ScratchOrder scratch);

// The component kube-apiserver of the embedded cluster in that folder, until one of those signals.
// The real programs are components of their own, and are not started here.
Result<> ServeClusterIn(const std::filesystem::path& folder, ServeOrder order);

// In the place of a kube-apiserver that someone else has started, until one of those signals. Of
// the scratch order, it takes the objects, the nodes and the report.
Result<> ServeAsApiServer(apiserver::Settings settings, ServeOrder order, ScratchOrder scratch,
                          const std::optional<gateway::Odds>& faults);

}  // namespace kstage
