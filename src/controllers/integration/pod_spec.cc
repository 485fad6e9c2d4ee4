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

Value Environment(const Blueprint& blueprint, Strategy strategy, const Status& status) {
  std::vector<Value> variables;
  const auto put = [&](std::string_view name, std::string_view field, const Value& value) {
    std::erase_if(variables, [&](const Value& other) { return other["name"].str() == name; });
    variables.push_back(Fields({{"name", name}, {field, value}}));
  };
  put(kDigestVariable, "value", blueprint.digest());
  put("CAMEL_K_INTEGRATION", "value", blueprint.name());
  put("CAMEL_K_VERSION", "value", Version());
  put("CAMEL_K_RUNTIME_VERSION", "value", status["runtimeVersion"]);
  put("CAMEL_K_CONF", "value", kApplicationProperties);
  put("CAMEL_K_CONF_D", "value", "/etc/camel/conf.d");
  if (status["runtimeProvider"] != "quarkus") {
    put("QUARKUS_CONFIG_LOCATIONS", "value",
        fmt::format("{},{}", kApplicationProperties, kUserProperties));
  }
  if (strategy != Strategy::kKnative) {
    put("NAMESPACE", "valueFrom",
        Value().WithPath({"fieldRef", "fieldPath"}, "metadata.namespace"));
    put("POD_NAME", "valueFrom", Value().WithPath({"fieldRef", "fieldPath"}, "metadata.name"));
  }
  std::vector<Value> given = blueprint.Configured("env");
  given.append_range(blueprint.trait("environment")["vars"].items());
  for (const Value& text : given) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(text.str(), absl::MaxSplits('=', 1));
    if (pair.first != kDigestVariable) put(pair.first, "value", pair.second);
  }
  return Value::Array(variables);
}

Value Resources(const Value& container) {
  return Fields({{"requests", Fields({{"cpu", FirstOf({container["requestCPU"], "125m"})},
                                      {"memory", FirstOf({container["requestMemory"], "128Mi"})}})},
                 {"limits", Fields({{"cpu", FirstOf({container["limitCPU"], "500m"})},
                                    {"memory", FirstOf({container["limitMemory"], "512Mi"})}})}});
}

Result<> CheckResources(const Value& resources) {
  for (const auto& [name, suffix] : {std::pair("cpu", "CPU"), std::pair("memory", "Memory")}) {
    KSTAGE_ASSIGN(const Quantity request, Quantity::FromValue(resources["requests"][name]));
    KSTAGE_ASSIGN(const Quantity limit, Quantity::FromValue(resources["limits"][name]));
    if (request > limit) {
      return Fail("trait container.request{0} is {1}, but must not exceed limit{0}, which is {2}",
                  suffix, request.ToString(), limit.ToString());
    }
  }
  return {};
}

// `probe` is "readiness" or "liveness". Null if there is none.
Value Probe(const Blueprint& blueprint, const Status& status, const std::string& probe) {
  const Value& health = blueprint.trait("health");
  const Value& container = blueprint.trait("container");
  const bool plain = status["runtimeProvider"] != "quarkus";
  const bool readiness = probe == "readiness";
  const Value main_port = FirstOf({container["port"], 8080});
  Value path = fmt::format("{}/health/{}", plain ? "/observe" : "/q", readiness ? "ready" : "live");
  Value port = plain ? Value(9876) : main_port;
  if (container["probesEnabled"].boolean() && health.empty()) {
    path = "/q/health";
    port = main_port;
  } else if (!FirstOf({health["enabled"], plain && blueprint.image().is_null()}).boolean() ||
             !FirstOf({health[probe + "ProbeEnabled"], readiness}).boolean()) {
    return {};
  }
  return Fields({{"httpGet", Fields({{"path", FirstOf({health[probe + "Probe"], path})},
                                     {"port", FirstOf({health[probe + "Port"], port})}})},
                 {"initialDelaySeconds", health[probe + "InitialDelay"]},
                 {"periodSeconds", health[probe + "Period"]},
                 {"timeoutSeconds", health[probe + "Timeout"]},
                 {"failureThreshold", health[probe + "FailureThreshold"]}});
}

bool KeepsEntrypoint(const Blueprint& blueprint, const Status& status) {
  static const RE2 kImageOfKit(".+/.+/camel-k-kit-.+@sha256:.+");
  if (blueprint.image().is_null())
    return status["traits"]["quarkus"]["buildMode"].at(0) == "native";
  return !blueprint.trait("jvm").has("jar") &&
         !RE2::FullMatch(blueprint.image().str(), kImageOfKit);
}

