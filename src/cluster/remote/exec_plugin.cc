#include "cluster/remote/exec_plugin.h"

#include <absl/strings/escaping.h>
#include <unistd.h>

#include "net/child_process.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage {
namespace {

Value DescribeCluster(const KubeconfigEntry& cluster, const ClientConfig& config) {
  Value info = Value::Object({{"server", config.server.ToString()}});
  for (const char* field : {"tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (!cluster.fields[field].is_null()) info = info.With(field, cluster.fields[field]);
  }
  if (!config.trust.authorities.empty()) {
    info = info.With("certificate-authority-data", absl::Base64Escape(config.trust.authorities));
  }
  for (const Value& extension : cluster.fields["extensions"].items()) {
    if (extension["name"] == "client.authentication.k8s.io/exec") {
      info = info.With("config", extension["extension"]);
    }
  }
  return info;
}

Result<bool> IsInteractive(const KubeconfigEntry& user, std::string_view mode) {
  if (mode == "Never") return false;
  if (!mode.empty() && mode != "IfAvailable" && mode != "Always") {
    return Fail("{}: exec.interactiveMode must be Never, IfAvailable or Always", user.description);
  }
  const bool terminal = isatty(STDIN_FILENO) == 1;
  if (mode == "Always" && !terminal) {
    return Fail("{}: its plugin needs a terminal, and standard input is not one", user.description);
  }
  return terminal;
}

}  // namespace

Result<ExecPlugin> ConfigurePlugin(const KubeconfigEntry& user, const KubeconfigEntry& cluster,
                                   const ClientConfig& config) {
  const Value& exec = user.fields["exec"];
  ExecPlugin plugin{.api_version = std::string(exec["apiVersion"].str()),
                    .install_hint = std::string(exec["installHint"].str())};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return Fail("{}: exec.apiVersion must be client.authentication.k8s.io/v1 or v1beta1",
                user.description);
  }
  const std::string program(exec["command"].str());
  if (program.empty()) return Fail("{}: exec.command is missing", user.description);
  plugin.command = {program.contains('/') ? user.Resolve(program) : program};
  for (const Value& argument : exec["args"].items()) {
    if (!argument.is_string()) return Fail("{}: quote each of exec.args", user.description);
    plugin.command.emplace_back(argument.str());
  }
  for (const Value& variable : exec["env"].items()) {
    const Value& value = variable["value"];
    if (!variable["name"].is_string() || !(value.is_string() || value.is_null())) {
      return Fail("{}: each of exec.env needs a name and a quoted value", user.description);
    }
    plugin.environment[std::string(variable["name"].str())] = value.str();
  }
  KSTAGE_ASSIGN(plugin.interactive, IsInteractive(user, exec["interactiveMode"].str()));
  Value spec = Value::Object({{"interactive", plugin.interactive}});
  if (exec["provideClusterInfo"].boolean()) {
    spec = spec.With("cluster", DescribeCluster(cluster, config));
  }
  plugin.environment["KUBERNETES_EXEC_INFO"] = ToJson(Value::Object(
      {{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}}));
  return plugin;
}

Result<std::string> RunPlugin(const ExecPlugin& plugin) {
  const MemoryFile output;
  const auto process = ChildProcess::Start({.command = plugin.command,
                                            .environment = plugin.environment,
                                            .input = plugin.interactive ? STDIN_FILENO : -1,
                                            .output = output.fd(),
                                            .errors = STDERR_FILENO});
  if (!process) {
    return Fail("{}{}{}", process.error().message, plugin.install_hint.empty() ? "" : "\n",
                plugin.install_hint);
  }
  const std::optional<int> code = (*process)->Wait(plugin.timeout);
  if (!code) {
    return Fail("{} did not finish within {}", plugin.command[0], FormatDuration(plugin.timeout));
  }
  if (*code != 0) return Fail("{} failed with exit code {}", plugin.command[0], *code);
  return output.Contents();
}

Result<IssuedCredential> ParsePluginOutput(const ExecPlugin& plugin, std::string_view output) {
  const std::string& program = plugin.command[0];
  const Value reply = ParseYaml(output).value_or(Value());
  if (reply["kind"] != "ExecCredential" || reply["apiVersion"] != plugin.api_version) {
    return Fail("{} did not print an ExecCredential of {}", program, plugin.api_version);
  }
  const Value& status = reply["status"];
  IssuedCredential issued;
  issued.credential.identity = {std::string(status["clientCertificateData"].str()),
                                std::string(status["clientKeyData"].str())};
  if (const std::string_view token = status["token"].str(); !token.empty()) {
    issued.credential.authorization = fmt::format("Bearer {}", token);
  } else if (issued.credential.identity.empty()) {
    return Fail("{} printed neither a token nor a client certificate", program);
  }
  if (const Value& expiry = status["expirationTimestamp"]; !expiry.is_null()) {
    issued.expiry = ParseTime(expiry.str());
    if (!issued.expiry) return Fail("{} printed an invalid expirationTimestamp", program);
  }
  return issued;
}

}  // namespace kstage
