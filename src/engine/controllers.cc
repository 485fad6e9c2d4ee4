#include "engine/controllers.h"

#include <fmt/ranges.h>

#include <vector>

#include "controllers/integration/definition.h"
#include "controllers/kata_config/definition.h"
#include "controllers/pod_probe_marker/definition.h"

namespace kstage {

std::span<const ControllerDefinition> Controllers() {
  static const std::vector<ControllerDefinition> kControllers{
      camel::Definition(),
      probes::Definition(),
      kata::Definition(),
  };
  return kControllers;
}

Result<const ControllerDefinition*> FindController(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ControllerDefinition& controller : Controllers()) {
    if (controller.name == name) return &controller;
    names.push_back(controller.name);
  }
  return Fail("there is no controller \"{}\"; the controllers are: {}", name,
              fmt::join(names, ", "));
}

bool IsOptionalKind(const KindRef& kind) {
  return kind == KindRef{"serving.knative.dev/v1", "Service"} ||
         kind == KindRef{"security.openshift.io/v1", "SecurityContextConstraints"};
}

}  // namespace kstage
