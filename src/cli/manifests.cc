#include "cli/command.h"
#include "cli/output.h"
#include "engine/crds.h"
#include "value/yaml.h"

namespace kstage::cli {
namespace {

ExitCode PrintManifests(const Arguments& arguments) {
  if (!arguments["crds"].boolean()) {
    PrintError("only the CRDs can be printed; add --crds");
    return kBadUsage;
  }
  std::string text;
  for (const Value& crd : Crds()) text += "---\n" + ToYaml(crd);
  return Print(text);
}

}  // namespace

Command ManifestsCommand() {
  return {
      .name = "manifests",
      .summary = "Print the CRDs, for keeping Stages in a cluster",
      .example = "kstage manifests --crds | kubectl apply -f -",
      .flags = {{"--crds", "crds", Flag::Type::kSwitch, "", "Print the CustomResourceDefinitions"}},
      .run = PrintManifests};
}

}  // namespace kstage::cli
