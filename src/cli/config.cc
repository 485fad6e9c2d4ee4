#include "cli/cluster_commands.h"
#include "local_cluster/cluster_options.h"

namespace kstage::cli {
namespace {

Result<> ViewConfig(const ClusterCall& call) {
  KSTAGE_ASSIGN(const std::vector<Document> documents, call.Documents());
  Diagnostics diagnostics;
  const std::vector<Value> merged = MergedConfiguration(documents, diagnostics);
  KSTAGE_TRY(Report(diagnostics));
  std::string text;
  for (const Value& document : merged) text += (text.empty() ? "" : "---\n") + ToYaml(document);
  return Show(text);
}

}  // namespace

Command ConfigViewCommand() {
  return OnCluster({.name = "config view",
                    .summary = "Print the configuration that a new cluster would get",
                    .example = "kstage config view -c cluster.yaml"},
                   ViewConfig);
}

}  // namespace kstage::cli
