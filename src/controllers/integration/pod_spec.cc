#include "controllers/integration/pod_spec.h"

#include "controllers/integration/dependencies.h"
#include "controllers/integration/environment.h"
#include "controllers/integration/java_command.h"
#include "kube/pod.h"
#include "kube/quantity.h"
#include "patch/strategic_merge.h"
#include "schema/catalog.h"
#include "schema/normalize.h"

namespace kstage::camel {
namespace {

Value Resources(ContainerTrait container) {
  return Fields(
      {{"requests",
        Fields({{"cpu", container.cpu_request()}, {"memory", container.memory_request()}})},
       {"limits", Fields({{"cpu", container.cpu_limit()}, {"memory", container.memory_limit()}})}});
}

// `resource` is "CPU" or "Memory".
Result<> CheckWithinLimit(std::string_view resource, const Value& requested, const Value& allowed) {
  KSTAGE_ASSIGN(const Quantity request, Quantity::FromValue(requested));
  KSTAGE_ASSIGN(const Quantity limit, Quantity::FromValue(allowed));
  if (request > limit) {
    return Fail("trait container.request{0} is {1}, but must not exceed limit{0}, which is {2}",
                resource, request.ToString(), limit.ToString());
  }
  return {};
}

// Null if there is none.
Value Probe(const Blueprint& blueprint, StatusView status, ProbeKind kind) {
  const HealthTrait health = blueprint.traits().health(kind);
  const ContainerTrait container = blueprint.traits().container();
  const bool plain = status.runtime().plain();
  const bool observed = plain && blueprint.RunsKitImage();
  const bool both = container.probes_enabled() && !health.given();
  const bool on = health.switched_on() || (observed && !health.switched_off());
  if (!both && !(on && health.wants_probe())) return {};
  Value path = fmt::format("{}/health/{}", plain ? "/observe" : "/q",
                           kind == ProbeKind::kReadiness ? "ready" : "live");
  Value port = plain ? 9876 : 8080;
  // The observability services move these to a port of their own.
  if (both && !observed) {
    path = "/q/health";
    port = container.port();
  }
  return Fields({{"httpGet", Fields({{"path", FirstOf({health.path(), path})},
                                     {"port", FirstOf({health.port(), port})}})},
                 {"initialDelaySeconds", health.initial_delay()},
                 {"periodSeconds", health.period()},
                 {"timeoutSeconds", health.timeout()},
                 {"failureThreshold", health.failure_threshold()}});
}

// An image that an earlier release started keeps its own user, as it may need that.
Value PodSecurity(const Blueprint& blueprint, Strategy strategy, StatusView status,
                  bool openshift) {
  constexpr int kUser = 1000;
  // Knative adds containers of its own to the pod.
  if (strategy == Strategy::kKnative || !ListsRuntime(status)) return {};
  const SecurityTrait trait = blueprint.traits().security();
  return Fields({{"runAsNonRoot", FirstOf({trait.non_root(), true})},
                 {"runAsUser", FirstOf({trait.user(), openshift ? Value() : kUser})},
                 {"seccompProfile", Fields({{"type", "RuntimeDefault"}})}});
}

Value ContainerSecurity(SecurityTrait trait) {
  return Fields({{"allowPrivilegeEscalation", false},
                 {"capabilities", Fields({{"drop", Value::Array({"ALL"})}})},
                 {"runAsNonRoot", FirstOf({trait.non_root(), false})},
                 {"runAsUser", trait.user()},
                 {"seccompProfile", Fields({{"type", "RuntimeDefault"}})}});
}

std::string VolumeName(size_t index) { return fmt::format("camel-{:03}", index); }

Value Volumes(const std::vector<Mount>& mounts) {
  std::vector<Value> volumes;
  for (const Mount& mount : mounts) {
    Value items;
    for (const Value& key : mount.only.items())
      items = items.Appended(Fields({{"key", key}, {"path", key}}));
    const Value origin =
        Fields({{mount.secret ? "secretName" : "name", mount.name}, {"items", items}});
    volumes.push_back(Fields(
        {{"name", VolumeName(volumes.size())}, {mount.secret ? "secret" : "configMap", origin}}));
  }
  return Value::Array(volumes);
}

Value VolumeMounts(const std::vector<Mount>& mounts) {
  std::vector<Value> list;
  list.reserve(mounts.size());
  for (const Mount& mount : mounts) {
    list.push_back(Fields({{"name", VolumeName(list.size())},
                           {"mountPath", mount.path},
                           {"subPath", mount.key},
                           {"readOnly", true}}));
  }
  return Value::Array(list);
}

Value Container(const Blueprint& blueprint, Strategy strategy, StatusView status) {
  const ContainerTrait trait = blueprint.traits().container();
  const bool knative = strategy == Strategy::kKnative;
  const Value port = Fields(
      {{"name", knative ? "h2c" : "http"}, {"containerPort", trait.port()}, {"protocol", "TCP"}});
  return Fields({{"name", trait.name()},
                 {"image", status.image()},
                 {"imagePullPolicy", trait.pull_policy()},
                 {"env", Environment(blueprint, strategy, status)},
                 {"ports", knative || blueprint.WantsService() ? Value::Array({port}) : Value()},
                 {"resources", Resources(trait)},
                 {"readinessProbe", Probe(blueprint, status, ProbeKind::kReadiness)},
                 {"livenessProbe", Probe(blueprint, status, ProbeKind::kLiveness)},
                 {"securityContext", ContainerSecurity(trait)}});
}

Result<Value> WithTemplate(const Value& spec, const Value& given) {
  if (given.is_null()) return spec;
  const schema::Type* type = schema::Catalog::Builtin().FindType(kPod)->MemberType("spec");
  Result<Value> merged = StrategicMerge(spec, given, type);
  const Result<Value> typed =
      merged ? schema::Normalize(*merged, type, {}, schema::UnknownFields::kKeep) : merged;
  if (!typed) return Fail("spec.template.spec does not fit a pod: {}", typed.error().message);
  return merged;
}

Value Started(const Value& spec, const Blueprint& blueprint, StatusView status) {
  std::vector<Value> containers(std::from_range, PodSpecView(spec).containers().items());
  for (Value& container : containers) {
    if (ContainerView(container).name() == blueprint.traits().container().name()) {
      container = WithCommand(container, blueprint, status);
    }
  }
  return spec.With("containers", Value::Array(containers));
}

}  // namespace

Result<Value> PodSpec(const Blueprint& blueprint, Strategy strategy, StatusView status,
                      const std::vector<Mount>& mounts, bool openshift) {
  const ContainerTrait trait = blueprint.traits().container();
  KSTAGE_TRY(CheckWithinLimit("CPU", trait.cpu_request(), trait.cpu_limit()));
  KSTAGE_TRY(CheckWithinLimit("Memory", trait.memory_request(), trait.memory_limit()));
  const Value container =
      Container(blueprint, strategy, status).With("volumeMounts", VolumeMounts(mounts));
  const Value secret = Fields({{"name", blueprint.PullSecret()}});
  const Value spec =
      Fields({{"containers", Value::Array({container})},
              {"volumes", Volumes(mounts)},
              {"securityContext", PodSecurity(blueprint, strategy, status, openshift)},
              {"imagePullSecrets", secret.empty() ? Value() : Value::Array({secret})},
              {"serviceAccountName", blueprint.spec().service_account()},
              {"restartPolicy", strategy == Strategy::kCronJob ? "Never" : Value()}});
  const Value& patch = blueprint.spec().pod_patch();
  // In an earlier release the template had the last word on the command, and those pods keep it.
  if (!ListsRuntime(status)) return WithTemplate(Started(spec, blueprint, status), patch);
  KSTAGE_ASSIGN(const Value patched, WithTemplate(spec, patch));
  return Started(patched, blueprint, status);
}

}  // namespace kstage::camel
