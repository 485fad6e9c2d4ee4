#include "controllers/integration/pod_spec.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/version.h"
#include "kube/quantity.h"
#include "patch/strategic_merge.h"
#include "schema/catalog.h"
#include "schema/normalize.h"

namespace kstage::camel {
namespace {

Value Environment(const Blueprint& blueprint, Strategy strategy, StatusView status) {
  std::vector<Value> variables;
  const auto put = [&](std::string_view name, std::string_view field, const Value& value) {
    std::erase_if(variables,
                  [&](const Value& other) { return VariableView(other).name() == name; });
    variables.push_back(Fields({{"name", name}, {field, value}}));
  };
  put(kDigestVariable, "value", blueprint.digest());
  put("CAMEL_K_INTEGRATION", "value", blueprint.name());
  put("CAMEL_K_VERSION", "value", Version());
  put("CAMEL_K_RUNTIME_VERSION", "value", status.runtime().version);
  put("CAMEL_K_CONF", "value", kApplicationProperties);
  put("CAMEL_K_CONF_D", "value", "/etc/camel/conf.d");
  if (status.runtime().plain()) {
    put("QUARKUS_CONFIG_LOCATIONS", "value",
        fmt::format("{},{}", kApplicationProperties, kUserProperties));
  }
  if (strategy != Strategy::kKnative) {
    put("NAMESPACE", "valueFrom",
        Value().WithPath({"fieldRef", "fieldPath"}, "metadata.namespace"));
    put("POD_NAME", "valueFrom", Value().WithPath({"fieldRef", "fieldPath"}, "metadata.name"));
  }
  std::vector<Value> given = blueprint.Configured("env");
  given.append_range(blueprint.traits().variables());
  for (const Value& text : given) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(text.str(), absl::MaxSplits('=', 1));
    if (pair.first != kDigestVariable) put(pair.first, "value", pair.second);
  }
  return Value::Array(variables);
}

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
  const bool by_default = plain && blueprint.image().is_null() && !health.switched_off();
  Value path = fmt::format("{}/health/{}", plain ? "/observe" : "/q",
                           kind == ProbeKind::kReadiness ? "ready" : "live");
  Value port = plain ? Value(9876) : container.port();
  if (container.probes_enabled() && !health.given()) {
    path = "/q/health";
    port = container.port();
  } else if (!(health.switched_on() || by_default) || !health.wants_probe()) {
    return {};
  }
  return Fields({{"httpGet", Fields({{"path", FirstOf({health.path(), path})},
                                     {"port", FirstOf({health.port(), port})}})},
                 {"initialDelaySeconds", health.initial_delay()},
                 {"periodSeconds", health.period()},
                 {"timeoutSeconds", health.timeout()},
                 {"failureThreshold", health.failure_threshold()}});
}

bool KeepsEntrypoint(const Blueprint& blueprint, StatusView status) {
  static const RE2 kImageOfKit(".+/.+/camel-k-kit-.+@sha256:.+");
  if (blueprint.image().is_null()) return TraitsView(status.traits()).native();
  return blueprint.traits().jvm().jar().is_null() &&
         !RE2::FullMatch(blueprint.image().str(), kImageOfKit);
}

std::string HeapLimit(const Value& memory_limit) {
  constexpr int64_t kMega = 1'000'000;
  const int64_t bytes = Quantity::FromValue(memory_limit).value_or(Quantity()).ToInt();
  const int64_t megas = (bytes - 1) / kMega + 1;
  return fmt::format("-Xmx{}M", megas / (megas < 300 ? 4 : 2));
}

std::string ClassPath(JvmTrait jvm, StatusView status, const std::vector<Mount>& mounts) {
  std::set<std::string_view> entries{"./resources", "/etc/camel/resources"};
  for (const Mount& mount : mounts) entries.insert(mount.path);
  const Value of_kit = FirstOf({TraitsView(status.traits()).jvm().class_path(),
                                "dependencies/*:dependencies/lib/boot/*:dependencies/lib/main/*"});
  for (const std::string_view list : {of_kit.str(), jvm.class_path().str()}) {
    for (const auto entry : absl::StrSplit(list, ':', absl::SkipEmpty())) entries.insert(entry);
  }
  return absl::StrJoin(entries, ":");
}

