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

// Empty if the object asks for nothing that is left out.
std::string LeftOut(const Kind& kind, const Value& object) {
  if (std::ranges::contains(kUnenforced, kind.resource.kind))
    return fmt::format("a {} is stored, but not enforced", kind.resource.kind);
  if (kind.Is("APIService") && object["spec"].has("service"))
    return "an APIService is stored, but no request is handed on to it";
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
