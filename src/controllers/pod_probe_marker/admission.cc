#include "controllers/pod_probe_marker/admission.h"

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/validation.h"
#include "kube/label_selector.h"
#include "value/json.h"

namespace kstage::probes {
namespace {

Value Allowed() { return Value::Object({{"allowed", true}}); }

bool Selects(const Value& marker, const Value& pod) {
  return !ObjectView(marker).terminating() && Validate(marker).empty() &&
         LabelSelector::FromValue(MarkerView(marker).selector())->Matches(ObjectView(pod).labels());
}

bool Collide(ProbeItem probe, const Value& item) {
  const ProbeItem other(item);
  return probe.condition_type() == other.condition_type() ||
         (probe.container() == other.container() && probe.name() == other.name());
}

Value Configuration(std::string_view type, std::string_view path, const Value& rule,
                    std::string_view failure_policy) {
  const Value webhook = Value::Object({{"name", "pod-probe-marker.kstage.dev"},
                                       {"admissionReviewVersions", Value::Array({"v1"})},
                                       {"sideEffects", "None"},
                                       {"failurePolicy", failure_policy},
                                       {"clientConfig", Value::Object({{"url", path}})},
                                       {"rules", Value::Array({rule})}});
  return Value::Object({{"apiVersion", "admissionregistration.k8s.io/v1"},
                        {"kind", fmt::format("{}WebhookConfiguration", type)},
                        {"metadata", Value::Object({{"name", "kstage-pod-probe-marker"}})},
                        {"webhooks", Value::Array({webhook})}});
}

Value Rule(std::string_view group, std::string_view version, std::string_view resource,
           const Value& operations) {
  return Value::Object({{"apiGroups", Value::Array({group})},
                        {"apiVersions", Value::Array({version})},
                        {"resources", Value::Array({resource})},
                        {"operations", operations}});
}

}  // namespace

Value ValidateMarker(const Value& request) {
  const Value& marker = request["object"];
  const Value& old = request["oldObject"];
  // One that got in before the webhook did must still be able to lose its finalizer.
  if (marker.is_null() || (!old.is_null() && MarkerView(old).spec() == MarkerView(marker).spec()))
    return Allowed();
  const std::string problems = Validate(marker, old);
  if (problems.empty()) return Allowed();
  return Value::Object(
      {{"allowed", false},
       {"status",
        Value::Object({{"code", 400}, {"reason", "BadRequest"}, {"message", problems}})}});
}

Value AnnotatePod(const Value& request, const Index::Bucket& markers_of_namespace) {
  const Value& pod = request["object"];
  std::vector<Value> probes;
  std::vector<std::string_view> names;
  for (const auto& [key, marker] : markers_of_namespace) {
    if (!Selects(marker, pod)) continue;
    for (const Value& item : MarkerView(marker).probes().items()) {
      const ProbeItem probe(item);
      if (probe.condition_type().empty() ||
          !PodView(pod).pod_spec().running_container(probe.container()).exists() ||
          std::ranges::any_of(probes, std::bind_front(Collide, probe))) {
        continue;
      }
      probes.push_back(item.Without("markerPolicy"));
      if (!std::ranges::contains(names, key.name.str())) names.push_back(key.name.str());
    }
  }
  if (probes.empty()) return Allowed();
  const Value annotations =
      ObjectView(pod)
          .annotations()
          .With("kruise.io/podprobe", ToJson(Value::Array(probes)))
          .With("kruise.io/podprobemarker-list", fmt::to_string(fmt::join(names, ",")));
  const Value patch = Value::Array(
      {Value::Object({{"op", "add"}, {"path", "/metadata/annotations"}, {"value", annotations}})});
  return Allowed().With("patchType", "JSONPatch").With("patch", absl::Base64Escape(ToJson(patch)));
}

std::vector<Value> WebhookConfigurations(bool serverless) {
  std::vector<Value> configurations{Configuration(
      "Validating", kValidatePath,
      Rule("apps.kruise.io", "v1alpha1", "podprobemarkers", Value::Array({"CREATE", "UPDATE"})),
      "Fail")};
  if (serverless) {
    // With "Fail", kstage's own pod could not be created while kstage is down.
    configurations.push_back(Configuration(
        "Mutating", kMutatePath, Rule("", "v1", "pods", Value::Array({"CREATE"})), "Ignore"));
  }
  return configurations;
}

}  // namespace kstage::probes