std::string HeapLimit(const Value& resources) {
  constexpr int64_t kMega = 1'000'000;
  const int64_t bytes =
      Quantity::FromValue(resources["limits"]["memory"]).value_or(Quantity()).ToInt();
  const int64_t megas = (bytes - 1) / kMega + 1;
  return fmt::format("-Xmx{}M", megas / (megas < 300 ? 4 : 2));
}

std::string ClassPath(const Value& jvm, const Status& status, const std::vector<Mount>& mounts) {
  std::set<std::string_view> entries{"./resources", "/etc/camel/resources"};
  for (const Mount& mount : mounts) entries.insert(mount.path);
  const Value of_kit = FirstOf({status["traits"]["jvm"]["classpath"],
                                "dependencies/*:dependencies/lib/boot/*:dependencies/lib/main/*"});
  for (const std::string_view list : {of_kit.str(), jvm["classpath"].str()}) {
    for (const auto entry : absl::StrSplit(list, ':', absl::SkipEmpty())) entries.insert(entry);
  }
  return absl::StrJoin(entries, ":");
}

Value RunningJava(const Value& container, const Value& jvm, const std::string& class_path) {
  std::vector<Value> arguments(std::from_range, jvm["options"].items());
  if (std::ranges::none_of(arguments, [](const Value& a) { return a.str().starts_with("-Xmx"); })) {
    arguments.emplace_back(HeapLimit(container["resources"]));
  }
  arguments.insert(arguments.end(), {"-cp", class_path});
  if (jvm.has("jar")) arguments.emplace_back("-jar");
  arguments.push_back(FirstOf({jvm["jar"], "io.quarkus.bootstrap.runner.QuarkusEntryPoint"}));
  return container.With("command", Value::Array({"java"}))
      .With("args", Value::Array(arguments))
      .With("workingDir", "/deployments");
}

Value Container(const Blueprint& blueprint, Strategy strategy, const Status& status) {
  const Value& trait = blueprint.trait("container");
  const bool knative = strategy == Strategy::kKnative;
  const Value port = Fields({{"name", knative ? "h2c" : "http"},
                             {"containerPort", FirstOf({trait["port"], 8080})},
                             {"protocol", "TCP"}});
  return Fields(
      {{"name", FirstOf({trait["name"], "integration"})},
       {"image", status["image"]},
       {"imagePullPolicy", trait["imagePullPolicy"]},
       {"env", Environment(blueprint, strategy, status)},
       {"ports", knative || blueprint.WantsService() ? Value::Array({port}) : Value()},
       {"resources", Resources(trait)},
       {"readinessProbe", Probe(blueprint, status, "readiness")},
       {"livenessProbe", Probe(blueprint, status, "liveness")},
       {"securityContext", Fields({{"allowPrivilegeEscalation", false},
                                   {"capabilities", Fields({{"drop", Value::Array({"ALL"})}})},
                                   {"seccompProfile", Fields({{"type", "RuntimeDefault"}})}})}});
}

Result<Value> WithTemplate(const Value& spec, const Value& given) {
  if (given.is_null()) return spec;
  const schema::Type* type = schema::Catalog::Builtin().FindType({"v1", "Pod"})->MemberType("spec");
  Result<Value> merged = StrategicMerge(spec, given, type);
  const Result<Value> typed =
      merged ? schema::Normalize(*merged, type, {}, schema::UnknownFields::kKeep) : merged;
  if (!typed) return Fail("spec.template.spec does not fit a pod: {}", typed.error().message);
  return merged;
}

}  // namespace

Result<Value> PodSpec(const Blueprint& blueprint, Strategy strategy, const Status& status,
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
  KSTAGE_TRY(CheckResources(container["resources"]));
  if (!KeepsEntrypoint(blueprint, status)) {
    const Value& jvm = blueprint.trait("jvm");
    container = RunningJava(container, jvm, ClassPath(jvm, status, mounts));
  }
  return WithTemplate(
      Fields({{"containers", Value::Array({container})},
              {"volumes", Value::Array(volumes)},
              {"serviceAccountName", FirstOf({blueprint.spec()["serviceAccountName"]})},
              {"restartPolicy", strategy == Strategy::kCronJob ? "Never" : Value()}}),
      blueprint.spec()["template"]["spec"]);
}

}  // namespace kstage::camel
