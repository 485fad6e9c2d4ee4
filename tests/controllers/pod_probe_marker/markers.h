#pragma once

#include "controllers/pod_probe_marker/api.h"
#include "patch/patch.h"
#include "world/world.h"

namespace kstage::testing {

// A valid marker of the pods labelled app=game, with a JSON patch applied to it.
inline Value Marker(std::string_view operations = "[]") {
  const Value marker = Yaml(R"(
    apiVersion: apps.kruise.io/v1alpha1
    kind: PodProbeMarker
    metadata: {name: m, namespace: default}
    spec:
      selector: {matchLabels: {app: game}}
      probes:
      - name: idle
        containerName: app
        probe: {exec: {command: [is-idle]}}
        podConditionType: game.io/idle
        markerPolicy:
        - {state: Succeeded, labels: {idle: 'true'}}
        - {state: Failed, labels: {idle: 'false'}, annotations: {cost: '10'}})");
  return Must(ApplyPatch(PatchType::kJson, marker, Yaml(operations), nullptr));
}

inline Value MarkerWith(std::string_view path, std::string_view value) {
  return Marker(fmt::format("[{{op: add, path: '/spec/{}', value: {}}}]", path, value));
}

inline Value GamePod(const std::string& name, const std::string& node) {
  return Pod(name, node, "metadata: {namespace: default, labels: {app: game}}");
}

inline const EngineSetup kWithController{.controllers = {"pod-probe-marker"}};

}  // namespace kstage::testing
