#pragma once

#include "controllers/controller_definition.h"

namespace kstage::probes {

// The feature gate for pods on virtual kubelets.
inline constexpr std::string_view kServerlessGate = "EnablePodProbeMarkerOnServerless";

ControllerDefinition Definition();

}  // namespace kstage::probes
