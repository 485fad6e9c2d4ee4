#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "net/http_client.h"
#include "net/proxy_environment.h"
#include "net/tls_context.h"
#include "net/url.h"

namespace kstage {

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::vector<std::string> command;
  // With KUBERNETES_EXEC_INFO.
  std::map<std::string, std::optional<std::string>> environment;
  std::string api_version;
  std::string install_hint;
  bool interactive = false;  // Whether it gets our standard input.
  // Long enough for a person to log in through a browser.
  Duration timeout = 5min;
};

// What a client shows to prove who it is.
struct Credential {
  std::string authorization;  // The value of the header, if any.
  TlsIdentity identity;

  bool operator==(const Credential&) const = default;
};

// Where a credential comes from when it can change while we run. Unused sources are empty.
struct CredentialSources {
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
  Duration reread_interval = 1min;
  std::optional<ExecPlugin> plugin;  // Never beside files.

  bool empty() const {
    return token_file.empty() && certificate_file.empty() && key_file.empty() && !plugin;
  }
};

// Everything that is needed to talk to one API server. It holds no Value.
struct ClientConfig {
  // For messages: `context "dev" of /home/me/.kube/config`.
  std::string origin;
  Url server;
  std::optional<Url> proxy;
  TlsTrust trust;
  // Where its authorities are read again, as often as credentials; empty if nowhere.
  std::string authority_file;
  std::string tls_server_name;
  // As it was when loaded. Empty if a plugin provides it.
  Credential credential;
  CredentialSources sources;
  HttpHeaders impersonation;
  // The context's or the service account's.
  std::string ns = "default";
  HttpLimits limits;
};

struct ClientConfigOptions {
  // One file, which must exist. Empty means the files of $KUBECONFIG, or else ~/.kube/config.
  std::string kubeconfig;
  std::string context;  // Empty means the current one.
  std::string master;   // Replaces the server's address and name.

  EnvironmentLookup environment = ProcessEnvironment;
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Reads a kubeconfig as kubectl does or, where there is none, a pod's service account. It blocks to
// read and check every file that is named, but runs no plugin and contacts no server.
Result<ClientConfig> LoadClientConfig(const ClientConfigOptions& options);

}  // namespace kstage
