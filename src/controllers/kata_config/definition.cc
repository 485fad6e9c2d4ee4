#include "controllers/kata_config/definition.h"

#include <fmt/format.h>

#include "controllers/kata_config/config_controller.h"
#include "value/yaml.h"

namespace kstage::embedded_files {
std::string_view KataConfigCrds();
}

namespace kstage::kata {
namespace {

// `create` cannot be limited to a name.
constexpr std::string_view kRules = R"(
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [namespaces, serviceaccounts], verbs: [get, list, watch, create]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- apiGroups: [kataconfiguration.openshift.io]
  resources: [kataconfigs]
  verbs: [get, list, watch, patch]
- {apiGroups: [kataconfiguration.openshift.io], resources: [kataconfigs/status], verbs: [patch]}
- apiGroups: [machineconfiguration.openshift.io]
  resources: &mco [machineconfigs, machineconfigpools, containerruntimeconfigs]
  verbs: &any [list, watch, create]
- apiGroups: [machineconfiguration.openshift.io]
  resources: *mco
  resourceNames: [50-enable-sandboxed-containers-extension, kata-oc, kata-crio-config]
  verbs: &own [get, patch, delete]
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: *any}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], resourceNames: [kata], verbs: *own}
- {apiGroups: [apps], resources: [daemonsets], verbs: *any}
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames: [openshift-sandboxed-containers-monitor]
  verbs: *own
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: *any}
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [sandboxed-containers-operator-scc]
  verbs: *own
)";

constexpr std::string_view kValidatePath = "/validate-kataconfiguration-openshift-io-v1-kataconfig";

constexpr std::string_view kWebhook = R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: kstage-kata-config}}
webhooks:
- name: kata-config.kstage.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {{url: {}}}
  rules:
  - apiGroups: [kataconfiguration.openshift.io]
    apiVersions: [v1]
    resources: [kataconfigs]
    operations: [CREATE]
)";

// Refuses a second KataConfig. One that slips past the cache is left to the controller.
class Webhook final : public RunningController {
 public:
  explicit Webhook(const ControllerContext& context)
      : configs_(context.runtime.cache().Open(kConfigKind)) {}

  Value Admit(std::string_view path, const Value& request) override {
    if (path != kValidatePath) return {};
    for (const ObjectKey& other : configs_->Keys()) {
      if (request["operation"].str() != "CREATE") break;
      if (other.name == request["object"]["metadata"]["name"]) continue;
      const std::string message = fmt::format(
          "a cluster has one KataConfig; edit {}, or delete it first", other.name.str());
      return Value::Object(
          {{"allowed", false},
           {"status",
            Value::Object({{"code", 403}, {"reason", "Forbidden"}, {"message", message}})}});
    }
    return Value::Object({{"allowed", true}});
  }

 private:
  std::shared_ptr<Collection> configs_;
};

}  // namespace

ControllerDefinition Definition() {
  return {.name = "kata-config",
          .crds = embedded_files::KataConfigCrds(),
          .rules = kRules,
          .start = StartController<ConfigController>,
          .start_everywhere = StartController<Webhook>,
          .webhooks = [](const Value& /*options*/) {
            return std::vector{ParseYaml(fmt::format(kWebhook, kValidatePath)).value()};
          }};
}

}  // namespace kstage::kata
