#include "engine/deployment.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <filesystem>

#include "base/version.h"
#include "engine/permissions.h"
#include "kube/names.h"
#include "lang/gotemplate/template.h"
#include "value/yaml.h"

namespace kstage::embedded_files {
std::string_view DeploymentTemplate();
}

namespace kstage {
namespace {

constexpr int kDefaultPort = 10247;
constexpr size_t kLargestConfigMap = 1 << 20;

class NoHost final : public gotemplate::Host {
 public:
  Time Now() override { return {}; }
  Time StartTime() override { return {}; }
  Random& random() override { return random_; }
  Result<Value> Call(size_t, std::span<const Value>) override { return Value(); }

 private:
  Random random_{0};
};

// What a kubelet in a pod needs, where the user has not said otherwise.
void AddKubeletFlags(Configuration& configuration, int64_t port, std::vector<Value>& args) {
  const Value& options = configuration.options;
  if (NodeSelectionModes(options) == 0)
    args.emplace_back("--manage-nodes-with-annotation-selector=kwok.x-k8s.io/node=fake");
  if (!options.has("nodeIP")) args.emplace_back("--node-ip=$(POD_IP)");
  if (!options.has("nodePort")) args.emplace_back(fmt::format("--node-port={}", port));
  if (!options.has("nodeLeaseDurationSeconds")) {
    args.emplace_back("--node-lease-duration-seconds=40");
    configuration.kubelet.lease_duration = 40s;
  }
}

}  // namespace

Result<std::vector<Value>> DeploymentOf(Configuration configuration,
                                        std::span<const Document> documents,
                                        const DeploymentOptions& options,
                                        Diagnostics& diagnostics) {
  const std::string& ns = options.ns;
  if (ns.empty() || !IsLabelValue(ns)) return Fail("{:?} is not the name of a namespace", ns);
  std::string config;
  for (const Document& document : documents) {
    if (IsConfiguration(document)) config += "---\n" + ToYaml(document.value());
  }
  if (config.size() > kLargestConfigMap)
    return Fail("the Stages and rules are too large for a ConfigMap; use --enable-crds");

  const int64_t port =
      configuration.kubelet.node_port != 0 ? configuration.kubelet.node_port : kDefaultPort;
  std::vector<Value> args{"run", fmt::format("--server-address=:{}", port)};
  // Kubernetes would expand "$(NAME)".
  for (const std::string& flag : options.flags)
    args.emplace_back(absl::StrReplaceAll(flag, {{"$", "$$"}}));
  if (!config.empty()) args.emplace_back("--config=/etc/kstage/config.yaml");
  if (StagesNodesOrPods(configuration)) AddKubeletFlags(configuration, port, args);

  const bool has_agent = std::ranges::contains(configuration.controllers, "pod-probe-marker",
                                               &ControllerDefinition::name);
  const std::filesystem::path socket = options.cri_socket;
  if (!socket.empty() && !has_agent)
    return Fail("--cri-socket needs --controller pod-probe-marker");
  if (!socket.empty() && (!socket.is_absolute() || !socket.has_filename())) {
    return Fail("--cri-socket must be the absolute path of a socket, not {:?}", options.cri_socket);
  }

  const Permissions permissions = PermissionsFor(configuration, diagnostics);
  const Value values = Value::Object({
      {"namespace", ns},
      {"image", options.image.value_or(fmt::format("kstage:{}", Version()))},
      {"args", Value::Array(args)},
      {"port", port},
      {"config", config},
      {"permissions",
       Value::Object({{"everywhere", permissions.everywhere}, {"leases", permissions.leases}})},
      {"agent", has_agent},
      {"socket", Value::Object({{"folder", socket.parent_path().string()},
                                {"name", socket.filename().string()}})},
  });
  NoHost host;
  KSTAGE_ASSIGN(const auto text,
                gotemplate::Template::Compile(embedded_files::DeploymentTemplate()));
  KSTAGE_ASSIGN(const std::string rendered, text.Render(values, host));
  KSTAGE_ASSIGN(const std::vector<YamlDocument> parsed, ParseYamlStream(rendered));
  std::vector<Value> objects;
  for (const YamlDocument& document : parsed) {
    if (!document.value.is_null()) objects.push_back(document.value);
  }
  return objects;
}

std::vector<Value> WebhooksOf(const Configuration& configuration) {
  std::vector<Value> objects;
  for (const ControllerDefinition* controller : configuration.controllers) {
    if (controller->webhooks != nullptr)
      objects.append_range(controller->webhooks(configuration.options));
  }
  return objects;
}

Value WebhooksAt(const Value& webhooks, const std::string& server,
                 const std::optional<std::string>& authority) {
  Value client;
  if (authority) client = client.With("caBundle", absl::Base64Escape(*authority));
  Value placed;
  for (const Value& webhook : webhooks["webhooks"].items()) {
    const std::string url = std::string(server).append(webhook["clientConfig"]["url"].str());
    placed = placed.Appended(webhook.With("clientConfig", client.With("url", url)));
  }
  return webhooks.With("webhooks", placed);
}

}  // namespace kstage
