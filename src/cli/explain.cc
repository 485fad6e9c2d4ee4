#include <absl/strings/str_replace.h>

#include <utility>

#include "base/text.h"
#include "cli/command.h"
#include "cli/connection.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "cluster/client/read_only_cluster.h"
#include "cluster/client/session.h"
#include "explain/explanation.h"
#include "explain/object_finder.h"
#include "explain/passive_engine.h"
#include "value/json.h"

namespace kstage::cli {
namespace {

ObjectReference ReferenceOf(const Arguments& arguments, const std::string& default_namespace) {
  const std::string text = arguments.text("object");
  const std::string ns = arguments.text("namespace");
  const size_t slash = text.find('/');
  return {.kind = text.substr(0, slash),
          .ns = ns.empty() ? default_namespace : ns,
          .name = slash == std::string::npos ? "" : text.substr(slash + 1)};
}

ExitCode PrintExplanation(Engine& engine, const Value& object, const Arguments& arguments) {
  const Value explanation = Explain(engine, object, CatalogFor(engine, object));
  if (arguments["output"] != "json") return Print(ExplanationText(explanation));
  // JSON lets DEL and the C1 controls stand as they are, but a terminal obeys them.
  const std::string json = absl::StrReplaceAll(ToPrettyJson(explanation), {{"\x7f", "\\u007f"}});
  return Print(Printable(json, /*keep_newlines=*/true) + "\n");
}

ExitCode ExplainSimulated(const Arguments& arguments) {
  Diagnostics diagnostics;
  auto [simulation, configuration] = PrepareSimulation(arguments, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  const bool runs = !arguments["at"].is_null();
  if (!runs) MakePassive(configuration);
  simulation->Start(std::move(configuration));
  Engine& engine = simulation->engine();
  if (!runs) engine.runtime().StopReconciling();

  const ObjectReference reference = ReferenceOf(arguments, "default");
  const auto removal = std::make_shared<std::string>();
  Executor& clock = simulation->executor();
  simulation->cluster().Observe(
      [&clock, reference, removal, start = clock.Now()](const Value& before, const Value& after) {
        if (!after.is_null() || ObjectView(before).name() != reference.name) return;
        *removal = fmt::format("; {} was removed at {}, so try an earlier --at, or none",
                               ObjectView(before).Describe(), FormatDuration(clock.Now() - start));
      });
  simulation->executor().RunFor(arguments.duration("at", 0s));
  const Result<Value> object = FindObject(engine, reference);
  if (!object) return PrintError(object.error().message + *removal);
  return PrintExplanation(engine, *object, arguments);
}

ExitCode ExplainReal(const Arguments& arguments) {
  Diagnostics diagnostics;
  Configuration configuration = ConfigureFrom(arguments, {}, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  MakePassive(configuration);
  configuration.trust_cluster_stages = arguments["trustClusterStages"].boolean();

  EventLoop loop;
  auto connected = Connect(loop, arguments);
  if (!connected) return PrintError(connected.error().message);
  const Result<ClientConfig> context = LoadClientConfig({.kubeconfig = arguments.text("kubeconfig"),
                                                         .context = arguments.text("context"),
                                                         .master = arguments.text("master")});
  const ObjectReference reference = ReferenceOf(arguments, context ? context->ns : "default");
  ReadOnlyCluster cluster(loop, *std::move(connected));
  Session session(loop, cluster);
  ConsiderClusterStages(session, arguments["config"].empty() && arguments["pack"].empty(),
                        configuration);
  Engine engine(loop, cluster, std::move(configuration));
  engine.runtime().StopReconciling();
  AwaitCache(engine, arguments.duration("startupTimeout", 15s));
  if (engine.cluster_stages() && !engine.cluster_stages()->loaded()) {
    return PrintError("the cluster's Stages cannot be listed");
  }
  const Result<Value> object = FindObject(engine, reference);
  return object ? PrintExplanation(engine, *object, arguments) : PrintError(object.error().message);
}

std::vector<Flag> ManifestFlags() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"-f,--filename", "filename", kList, "PATH",
       "The cluster's objects, and any Stages and rules"},
      {"--at", "at", kDuration, "DURATION", "Simulate this long first (default: no Stage has run)"},
  };
  flags.append_range(SimulationFlags());
  return flags;
}

std::vector<Flag> ClusterFlags() {
  using enum Flag::Type;
  std::vector<Flag> flags = ConnectionFlags();
  flags.append_range(std::vector<Flag>{
      {"--enable-crds", "enableCRDs", kList, "KIND",
       "Also read these from the cluster: Stage, ResourceUsage, ClusterResourceUsage"},
      {"--trust-cluster-stages", "trustClusterStages", kSwitch, "",
       "Let Stages from the cluster use env, expandenv and getHostByName"},
  });
  return flags;
}

Result<> CheckUsage(const Arguments& arguments) {
  const ObjectReference reference = ReferenceOf(arguments, "");
  if (reference.kind.empty() || reference.name.empty() || reference.name.contains('/')) {
    return Fail("\"{}\" is not KIND/NAME, such as pod/web; a namespace goes in -n",
                arguments.text("object"));
  }
  const bool simulated = !arguments["filename"].empty();
  if (simulated == !arguments.text("kubeconfig").empty()) {
    return Fail("say where the object is with one of -f and --kubeconfig");
  }
  for (const Flag& flag : simulated ? ClusterFlags() : ManifestFlags()) {
    if (arguments[flag.key].is_null()) continue;
    return Fail("{} needs {}", flag.names, simulated ? "--kubeconfig" : "-f");
  }
  return {};
}

ExitCode ExplainObject(const Arguments& arguments) {
  LogWithoutTimes();
  if (const Result<> usage = CheckUsage(arguments); !usage) {
    PrintError(usage.error().message);
    return kBadUsage;
  }
  return arguments["filename"].empty() ? ExplainReal(arguments) : ExplainSimulated(arguments);
}

}  // namespace

Command ExplainCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"OBJECT", "object", kText, "KIND/NAME", "As for kubectl, such as pod/web", true},
      {"-n,--namespace", "namespace", kText, "NAME",
       "The object's namespace (default: the context's, or \"default\")"},
      {"-o,--output",
       "output",
       kText,
       "FORMAT",
       "text (the default) or json",
       false,
       {"text", "json"}},
  };
  flags.append_range(ManifestFlags());
  flags.append_range(ClusterFlags());
  flags.append_range(EngineFlags());
  return {.name = "explain",
          .summary = "Say why each Stage does or does not fire on an object",
          .example = "kstage explain pod/web -f cluster.yaml -c stages.yaml --pack fast --at 30s",
          .flags = std::move(flags),
          .run = ExplainObject};
}

}  // namespace kstage::cli
