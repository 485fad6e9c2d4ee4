#include "snapshot/scale.h"

#include "cli/cluster_commands.h"
#include "engine/document_loader.h"

namespace kstage::cli {
namespace {

Result<ScaleRequest> RequestOf(const Arguments& arguments) {
  const std::vector<std::string> words = arguments.list("words");
  if (words.empty() || words.size() > 2) return Fail("name one resource, and at most one group");
  ScaleRequest request{.resource = words.front(),
                       .name = words.back(),
                       .ns = arguments.text("namespace"),
                       .parameter_edits = arguments.list("param")};
  if (arguments["replicas"].is_int()) request.replicas = arguments["replicas"].integer();
  if (arguments["serialLength"].is_int())
    request.serial_length = arguments["serialLength"].integer();
  return request;
}

Result<> Scale(const ClusterCall& call) {
  KSTAGE_ASSIGN(const ScaleRequest request, RequestOf(call.arguments));
  KSTAGE_ASSIGN(std::vector<Document> documents, call.Documents());
  if (const std::string kept = call.folder.configuration(); access(kept.c_str(), F_OK) == 0) {
    Diagnostics diagnostics;
    documents.insert_range(documents.begin(), LoadDocuments({&kept, 1}, diagnostics));
    KSTAGE_TRY(Report(diagnostics));
  }
  KSTAGE_ASSIGN(const Scaler scaler, Scaler::Prepare(request, documents));
  if (call.dry_run) {
    KSTAGE_ASSIGN(const Value first, scaler.Member(0));
    return Show(fmt::format("# Scale \"{}\" to {} objects, of which this is the first:\n{}",
                            request.name, request.replicas, ToYaml(first)));
  }
  KSTAGE_ASSIGN(const LocalCluster cluster, LocalCluster::Open(call.folder));
  Operation operation;
  KSTAGE_ASSIGN(const auto session, cluster.Connect(operation));
  return scaler.Run(*session);
}

}  // namespace

Command ScaleCommand() {
  using enum Flag::Type;
  return OnCluster(
      {.name = "scale",
       .summary = "Make or remove numbered nodes, pods or other objects in a cluster",
       .example = "kstage scale node --replicas 1000\n"
                  "kstage scale node big --replicas 3 --param '.allocatable.cpu=\"128\"'\n"
                  "kstage scale pod web -n default --replicas 0",
       .flags = {{"resource", "words", kList, "RESOURCE [GROUP]",
                  "node, pod or a KwokctlResource; then the start of the names (default: the same)",
                  true},
                 {"--replicas", "replicas", kCount, "N", "How many there should be (default 1)"},
                 {"--serial-length", "serialLength", kCount, "N",
                  "The digits in a name (default 6); 0 for the bare name"},
                 {"-n,--namespace", "namespace", kText, "NAME", "Their namespace"},
                 {"--param", "param", kRepeated, "JQ", "Edits the template's parameters"}}},
      Scale);
}

}  // namespace kstage::cli
