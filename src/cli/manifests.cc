#include "cli/command.h"
#include "cli/engine_flags.h"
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
  Diagnostics diagnostics;
  const Configuration configuration = ConfigureFrom(arguments, {}, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  std::vector<Value> crds = Crds();
  crds.append_range(configuration.crds);
  std::string text;
  for (const Value& crd : crds) text += "---\n" + ToYaml(crd);
  return Print(text);
}

}  // namespace

Command ManifestsCommand() {
  std::vector<Flag> flags = StageFlags();
  flags.push_back(
      {"--crds", "crds", Flag::Type::kSwitch, "", "Print the CustomResourceDefinitions"});
  return {.name = "manifests",
          .summary = "Print the CRDs, for keeping Stages in a cluster",
          .example = "kstage manifests --crds | kubectl apply -f -",
          .flags = std::move(flags),
          .run = PrintManifests};
}

}  // namespace kstage::cli
