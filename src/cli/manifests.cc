#include <absl/strings/escaping.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/crds.h"
#include "net/url.h"
#include "value/yaml.h"

namespace kstage::cli {
namespace {

Result<std::vector<Value>> Webhooks(const Arguments& arguments,
                                    const Configuration& configuration) {
  const Result<Url> url = Url::Parse(arguments.text("webhookUrl"));
  if (!url || url->scheme != "https") return Fail("--webhook-url must be as in https://HOST:PORT");
  Value client;
  if (arguments["webhookCaFile"].is_string()) {
    KSTAGE_ASSIGN(const std::string authority, ReadFile(arguments.text("webhookCaFile")));
    client = client.With("caBundle", absl::Base64Escape(authority));
  }
  std::vector<Value> objects;
  for (const ControllerDefinition* controller : configuration.controllers) {
    if (controller->webhooks == nullptr) continue;
    for (const Value& object : controller->webhooks(configuration.options)) {
      Value webhooks;
      for (const Value& webhook : object["webhooks"].items()) {
        const std::string address = url->ToString().append(webhook["clientConfig"]["url"].str());
        webhooks = webhooks.Appended(webhook.With("clientConfig", client.With("url", address)));
      }
      objects.push_back(object.With("webhooks", webhooks));
    }
  }
  if (objects.empty()) return Fail("--webhook-url needs a --controller that has webhooks");
  return objects;
}

ExitCode PrintManifests(const Arguments& arguments) {
  if (!arguments["crds"].boolean() && arguments["webhookUrl"].is_null()) {
    PrintError("say what to print: --crds, --webhook-url, or both");
    return kBadUsage;
  }
  Diagnostics diagnostics;
  const Configuration configuration = ConfigureFrom(arguments, {}, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  std::vector<Value> objects;
  if (arguments["crds"].boolean()) {
    objects = Crds();
    objects.append_range(configuration.crds);
  }
  if (arguments["webhookUrl"].is_string()) {
    const Result<std::vector<Value>> webhooks = Webhooks(arguments, configuration);
    if (!webhooks) return PrintError(webhooks.error().message);
    objects.append_range(*webhooks);
  }
  std::string text;
  for (const Value& object : objects) text += "---\n" + ToYaml(object);
  return Print(text);
}

}  // namespace

Command ManifestsCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"--crds", "crds", kSwitch, "", "Print the CustomResourceDefinitions"},
      {"--webhook-url", "webhookUrl", kText, "URL",
       "Print the controllers' webhook configurations, for a \"kstage run\" that serves there"},
      {"--webhook-ca-file", "webhookCaFile", kText, "FILE", "The authority of its certificate"},
  };
  flags.append_range(StageFlags());
  return {.name = "manifests",
          .summary = "Print CRDs and webhook configurations",
          .example = "kstage manifests --crds | kubectl apply -f -",
          .flags = std::move(flags),
          .run = PrintManifests};
}

}  // namespace kstage::cli
