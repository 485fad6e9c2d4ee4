#include "cluster/remote/client_config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <filesystem>
#include <ranges>

#include "base/file.h"
#include "cluster/remote/credential_cache.h"
#include "cluster/remote/exec_plugin.h"
#include "cluster/remote/kubeconfig.h"

namespace kstage {
namespace {

bool Exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

std::vector<std::string> CandidateFiles(const ClientConfigOptions& options) {
  const std::string home = options.environment("HOME");
  // A shell leaves the tilde of --kubeconfig=~/file as it is.
  if (options.kubeconfig.starts_with("~/")) return {home + options.kubeconfig.substr(1)};
  if (!options.kubeconfig.empty()) return {options.kubeconfig};
  const std::string list = options.environment("KUBECONFIG");
  if (!list.empty()) return absl::StrSplit(list, ':', absl::SkipEmpty());
  return {home + "/.kube/config"};
}

// An address without a scheme is https if there is something to do TLS with.
Result<Url> ParseServer(const std::string& text, bool has_tls_settings, std::string_view source) {
  const std::string scheme = text.contains("://") ? "" : has_tls_settings ? "https://" : "http://";
  Result<Url> url = Url::Parse(scheme + text);
  if (!url) return Fail("{}: invalid server: {}", source, url.error().message);
  if (!url->scheme.starts_with("http")) return Fail("{}: the server is not http or https", source);
  return url;
}

Result<> UseCluster(const KubeconfigEntry& cluster, const KubeconfigEntry& user,
                    const std::string& master, ClientConfig& config) {
  KSTAGE_ASSIGN(config.trust.authorities, cluster.ContentsOf("certificate-authority"));
  config.authority_file = cluster.FileOf("certificate-authority");
  config.trust.insecure = cluster.fields["insecure-skip-tls-verify"].boolean();
  if (config.trust.insecure && !config.trust.authorities.empty()) {
    return Fail("{} has both insecure-skip-tls-verify and a certificate authority; remove one",
                cluster.description);
  }
  const std::string server = master.empty() ? cluster.Text("server") : master;
  if (server.empty()) return Fail("{} has no server", cluster.description);
  const bool tls = config.trust.insecure || !config.trust.authorities.empty() ||
                   user.fields.has("client-certificate") ||
                   user.fields.has("client-certificate-data");
  KSTAGE_ASSIGN(config.server,
                ParseServer(server, tls, master.empty() ? cluster.description : "--master"));
  if (master.empty()) config.tls_server_name = cluster.Text("tls-server-name");
  if (const std::string proxy = cluster.Text("proxy-url"); !proxy.empty()) {
    Result<Url> url = Url::Parse(proxy);
    if (!url) return Fail("{}: invalid proxy-url: {}", cluster.description, url.error().message);
    config.proxy = *std::move(url);
  }
  return {};
}

Result<> UseAuthorization(const KubeconfigEntry& user, ClientConfig& config) {
  const std::string token = user.Text("token");
  const std::string file = user.Resolve(user.Text("tokenFile"));
  std::string& authorization = config.credential.authorization;
  if (!token.empty()) authorization = "Bearer " + token;
  if (!file.empty()) {
    const Result<std::string> read = ReadTokenFile(file);
    if (!read && token.empty()) return Fail("{}: {}", user.description, read.error().message);
    authorization = read.value_or(authorization);
    config.sources.token_file = file;
  }
  if (user.Text("username").empty() && user.Text("password").empty()) return {};
  if (!authorization.empty()) {
    return Fail("{} has both a token and a password; remove one", user.description);
  }
  authorization = BasicAuthorization(user.Text("username") + ":" + user.Text("password"));
  return {};
}

Result<> UseCredentials(const KubeconfigEntry& user, const KubeconfigEntry& cluster,
                        ClientConfig& config) {
  if (!user.fields["auth-provider"].is_null()) {
    return Fail("{}: auth-provider {:?} is not supported; use an exec plugin", user.description,
                user.fields["auth-provider"]["name"].str());
  }
  KSTAGE_TRY(UseAuthorization(user, config));
  KSTAGE_ASSIGN(config.credential.identity.certificate, user.ContentsOf("client-certificate"));
  KSTAGE_ASSIGN(config.credential.identity.key, user.ContentsOf("client-key"));
  config.sources.certificate_file = user.FileOf("client-certificate");
  config.sources.key_file = user.FileOf("client-key");
  if (!user.fields["exec"].is_null() && config.credential == Credential()) {
    KSTAGE_ASSIGN(config.sources.plugin, ConfigurePlugin(user, cluster, config));
  }
  return {};
}

Result<HttpHeaders> ImpersonationOf(const KubeconfigEntry& user) {
  HttpHeaders headers;
  if (const std::string uid = user.Text("as-uid"); !uid.empty()) {
    headers.emplace_back("impersonate-uid", uid);
  }
  for (const Value& group : user.fields["as-groups"].items()) {
    headers.emplace_back("impersonate-group", group.str());
  }
  for (const auto& [key, values] : user.fields["as-user-extra"].members()) {
    std::string name = "impersonate-extra-";
    AppendPercentEncoded(key, name);
    absl::AsciiStrToLower(&name);
    for (const Value& value : values.items()) headers.emplace_back(name, value.str());
  }
  if (const std::string name = user.Text("as"); !name.empty()) {
    headers.emplace_back("impersonate-user", name);
  } else if (!headers.empty()) {
    return Fail("{}: as-groups, as-uid and as-user-extra need a user in \"as\"", user.description);
  }
  return headers;
}

Result<KubeconfigEntry> Find(const Kubeconfig::Entries& entries, std::string_view kind,
                             const std::string& name, const std::string& files) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  const std::string known =
      entries.empty() ? "none" : absl::StrJoin(entries | std::views::keys, ", ");
  return Fail("there is no {} {:?} in {}; it has: {}", kind, name, files, known);
}

Result<ClientConfig> FromContext(const Kubeconfig& kubeconfig, const std::string& name,
                                 const std::string& files, const std::string& master) {
  KSTAGE_ASSIGN(const KubeconfigEntry context, Find(kubeconfig.contexts, "context", name, files));
  const auto cluster = Find(kubeconfig.clusters, "cluster", context.Text("cluster"), files);
  if (!cluster && master.empty()) return std::unexpected(cluster.error());
  const auto user = Find(kubeconfig.users, "user", context.Text("user"), files);
  const KubeconfigEntry none;

  ClientConfig config{.origin = context.description};
  if (!context.Text("namespace").empty()) config.ns = context.Text("namespace");
  KSTAGE_TRY(UseCluster(cluster.value_or(none), user.value_or(none), master, config));
  KSTAGE_ASSIGN(config.impersonation, ImpersonationOf(user.value_or(none)));
  // Credentials never travel in the clear.
  if (config.server.scheme != "https" || context.Text("user").empty()) return config;
  if (!user) return std::unexpected(user.error());
  KSTAGE_TRY(UseCredentials(*user, cluster.value_or(none), config));
  return config;
}

Result<ClientConfig> FromServiceAccount(const ClientConfigOptions& options) {
  const std::string& folder = options.service_account_folder;
  ClientConfig config{.origin = "the service account in " + folder};
  const std::string host = options.environment("KUBERNETES_SERVICE_HOST");
  const std::string service = (host.contains(':') ? "[" + host + "]" : host) + ":" +
                              options.environment("KUBERNETES_SERVICE_PORT");
  KSTAGE_ASSIGN(config.server, options.master.empty()
                                   ? ParseServer(service, true, "$KUBERNETES_SERVICE_HOST")
                                   : ParseServer(options.master, true, "--master"));
  if (const Result<std::string> ns = ReadFile(folder + "/namespace"); ns && !ns->empty()) {
    config.ns = absl::StripAsciiWhitespace(*ns);
  }
  if (config.server.scheme != "https") return config;
  config.sources.token_file = folder + "/token";
  KSTAGE_ASSIGN(config.credential.authorization, ReadTokenFile(config.sources.token_file));
  config.authority_file = folder + "/ca.crt";
  KSTAGE_ASSIGN(config.trust.authorities, ReadFile(config.authority_file));
  return config;
}

Result<ClientConfig> Choose(const ClientConfigOptions& options) {
  const std::vector<std::string> candidates = CandidateFiles(options);
  std::vector<std::string> files = candidates;
  if (options.kubeconfig.empty()) std::erase_if(files, std::not_fn(Exists));
  KSTAGE_ASSIGN(const Kubeconfig kubeconfig, Kubeconfig::Read(files));
  const std::string names = absl::StrJoin(files.empty() ? candidates : files, ", ");
  const std::string& context =
      options.context.empty() ? kubeconfig.current_context : options.context;
  if (!context.empty()) return FromContext(kubeconfig, context, names, options.master);

  const bool in_pod = !options.environment("KUBERNETES_SERVICE_HOST").empty();
  if (in_pod && kubeconfig.contexts.empty() && options.kubeconfig.empty() &&
      (options.master.empty() || Exists(options.service_account_folder))) {
    return FromServiceAccount(options);
  }
  if (!options.master.empty()) {
    KSTAGE_ASSIGN(Url server, ParseServer(options.master, false, "--master"));
    return ClientConfig{.origin = "--master", .server = std::move(server)};
  }
  if (!files.empty()) return Fail("no current context is set in {}; pass --context", names);
  return Fail("found no kubeconfig at {}, and this is not a pod; pass --kubeconfig or --master",
              names);
}

Result<> Check(const ClientConfig& config) {
  KSTAGE_TRY(CheckHeaders({{"authorization", config.credential.authorization}}));
  KSTAGE_TRY(CheckHeaders(config.impersonation));
  if (config.server.scheme == "https") {
    KSTAGE_TRY(TlsContext::ForClient(config.trust, config.credential.identity));
  }
  return {};
}

}  // namespace

Result<ClientConfig> LoadClientConfig(const ClientConfigOptions& options) {
  KSTAGE_ASSIGN(ClientConfig config, Choose(options));
  if (!config.proxy) {
    KSTAGE_ASSIGN(config.proxy, ProxyFromEnvironment(config.server, options.environment));
  }
  if (const Result<> valid = Check(config); !valid) {
    return Fail("{}: {}", config.origin, valid.error().message);
  }
  return config;
}

}  // namespace kstage
