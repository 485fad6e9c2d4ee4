#include <mimalloc.h>

#include <algorithm>
#include <filesystem>

#include "cli/cluster_commands.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "local_cluster/serving.h"

namespace kstage::cli {
namespace {

bool Lists(const Arguments& arguments, std::string_view key, std::string_view component) {
  return std::ranges::contains(arguments[key].items(), Value(component));
}

Result<> CheckServeFlags(const Arguments& arguments) {
  if (arguments["port"].integer() > UINT16_MAX) return Fail("--port must be at most 65535");
  if (arguments["rest"].is_array() && arguments["rest"].empty())
    return Fail("a command must follow \"--\"");
  for (const std::string& name : arguments.list("enable")) {
    if (name != kScheduler && name != kControllerManager)
      return Fail("--enable: \"{}\" is neither {} nor {}", name, kScheduler, kControllerManager);
    if (Lists(arguments, "disable", name)) return Fail("{} is both enabled and disabled", name);
  }
  for (const std::string& name : arguments.list("disable")) {
    if (name != kScheduler && name != kControllerManager && name != kKubelet)
      return Fail("--disable: \"{}\" is not {}, {} or {}", name, kScheduler, kControllerManager,
                  kKubelet);
  }
  return {};
}

ServeOrder ServeOrderOf(const Arguments& arguments, Configuration configuration) {
  const auto filled = [&](std::string_view component) {
    if (Lists(arguments, "disable", component)) return Filled::kByNobody;
    return Lists(arguments, "enable", component) ? Filled::kByProgram : Filled::kByStandIns;
  };
  ServeOrder order{.port = static_cast<uint16_t>(arguments["port"].integer()),
                   .track_fields = !arguments["noManagedFields"].boolean(),
                   .scheduler = filled(kScheduler),
                   .controller_manager = filled(kControllerManager),
                   // Left alone, the allocator keeps the pages that a burst has freed.
                   .housekeeping = [] { mi_collect(/*force=*/true); }};
  DefaultToLeases(configuration);
  configuration.trust_cluster_stages = arguments["trustClusterStages"].boolean();
  if (!Lists(arguments, "disable", kKubelet)) order.engine = std::move(configuration);
  return order;
}

Result<int> ServeAsTold(const Arguments& arguments) {
  Diagnostics diagnostics;
  auto [objects, configuration] = ReadClusterInput(arguments, diagnostics);
  KSTAGE_TRY(Report(diagnostics));
  ServeOrder order = ServeOrderOf(arguments, std::move(configuration));
  if (arguments["clusterFolder"].is_string())
    return ServeClusterIn(arguments.text("clusterFolder"), std::move(order)).transform([] {
      return 0;
    });

  const std::string kubeconfig = arguments.text("kubeconfig");
  const bool announces = kubeconfig.empty() && arguments["rest"].is_null();
  KSTAGE_ASSIGN(const auto recording, RecordingOf(arguments));
  KSTAGE_ASSIGN(
      const int code,
      ServeScratchCluster(
          std::move(order),
          {.objects = std::move(objects),
           .nodes = static_cast<int>(arguments["nodes"].integer()),
           .kubeconfig = kubeconfig.empty() ? "" : std::filesystem::absolute(kubeconfig),
           .command = arguments.list("rest"),
           .record = recording ? recording->SinkOfUsualKinds() : nullptr,
           .report = Report,
           .on_ready = [=](const std::string& file) {
             return announces ? Show(fmt::format("export KUBECONFIG={}\n", ShellWords({&file, 1})))
                              : Result<>();
           }}));
  if (recording) KSTAGE_TRY(recording->Finish());
  return code;
}

ExitCode Serve(const Arguments& arguments) {
  if (const Result<> checked = CheckServeFlags(arguments); !checked) {
    PrintError(checked.error().message);
    return kBadUsage;
  }
  const Result<int> code = ServeAsTold(arguments);
  if (code) return static_cast<ExitCode>(*code);
  return code.error().message.empty() ? kFailure : PrintError(code.error().message);
}

}  // namespace

Command ServeCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"-f,--filename", "filename", kList, "PATH",
       "The cluster's first objects, and any Stages and rules"},
      {"--nodes", "nodes", kCount, "N", "Add this many nodes to those of the manifests"},
      {"--port", "port", kCount, "PORT",
       "The API server's port on 127.0.0.1 (default: a free one)"},
      {"--kubeconfig", "kubeconfig", kText, "FILE",
       "Add a context to this file while it serves (default: print the path of a private one)"},
      {"--enable", "enable", kList, "NAME",
       "Run the real kube-scheduler or kube-controller-manager in place of its stand-ins"},
      {"--disable", "disable", kList, "NAME",
       "Run neither of the two; or, for kwok-controller, no Stages"},
      {"--no-managed-fields", "noManagedFields", kSwitch, "",
       "Save memory: keep managedFields only from an object's first server-side apply on"},
      RecordFlag(),
      // The records of embedded clusters name these two.
      {.names = "--cluster-folder", .key = "clusterFolder", .hidden = true},
      {.names = "--enable-crds", .key = "enableCRDs", .type = kList, .hidden = true},
  };
  flags.append_range(EngineFlags());
  for (Flag& flag : TrustFlags()) {
    flag.hidden = true;
    flags.push_back(std::move(flag));
  }
  return {.name = "serve",
          .summary = "Serve a scratch cluster from this process, for any client",
          .example =
              "kstage serve --nodes 100\n"
              "kstage serve --nodes 3 -f crds/ -- go test ./...",
          .flags = std::move(flags),
          .run = Serve,
          .runs_command = true};
}

}  // namespace kstage::cli
