#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/configuration.h"

namespace kstage {

struct DeploymentOptions {
  std::string ns = "kube-system";
  // By default, the one of this version.
  std::optional<std::string> image;
  // For the probe agent. If it is empty, the agent looks under /run.
  std::string cri_socket;
  // For `kstage run`.
  std::vector<std::string> flags;
};

// The accounts, roles and workloads that run a configuration inside a cluster. `documents` go in a
// ConfigMap.
Result<std::vector<Value>> DeploymentOf(Configuration configuration,
                                        std::span<const Document> documents,
                                        const DeploymentOptions& options, Diagnostics& diagnostics);

// The webhook configurations of the controllers. Their URLs are only paths.
std::vector<Value> WebhooksOf(const Configuration& configuration);
// One of those, for a `kstage run` at `server`. `authority` is in PEM, if there is one.
Value WebhooksAt(const Value& webhooks, const std::string& server,
                 const std::optional<std::string>& authority);

}  // namespace kstage
