#include <absl/strings/strip.h>

#include <algorithm>

#include "base/file.h"
#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/crds.h"
#include "engine/deployment.h"
#include "engine/document_loader.h"
#include "net/url.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::cli {
namespace {

Result<std::vector<Value>> Webhooks(const Arguments& arguments,
                                    const Configuration& configuration) {
  const Result<Url> url = Url::Parse(arguments.text("webhookUrl"));
  if (!url || url->scheme != "https") return Fail("--webhook-url must be as in https://HOST:PORT");
  std::optional<std::string> authority;
  if (arguments["webhookCaFile"].is_string()) {
    KSTAGE_ASSIGN(authority, ReadFile(arguments.text("webhookCaFile")));
  }
  std::vector<Value> objects = WebhooksOf(configuration);
  for (Value& object : objects) object = WebhooksAt(object, url->ToString(), authority);
  if (objects.empty()) return Fail("--webhook-url needs a --controller that has webhooks");
  return objects;
}

// Those that go to `kstage run` as they were given.
std::vector<Flag> RunFlags() {
  std::vector<Flag> flags = EngineFlags();
  std::erase_if(flags, [](const Flag& flag) { return flag.key == "config"; });
  constexpr std::string_view kKeys[] = {"enableCRDs", "trustClusterStages", "trustClusterRules",
                                        "clientCAFile", "allowUnauthenticatedStreams"};
  for (Flag& flag : RunCommand().flags) {
    if (std::ranges::contains(kKeys, flag.key)) flags.push_back(std::move(flag));
  }
  return flags;
}

DeploymentOptions DeploymentOptionsOf(const Arguments& arguments) {
  DeploymentOptions options;
  if (arguments["namespace"].is_string()) options.ns = arguments.text("namespace");
  if (arguments["image"].is_string()) options.image = arguments.text("image");
  options.cri_socket = absl::StripPrefix(arguments["criSocket"].str(), "unix://");
  for (const Flag& flag : RunFlags()) {
    const Value& given = arguments[flag.key];
    if (given.is_null()) continue;
    for (const Value& value : given.is_array() ? given.items() : std::span(&given, 1)) {
      options.flags.push_back(
          fmt::format("{}={}", flag.names.substr(flag.names.rfind("--")),
                      value.is_string() ? std::string(value.str()) : ToJson(value)));
    }
  }
  return options;
}

Result<std::vector<Value>> Manifests(const Arguments& arguments, Diagnostics& diagnostics) {
  const std::vector<Document> documents = LoadDocuments(arguments.list("config"), diagnostics);
  const Configuration configuration =
      ConfigureFrom(Arguments(arguments.all().Without("config")),
                    {.documents = documents, .on_real_cluster = true}, diagnostics);
  std::vector<Value> objects;
  if (HasErrors(diagnostics)) return objects;
  const bool whole = !arguments["crds"].boolean() && arguments["webhookUrl"].is_null();
  if (arguments["crds"].is_null() ? whole : arguments["crds"].boolean()) {
    objects = Crds();
    objects.append_range(configuration.crds);
  }
  if (!whole && arguments["webhookUrl"].is_null()) return objects;
  KSTAGE_ASSIGN(
      const std::vector<Value> rest,
      whole ? DeploymentOf(configuration, documents, DeploymentOptionsOf(arguments), diagnostics)
            : Webhooks(arguments, configuration));
  objects.append_range(rest);
  return objects;
}

ExitCode PrintManifests(const Arguments& arguments) {
  Diagnostics diagnostics;
  const Result<std::vector<Value>> objects = Manifests(arguments, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  if (!objects) return PrintError(objects.error().message);
  std::string text;
  for (const Value& object : *objects) text += "---\n" + ToYaml(object);
  return Print(text);
}

}  // namespace

Command ManifestsCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"--image", "image", kText, "IMAGE", "The image of the workloads (default kstage:VERSION)"},
      {"-n,--namespace", "namespace", kText, "NAME", "Where they run (default kube-system)"},
      {"--cri-socket", "criSocket", kText, "PATH",
       "The container runtime's socket on the nodes, for the probe agent"},
      {"--crds", "crds", kSwitch, "", "Print only the CRDs; with =false, all but those"},
      {"--webhook-url", "webhookUrl", kText, "URL",
       "Print only the controllers' webhooks, for a \"kstage run\" that serves there"},
      {"--webhook-ca-file", "webhookCaFile", kText, "FILE", "The authority of its certificate"},
      StageFlags().front(),
  };
  flags.append_range(RunFlags());
  return {.name = "manifests",
          .summary = "Print the CRDs, roles and workloads that run kstage inside a cluster",
          .example =
              "kstage manifests --image example.com/kstage:1 --pack kubelet | kubectl apply -f -",
          .flags = std::move(flags),
          .run = PrintManifests};
}

}  // namespace kstage::cli
