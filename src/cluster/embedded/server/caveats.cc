#include "cluster/embedded/server/caveats.h"

#include <algorithm>

#include "base/log.h"
#include "validation/validation.h"

namespace kstage::embedded {
namespace {

constexpr std::string_view kUnenforced[] = {"ValidatingAdmissionPolicy",
                                            "ValidatingAdmissionPolicyBinding",
                                            "ResourceQuota",
                                            "LimitRange",
                                            "FlowSchema",
                                            "PriorityLevelConfiguration",
                                            "ServiceCIDR"};

bool AsksForConnects(const Value& webhook) {
  return std::ranges::any_of(webhook["rules"].items(), [](const Value& rule) {
    return std::ranges::contains(rule["operations"].items(), "CONNECT");
  });
}

// Whether a schema, or one within it, has a CEL rule whose cost grows with the value.
bool HasCostlyRule(const Value& schema) {
  constexpr std::string_view kCalls[] = {".all(", ".exists(",  ".exists_one(", ".filter(",
                                         ".map(", ".matches(", ".contains("};
  const auto is_costly = [&](const Value& rule) {
    return std::ranges::any_of(
        kCalls, [&](std::string_view call) { return rule["rule"].str().contains(call); });
  };
  if (!schema.is_object()) return false;
  if (std::ranges::any_of(schema["x-kubernetes-validations"].items(), is_costly)) return true;
  for (const auto& [name, property] : schema["properties"].members()) {
    if (HasCostlyRule(property)) return true;
  }
  return HasCostlyRule(schema["items"]) || HasCostlyRule(schema["additionalProperties"]);
}

// Empty if the object asks for nothing that is left out.
std::string LeftOut(const Kind& kind, const Value& object) {
  if (std::ranges::contains(kUnenforced, kind.resource.kind))
    return fmt::format("a {} is stored, but not enforced", kind.resource.kind);
  if (kind.Is("APIService") && object["spec"].has("service"))
    return "an APIService is stored, but no request is handed on to it";
  if (kind.Is("Secret") && object["type"] == "kubernetes.io/service-account-token")
    return "a Secret gets no token that works; use kubectl create token";
  const auto is_costly = [](const Value& version) {
    return HasCostlyRule(version["schema"]["openAPIV3Schema"]);
  };
  if (kind.Is("CustomResourceDefinition") &&
      std::ranges::any_of(object["spec"]["versions"].items(), is_costly))
    return "the cost of CEL rules is not estimated; a real server refuses those that loop over or "
           "search unbounded values";
  if (kind.Is("Namespace")) {
    const std::string_view level = ObjectView(object).label("pod-security.kubernetes.io/enforce");
    if (!level.empty() && level != "privileged") return "Pod Security is not enforced";
  }
  if (std::ranges::any_of(object["webhooks"].items(), AsksForConnects))
    return "webhooks are not called for CONNECT";
  return "";
}

}  // namespace

std::vector<std::string> Caveats::About(const Kind& kind, const Value& before, const Value& after) {
  if (!kind.builtin) return {};
  std::string caveat = LeftOut(kind, after);
  const bool for_each = !caveat.empty();
  if (for_each ? !before.is_null() && caveat == LeftOut(kind, before)
               : !before.is_null() || validation::ChecksContents(kind.resource.ref())) {
    return {};
  }
  if (!for_each)
    caveat =
        fmt::format("only the metadata and field types of a {} are validated", kind.resource.kind);
  caveat = "on kstage's embedded cluster, " + caveat;
  const bool first = said_.insert(caveat).second;
  if (first) Log(LogLevel::kWarning, "{}", caveat);
  return first || for_each ? std::vector{caveat} : std::vector<std::string>();
}

}  // namespace kstage::embedded
