#include "local_cluster/embedded_options.h"

#include <algorithm>
#include <initializer_list>

#include "local_cluster/cluster_folder.h"

namespace kstage {
namespace {

class EmbeddedFitter {
 public:
  EmbeddedFitter(ClusterOptions& options, const OptionOrigins& departures, Diagnostics& diagnostics)
      : options_(options), departures_(departures), diagnostics_(diagnostics) {}

  void Fit() {
    DivideComponents();
    RefuseOptions({"etcdBinary", "etcdctlBinary", "etcdPort", "etcdPeerPort", "etcdPrefix",
                   "etcdQuotaBackendSize"},
                  "it has no etcd");
    RefuseOptions({"kubeApiserverBinary", "kwokControllerBinary"},
                  "this kstage is its API server and its kubelet");
    RefuseOptions({"kwokControllerPort"}, "its kubelet is reached through the API server");
    RefuseOptions({"kubeAuthorization", "kubeAdmission", "kubeFeatureGates", "kubeRuntimeConfig",
                   "kubeAuditPolicy"},
                  "its API server has no such setting");
    RefuseOptions({"components"}, "use --enable and --disable");
    if (!options_.components.contains(kScheduler))
      RefuseOptions({"kubeSchedulerBinary", "kubeSchedulerPort", "kubeSchedulerConfig"},
                    NeedsProgram(kScheduler));
    if (!options_.components.contains(kControllerManager)) {
      RefuseOptions({"kubeControllerManagerBinary", "kubeControllerManagerPort",
                     "kubeControllerManagerNodeMonitorPeriodMilliseconds",
                     "kubeControllerManagerNodeMonitorGracePeriodMilliseconds"},
                    NeedsProgram(kControllerManager));
    }
    CheckPatches();
    CheckVersion();
  }

 private:
  static std::string NeedsProgram(std::string_view component) {
    return fmt::format("it needs --enable {}", component);
  }

  void Refuse(std::string_view what, std::string_view why) {
    diagnostics_.push_back(
        {.message = fmt::format("{} is not supported by the runtime embedded: {}", what, why)});
  }

  void RefuseOptions(std::initializer_list<std::string_view> keys, std::string_view why) {
    for (const std::string_view key : keys) {
      if (const auto found = departures_.find(key); found != departures_.end())
        Refuse(found->second, why);
    }
  }

  void DivideComponents() {
    const auto enabled = [&](std::string_view name) {
      return std::ranges::contains(options_["enable"].items(), Value(name));
    };
    if (enabled(kEtcd)) Refuse("--enable etcd", "it has no etcd");
    if (!options_.metrics_api)
      Refuse("--disable metrics-server", "its kubelet always serves the metrics API");
    options_.components.erase(std::string(kEtcd));
    for (const std::string_view name : {kKubelet, kScheduler, kControllerManager}) {
      if (name != kKubelet && enabled(name)) continue;
      options_.built_in.insert(options_.components.extract(std::string(name)));
    }
  }

  void CheckPatches() {
    for (const Value& patch : options_.patches) {
      const std::string_view name = patch["name"].str();
      const std::string what = fmt::format("--extra-args or a patch for {}", name);
      if (name == kEtcd) Refuse(what, "it has no etcd");
      if (name == kApiServer) Refuse(what, "its API server takes none of the real one's flags");
      if ((name == kScheduler || name == kControllerManager) && !options_.components.contains(name))
        Refuse(what, NeedsProgram(name));
    }
  }

  void CheckVersion() {
    if (!options_.kubernetes || options_.kubernetes->Accepts(kEmbeddedKubernetes)) return;
    const auto origin = departures_.find("kubeVersion");
    const std::string what =
        fmt::format("Kubernetes {}{}", options_.kubernetes->ToString(),
                    origin == departures_.end() ? "" : fmt::format(", from {},", origin->second));
    const std::string served = "it serves " + kEmbeddedKubernetes.ToString();
    if (options_.kubernetes->series() != kEmbeddedKubernetes.series()) return Refuse(what, served);
    diagnostics_.push_back(
        {.severity = Diagnostic::Severity::kWarning,
         .message = fmt::format("{} is not the embedded cluster's patch: {}", what, served)});
    options_.kubernetes = kEmbeddedKubernetes.series();
  }

  ClusterOptions& options_;
  const OptionOrigins& departures_;
  Diagnostics& diagnostics_;
};

}  // namespace

void FitToRuntime(ClusterOptions& options, const OptionOrigins& departures,
                  Diagnostics& diagnostics) {
  if (options.embedded()) return EmbeddedFitter(options, departures, diagnostics).Fit();
  if (const auto found = departures.find("noManagedFields"); found != departures.end())
    diagnostics.push_back(
        {.message = found->second + " is supported only by the runtime embedded"});
}

}  // namespace kstage
