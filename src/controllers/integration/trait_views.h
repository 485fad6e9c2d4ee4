#pragma once

#include <span>
#include <string>
#include <string_view>

#include "controllers/integration/api.h"

// Views of traits in the normal form of traits.h, with their defaults. A key without a default
// reads as null when it is not set.
namespace kstage::camel {

class TraitView {
 public:
  explicit TraitView(const Value& keys) : keys_(keys) {}

  bool given() const { return !keys_.empty(); }
  // Whether `enabled` says so. If it is not set, neither is true.
  bool switched_on() const { return keys_["enabled"].boolean(); }
  bool switched_off() const { return keys_["enabled"] == false; }
  bool automatic() const { return keys_["auto"] != false; }

 protected:
  const Value& keys_;
};

struct BuilderTrait : TraitView {
  using TraitView::TraitView;

  const Value& base_image() const { return keys_["baseImage"]; }
  const Value& properties() const { return keys_["properties"]; }
  const Value& tasks() const { return keys_["tasks"]; }
};

struct CamelTrait : TraitView {
  using TraitView::TraitView;

  CamelRuntime runtime() const { return CamelRuntime::In(keys_); }
  std::span<const Value> properties() const { return keys_["properties"].items(); }
};

// The trait `security-context`, for the pod; `container` has the same keys for the container.
struct SecurityTrait : TraitView {
  using TraitView::TraitView;

  const Value& user() const { return keys_["runAsUser"]; }
  const Value& non_root() const { return keys_["runAsNonRoot"]; }
};

struct ContainerTrait : SecurityTrait {
  using SecurityTrait::SecurityTrait;

  Value name() const { return FirstOf({keys_["name"], "integration"}); }
  const Value& image() const { return keys_["image"]; }
  const Value& pull_policy() const { return keys_["imagePullPolicy"]; }
  Value port() const { return FirstOf({keys_["port"], 8080}); }
  Value service_port() const { return FirstOf({keys_["servicePort"], 80}); }
  Value cpu_request() const { return FirstOf({keys_["requestCPU"], "125m"}); }
  Value cpu_limit() const { return FirstOf({keys_["limitCPU"], "500m"}); }
  Value memory_request() const { return FirstOf({keys_["requestMemory"], "128Mi"}); }
  Value memory_limit() const { return FirstOf({keys_["limitMemory"], "512Mi"}); }
  // Camel K 1.x's switch for both probes.
  bool probes_enabled() const { return keys_["probesEnabled"].boolean(); }
};

struct CronTrait : TraitView {
  using TraitView::TraitView;

  // Whether schedules are to stay inside the JVM.
  bool fallback() const { return keys_["fallback"].boolean(); }
  std::string_view schedule() const { return keys_["schedule"].str(); }
  const Value& time_zone() const { return keys_["timeZone"]; }
  Value concurrency_policy() const { return FirstOf({keys_["concurrencyPolicy"], "Forbid"}); }
  const Value& starting_deadline() const { return keys_["startingDeadlineSeconds"]; }
  Value active_deadline() const { return FirstOf({keys_["activeDeadlineSeconds"], 60}); }
  Value backoff_limit() const { return FirstOf({keys_["backoffLimit"], 2}); }
};

struct DeploymentTrait : TraitView {
  using TraitView::TraitView;

  Value progress_deadline() const { return FirstOf({keys_["progressDeadlineSeconds"], 60}); }
  Value strategy() const { return FirstOf({keys_["strategy"], "RollingUpdate"}); }
  Value max_surge() const { return FirstOf({keys_["rollingUpdateMaxSurge"], "25%"}); }
  Value max_unavailable() const { return FirstOf({keys_["rollingUpdateMaxUnavailable"], "25%"}); }
};

enum class ProbeKind { kReadiness, kLiveness };

// The keys of the trait `health` for one probe.
class HealthTrait : public TraitView {
 public:
  HealthTrait(const Value& keys, ProbeKind probe)
      : TraitView(keys), readiness_(probe == ProbeKind::kReadiness) {}

  bool wants_probe() const { return FirstOf({Key("ProbeEnabled"), readiness_}).boolean(); }
  const Value& path() const { return Key("Probe"); }
  const Value& port() const { return Key("Port"); }
  const Value& initial_delay() const { return Key("InitialDelay"); }
  const Value& period() const { return Key("Period"); }
  const Value& timeout() const { return Key("Timeout"); }
  const Value& failure_threshold() const { return Key("FailureThreshold"); }

 private:
  const Value& Key(const std::string& ending) const {
    return keys_[(readiness_ ? "readiness" : "liveness") + ending];
  }

  bool readiness_;
};

struct JvmTrait : TraitView {
  using TraitView::TraitView;

  std::span<const Value> options() const { return keys_["options"].items(); }
  const Value& class_path() const { return keys_["classpath"]; }
  const Value& jar() const { return keys_["jar"]; }
};

struct KnativeTrait : TraitView {
  using TraitView::TraitView;

  const Value& min_scale() const { return keys_["minScale"]; }
  const Value& max_scale() const { return keys_["maxScale"]; }
  const Value& autoscaler() const { return keys_["class"]; }
  const Value& metric() const { return keys_["autoscalingMetric"]; }
  const Value& target() const { return keys_["autoscalingTarget"]; }
};

struct MountTrait : TraitView {
  using TraitView::TraitView;

  std::span<const Value> configs() const { return keys_["configs"].items(); }
  std::span<const Value> resources() const { return keys_["resources"].items(); }
  // It is not applied, so it is as it was written.
  bool hot_reload() const {
    const Value given = FirstOf({keys_["hotReload"], keys_["hot-reload"]});
    return given == true || given == "true";
  }
};

struct PullSecretTrait : TraitView {
  using TraitView::TraitView;

  const Value& name() const { return keys_["secretName"]; }
};

class TraitsView {
 public:
  explicit TraitsView(const Value& traits) : traits_(traits) {}

  BuilderTrait builder() const { return BuilderTrait(traits_["builder"]); }
  CamelTrait camel() const { return CamelTrait(traits_["camel"]); }
  ContainerTrait container() const { return ContainerTrait(traits_["container"]); }
  CronTrait cron() const { return CronTrait(traits_["cron"]); }
  DeploymentTrait deployment() const { return DeploymentTrait(traits_["deployment"]); }
  HealthTrait health(ProbeKind probe) const { return {traits_["health"], probe}; }
  TraitView ingress() const { return TraitView(traits_["ingress"]); }
  JvmTrait jvm() const { return JvmTrait(traits_["jvm"]); }
  KnativeTrait knative() const { return KnativeTrait(traits_["knative-service"]); }
  MountTrait mount() const { return MountTrait(traits_["mount"]); }
  PullSecretTrait pull_secret() const { return PullSecretTrait(traits_["pull-secret"]); }
  SecurityTrait security() const { return SecurityTrait(traits_["security-context"]); }
  TraitView service() const { return TraitView(traits_["service"]); }

  // Empty unless the kind of workload is dictated.
  std::string_view deployer_kind() const { return traits_["deployer"]["kind"].str(); }
  std::span<const Value> variables() const { return traits_["environment"]["vars"].items(); }
  const Value& build_modes() const { return traits_["quarkus"]["buildMode"]; }
  // Of a kit, which has one mode.
  bool native() const { return build_modes().at(0) == "native"; }

 private:
  const Value& traits_;
};

}  // namespace kstage::camel
