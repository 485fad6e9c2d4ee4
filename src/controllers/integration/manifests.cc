#include "controllers/integration/manifests.h"

#include "controllers/integration/files.h"
#include "controllers/integration/pod_spec.h"

namespace kstage::camel {
namespace {

Value OwnLabel(const Blueprint& blueprint) {
  return Fields({{kIntegrationLabel, blueprint.name()}});
}

// All but kubectl's own.
Value HandedOnAnnotations(const Blueprint& blueprint) {
  const Value& all = blueprint.integration().annotations();
  Value annotations = all;
  for (const Value& key : all.keys()) {
    if (key.str().starts_with("kubectl.kubernetes.io"))
      annotations = annotations.Without(key.str());
  }
  return annotations;
}

Value Child(const Blueprint& blueprint, const KindRef& kind, const Value& name, const Value& body) {
  const IntegrationView owner = blueprint.integration();
  const Value reference = OwnerReference(owner.object(), Ownership::kBlockingController);
  Value labels = OwnLabel(blueprint).With("camel.apache.org/generation",
                                          std::to_string(owner.generation().integer()));
  if (kind == kKnativeService) labels = labels.With("bindings.knative.dev/include", "true");
  if (kind == kService) labels = labels.With("camel.apache.org/service.type", "user");
  const bool workload = kind != kService && kind != kConfigMap;
  return body.With("apiVersion", kind.api_version)
      .With("kind", kind.kind)
      .With("metadata",
            Fields({{"name", name},
                    {"namespace", owner.ns()},
                    {"labels", labels},
                    {"annotations", workload ? HandedOnAnnotations(blueprint) : Value()},
                    {"ownerReferences", Value::Array({reference})}}));
}

// Without the generation, which would roll the pods at each scaling.
Value PodTemplate(const Blueprint& blueprint, const Value& pod_spec) {
  const Value annotations = HandedOnAnnotations(blueprint).With(
      "kubectl.kubernetes.io/default-container", blueprint.traits().container().name());
  return Fields(
      {{"metadata", Fields({{"labels", OwnLabel(blueprint)}, {"annotations", annotations}})},
       {"spec", pod_spec}});
}

Value DeploymentSpec(const Blueprint& blueprint, const Value& pod_template) {
  const DeploymentTrait trait = blueprint.traits().deployment();
  const Value type = trait.strategy();
  // The defaults are spelt out, so that they are ours to remove on a change to Recreate.
  const Value rolling =
      Fields({{"maxSurge", trait.max_surge()}, {"maxUnavailable", trait.max_unavailable()}});
  return Fields({{"replicas", blueprint.replicas()},
                 {"selector", Fields({{"matchLabels", OwnLabel(blueprint)}})},
                 {"progressDeadlineSeconds", trait.progress_deadline()},
                 {"strategy", Fields({{"type", type},
                                      {"rollingUpdate", type == "Recreate" ? Value() : rolling}})},
                 {"template", pod_template}});
}

Value CronJobSpec(const Blueprint& blueprint, const Value& pod_template) {
  const CronTrait trait = blueprint.traits().cron();
  const Value job = Fields({{"activeDeadlineSeconds", trait.active_deadline()},
                            {"backoffLimit", trait.backoff_limit()},
                            {"template", pod_template}});
  return Fields({{"schedule", blueprint.Schedule()},
                 {"timeZone", trait.time_zone()},
                 {"startingDeadlineSeconds", trait.starting_deadline()},
                 {"concurrencyPolicy", trait.concurrency_policy()},
                 {"jobTemplate", Fields({{"metadata", Fields({{"labels", OwnLabel(blueprint)}})},
                                         {"spec", job}})}});
}

Value KnativeSpec(const Blueprint& blueprint, Value pod_template) {
  const KnativeTrait trait = blueprint.traits().knative();
  const auto annotate = [&](const std::string& key, const Value& value) {
    if (value.is_null() || value == 0) return;
    pod_template =
        pod_template.WithPath({"metadata", "annotations", "autoscaling.knative.dev/" + key},
                              value.is_int() ? std::to_string(value.integer()) : value);
  };
  // One replica cannot be told from the default, so it pins nothing.
  const bool pinned = blueprint.replicas() > 1;
  annotate("minScale", pinned ? blueprint.replicas() : trait.min_scale());
  annotate("maxScale", pinned ? blueprint.replicas() : trait.max_scale());
  annotate("class", trait.autoscaler());
  annotate("metric", trait.metric());
  annotate("target", trait.target());
  return Fields({{"template", pod_template}});
}

Value WorkloadSpec(const Blueprint& blueprint, Strategy strategy, const Value& pod_template) {
  if (strategy == Strategy::kCronJob) return CronJobSpec(blueprint, pod_template);
  if (strategy == Strategy::kKnative) return KnativeSpec(blueprint, pod_template);
  return DeploymentSpec(blueprint, pod_template);
}

Value ServiceSpec(const Blueprint& blueprint) {
  const Value port = Fields({{"name", "http"},
                             {"port", blueprint.traits().container().service_port()},
                             {"protocol", "TCP"},
                             {"targetPort", "http"}});
  return Fields({{"selector", OwnLabel(blueprint)}, {"ports", Value::Array({port})}});
}

}  // namespace

const KindRef& WorkloadKind(Strategy strategy) {
  if (strategy == Strategy::kCronJob) return kCronJob;
  return strategy == Strategy::kKnative ? kKnativeService : kDeployment;
}

Result<std::vector<Value>> Manifests(const Blueprint& blueprint, Strategy strategy,
                                     StatusView status, bool openshift) {
  const std::vector<Mount> mounts = Mounts(blueprint, strategy, status).all;
  KSTAGE_ASSIGN(const Value pod_spec, PodSpec(blueprint, strategy, status, mounts, openshift));
  std::vector<Value> children;
  for (const Mount& mount : mounts) {
    if (!mount.content.is_null())
      children.push_back(Child(blueprint, kConfigMap, mount.name, mount.content));
  }
  const auto add = [&](const KindRef& kind, const Value& spec) {
    children.push_back(Child(blueprint, kind, blueprint.name(), Fields({{"spec", spec}})));
  };
  if (strategy != Strategy::kKnative && blueprint.WantsService())
    add(kService, ServiceSpec(blueprint));
  add(WorkloadKind(strategy), WorkloadSpec(blueprint, strategy, PodTemplate(blueprint, pod_spec)));
  return children;
}

}  // namespace kstage::camel
