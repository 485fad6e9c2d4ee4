#include "controllers/integration/definition.h"

#include <absl/container/flat_hash_map.h>

#include "controllers/integration/openshift.h"
#include "controllers/integration/phases.h"
#include "controllers/integration/readiness.h"

namespace kstage::embedded_files {
std::string_view IntegrationCrds();
}

namespace kstage::camel {
namespace {

constexpr std::string_view kRules = R"(
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
- apiGroups: [""]
  resources: [configmaps, services]
  verbs: &own [get, list, watch, create, patch, delete]
- {apiGroups: [apps], resources: [deployments], verbs: *own}
- {apiGroups: [batch], resources: [cronjobs], verbs: *own}
- {apiGroups: [serving.knative.dev], resources: [services], verbs: *own}
- apiGroups: [camel.apache.org]
  resources: [integrations, integrationplatforms]
  verbs: [get, list, watch]
- {apiGroups: [camel.apache.org], resources: [integrationkits], verbs: [get, list, watch, create]}
- apiGroups: [camel.apache.org]
  resources: [integrations/status, integrationkits/status, integrationplatforms/status]
  verbs: [patch]
# Where owner references are enforced, blockOwnerDeletion needs this.
- {apiGroups: [camel.apache.org], resources: [integrations/finalizers], verbs: [update]}
)";

Value WhatAStepReads(const Value& integration) {
  const ObjectView view(integration);
  return Value::Array({view.generation(), view.annotations(), view.status()});
}

class Leader final : public RunningController {
 public:
  explicit Leader(const ControllerContext& context)
      : runtime_(context.runtime),
        settings_(context.options),
        integrations_(Open(kIntegration)),
        prerequisites_("the Integration controller",
                       {integrations_, Open(kKit), Open(kPlatform), Open(kPod), Open(kJob)}),
        platforms_(runtime_, settings_),
        kits_(runtime_, settings_, platforms_, prerequisites_),
        children_(runtime_.cache()),
        openshift_(runtime_),
        pods_(Open(kPod), PodsByIntegration()),
        jobs_(Open(kJob), JobsByIntegration()),
        pods_read_(
            runtime_.metrics().AddCounter("kstage_integration_pods_read_total",
                                          "Pods looked at to count Integrations' replicas.")),
        controller_(runtime_, "Integrations", Priority::kNormal,
                    std::bind_front(&Leader::Reconcile, this)),
        trigger_(controller_, integrations_, WhatAStepReads) {}

 private:
  std::shared_ptr<Collection> Open(const KindRef& kind) { return runtime_.cache().Open(kind); }

  Plan Reconcile(const Visit& visit) {
    Plan plan = StepOf(visit);
    if (plan.writes.empty() && !plan.revisit) refusals_.erase(visit.key);
    plan.on_failure = [this, key = visit.key](const PlanResult& result) {
      if (auto refusal = Refusal::Of(result, runtime_.executor().Now())) {
        refusals_.insert_or_assign(key, *std::move(refusal));
      }
    };
    return plan;
  }

  Plan StepOf(const Visit& visit) {
    const Value& integration = integrations_->Find(visit.key);
    const IntegrationView view(integration);
    if (!view.exists() || view.terminating() || view.imported() ||
        !settings_.Handles(integration) || !prerequisites_.Met(visit.reader) ||
        !children_.Complete(visit.reader)) {
      return {};
    }
    const std::optional<bool> openshift = openshift_.Answer(visit.reader);
    if (!openshift) return {};
    const auto refused = refusals_.find(visit.key);
    const Value key = Value::Array({visit.key.ns, visit.key.name});
    const Index::Bucket& pods = pods_.Lookup(key, visit.reader);
    for (size_t i = 0; i < pods.size(); ++i) pods_read_.Increment();
    return NextStep(integration,
                    {.settings = settings_,
                     .platforms = platforms_,
                     .kits = kits_,
                     .children = children_,
                     .pods = pods,
                     .jobs = jobs_.Lookup(key, visit.reader),
                     .refusal = refused == refusals_.end() ? nullptr : &refused->second,
                     .openshift = *openshift,
                     .reader = visit.reader,
                     .now = runtime_.executor().Now()});
  }

  Runtime& runtime_;
  Settings settings_;
  std::shared_ptr<Collection> integrations_;
  Prerequisites prerequisites_;
  Platforms platforms_;
  Kits kits_;
  Children children_;
  OpenShiftCheck openshift_;
  absl::flat_hash_map<ObjectKey, Refusal> refusals_;
  Index pods_;
  Index jobs_;
  Counter pods_read_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace

ControllerDefinition Definition() {
  return {.name = "integration",
          .crds = embedded_files::IntegrationCrds(),
          .rules = kRules,
          .start = StartController<Leader>};
}

}  // namespace kstage::camel
