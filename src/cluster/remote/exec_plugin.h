#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "cluster/remote/client_config.h"
#include "cluster/remote/kubeconfig.h"

// The client.authentication.k8s.io protocol, by which another program provides credentials.
namespace kstage {

// From the `exec` of a kubeconfig's user. `config` has the server and the trust filled in.
Result<ExecPlugin> ConfigurePlugin(const KubeconfigEntry& user, const KubeconfigEntry& cluster,
                                   const ClientConfig& config);

// Returns what the plugin printed. Blocks, on any thread. The plugin shares our standard error,
// which is where it tells a person how to log in.
Result<std::string> RunPlugin(const ExecPlugin& plugin);

struct IssuedCredential {
  Credential credential;
  std::optional<Time> expiry;
};

Result<IssuedCredential> ParsePluginOutput(const ExecPlugin& plugin, std::string_view output);

}  // namespace kstage