Value RunningJava(const Value& container, TraitsView traits, const std::string& class_path) {
  const JvmTrait jvm = traits.jvm();
  std::vector<Value> arguments(std::from_range, jvm.options());
  if (std::ranges::none_of(arguments, [](const Value& a) { return a.str().starts_with("-Xmx"); })) {
    arguments.emplace_back(HeapLimit(traits.container().memory_limit()));
  }
  arguments.insert(arguments.end(), {"-cp", class_path});
  if (!jvm.jar().is_null()) arguments.emplace_back("-jar");
  arguments.push_back(FirstOf({jvm.jar(), "io.quarkus.bootstrap.runner.QuarkusEntryPoint"}));
  return container.With("command", Value::Array({"java"}))
      .With("args", Value::Array(arguments))
      .With("workingDir", "/deployments");
}

Value Container(const Blueprint& blueprint, Strategy strategy, StatusView status) {
  const ContainerTrait trait = blueprint.traits().container();
  const bool knative = strategy == Strategy::kKnative;
  const Value port = Fields(
      {{"name", knative ? "h2c" : "http"}, {"containerPort", trait.port()}, {"protocol", "TCP"}});
  return Fields(
      {{"name", trait.name()},
       {"image", status.image()},
       {"imagePullPolicy", trait.pull_policy()},
       {"env", Environment(blueprint, strategy, status)},
       {"ports", knative || blueprint.WantsService() ? Value::Array({port}) : Value()},
       {"resources", Resources(trait)},
       {"readinessProbe", Probe(blueprint, status, ProbeKind::kReadiness)},
       {"livenessProbe", Probe(blueprint, status, ProbeKind::kLiveness)},
       {"securityContext", Fields({{"allowPrivilegeEscalation", false},
                                   {"capabilities", Fields({{"drop", Value::Array({"ALL"})}})},
                                   {"seccompProfile", Fields({{"type", "RuntimeDefault"}})}})}});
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

}  // namespace

Result<Value> PodSpec(const Blueprint& blueprint, Strategy strategy, StatusView status,
                      const std::vector<Mount>& mounts) {
  std::vector<Value> volumes;
  std::vector<Value> volume_mounts;
  for (const Mount& mount : mounts) {
    const Value name = fmt::format("camel-{:03}", volumes.size());
    const Value origin = Fields({{mount.secret ? "secretName" : "name", mount.name}});
    volumes.push_back(Fields({{"name", name}, {mount.secret ? "secret" : "configMap", origin}}));
    volume_mounts.push_back(Fields(
        {{"name", name}, {"mountPath", mount.path}, {"subPath", mount.key}, {"readOnly", true}}));
  }
  Value container =
      Container(blueprint, strategy, status).With("volumeMounts", Value::Array(volume_mounts));
  const TraitsView traits = blueprint.traits();
  const ContainerTrait trait = traits.container();
  KSTAGE_TRY(CheckWithinLimit("CPU", trait.cpu_request(), trait.cpu_limit()));
  KSTAGE_TRY(CheckWithinLimit("Memory", trait.memory_request(), trait.memory_limit()));
  if (!KeepsEntrypoint(blueprint, status)) {
    container = RunningJava(container, traits, ClassPath(traits.jvm(), status, mounts));
  }
  return WithTemplate(
      Fields({{"containers", Value::Array({container})},
              {"volumes", Value::Array(volumes)},
              {"serviceAccountName", blueprint.spec().service_account()},
              {"restartPolicy", strategy == Strategy::kCronJob ? "Never" : Value()}}),
      blueprint.spec().pod_patch());
}

}  // namespace kstage::camel
