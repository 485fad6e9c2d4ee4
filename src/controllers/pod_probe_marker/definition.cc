#include "controllers/pod_probe_marker/definition.h"

#include "controllers/pod_probe_marker/admission.h"
#include "controllers/pod_probe_marker/daemon.h"
#include "controllers/pod_probe_marker/marker_controller.h"
#include "controllers/pod_probe_marker/node_controller.h"
#include "controllers/pod_probe_marker/pod_controller.h"
#include "controllers/pod_probe_marker/simulated_site.h"
#include "kubelet/kubelet.h"

namespace kstage::embedded_files {
std::string_view PodProbeMarkerCrds();
}

namespace kstage::probes {
namespace {

constexpr std::string_view kRules = R"(
- {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- {apiGroups: [apps.kruise.io], resources: [podprobemarkers], verbs: [get, list, watch, patch]}
- apiGroups: [apps.kruise.io]
  resources: [nodepodprobes]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps.kruise.io]
  resources: [podprobemarkers/status, nodepodprobes/status]
  verbs: [patch]
)";

bool Serverless(const Value& options) { return options["featureGates"][kServerlessGate].boolean(); }

class Leader final : public RunningController {
 public:
  explicit Leader(const ControllerContext& context)
      : matches_(context.runtime),
        markers_(context.runtime, matches_),
        nodes_(context.runtime, matches_),
        pods_(context.runtime, matches_, Serverless(context.options)) {}

 private:
  Matches matches_;
  MarkerController markers_;
  NodeController nodes_;
  PodController pods_;
};

// The webhooks, and the daemon of the simulated nodes.
class EveryInstance final : public RunningController {
 public:
  explicit EveryInstance(const ControllerContext& context) {
    Cache& cache = context.runtime.cache();
    if (Serverless(context.options)) {
      markers_by_namespace_.emplace(
          cache.Open(kMarkerKind), Index::Definition{.keys = [](const Value& marker, const Index&) {
            return std::vector{ObjectKey::Of(marker).ns};
          }});
    }
    kubelet::Kubelet& kubelet = context.kubelet;
    if (kubelet.options().no_nodes) return;
    kubelet.Prepare(kNode);
    const auto manages = std::bind_front(&kubelet::Kubelet::ManagesNodeNamed, &kubelet);
    daemon_.emplace(context.runtime, manages,
                    SimulatedSites(cache.Open(kPod), [manages](const Value& pod) {
                      PassingReader reader;
                      return manages(PodView(pod).node_name(), reader);
                    }));
  }

  Value Admit(std::string_view path, const Value& request) override {
    if (path == kValidatePath) return ValidateMarker(request);
    if (path != kMutatePath) return {};
    if (!markers_by_namespace_) return AnnotatePod(request, {});
    PassingReader reader;
    return AnnotatePod(request, markers_by_namespace_->Lookup(request["namespace"], reader));
  }

 private:
  std::optional<Index> markers_by_namespace_;
  std::optional<Daemon> daemon_;
};

}  // namespace

ControllerDefinition Definition() {
  return {
      .name = "pod-probe-marker",
      .crds = embedded_files::PodProbeMarkerCrds(),
      .rules = kRules,
      .start = StartController<Leader>,
      .start_everywhere = StartController<EveryInstance>,
      .webhooks = [](const Value& options) { return WebhookConfigurations(Serverless(options)); }};
}

}  // namespace kstage::probes
