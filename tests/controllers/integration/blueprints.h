#pragma once

#include <string_view>
#include <vector>

#include "controllers/integration/dependencies.h"
#include "controllers/integration/manifests.h"
#include "support/values.h"

// Integrations for tests that need no cluster. Each `spec` is the inside of a YAML mapping.
namespace kstage::camel {

using testing::Must;
using testing::Yaml;

inline Blueprint Of(std::string_view spec, std::string_view annotations = "{}") {
  const Value integration =
      Yaml(fmt::format("{{metadata: {{name: it, namespace: ns, annotations: {}}}, spec: {{{}}}}}",
                       annotations, spec));
  return {integration, PlatformSpecView(Value::Null()), Settings({}),
          [](std::string_view) { return Value(); }};
}

inline Strategy StrategyOf(const Blueprint& blueprint) {
  return blueprint.ChooseStrategy("Kubernetes", false);
}

// As initialization leaves it, with the fields of `given`.
inline Value StatusOf(const Blueprint& blueprint, std::string_view given = "{}") {
  const Value status = Yaml(given);
  const CamelRuntime runtime = Settings({}).RuntimeFrom({CamelRuntime::In(status)});
  return status.With("runtimeVersion", runtime.version)
      .With("runtimeProvider", runtime.provider)
      .With("dependencies", Dependencies(blueprint, StrategyOf(blueprint), runtime));
}

// Its children, with the workload last.
inline Result<std::vector<Value>> Build(const Blueprint& blueprint, std::string_view given = "{}") {
  const Strategy strategy = StrategyOf(blueprint);
  KSTAGE_TRY(blueprint.Check(strategy, false));
  const Value status = StatusOf(blueprint, given);
  KSTAGE_TRY(CheckBuildable(blueprint, strategy, StatusView(status).runtime()));
  return Manifests(blueprint, strategy, StatusView(status), false);
}

inline Value PodOf(std::string_view spec, std::string_view status = "{}") {
  return Must(Build(Of(spec), status)).back()["spec"]["template"]["spec"];
}

inline Value ContainerOf(std::string_view spec, std::string_view status = "{}") {
  return PodOf(spec, status)["containers"].at(0);
}

}  // namespace kstage::camel
