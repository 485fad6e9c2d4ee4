#include <fmt/format.h>

#include <algorithm>

#include "kube/pod.h"
#include "kube/quantity.h"
#include "validation/pod_spec.h"
#include "validation/validation.h"

namespace kstage::validation {
namespace {

constexpr std::string_view kHugePages = "hugepages-";

Quantity QuantityOf(const Value& amount) {
  return Quantity::FromValue(amount).value_or(Quantity());
}

bool IsExtendedResource(std::string_view name) {
  return name.contains('/') && !name.contains("kubernetes.io/");
}

void CheckResourceName(const Field& name, bool of_pod) {
  const std::string_view text = name.str();
  if (!name.Is(kQualifiedName)) return;
  const bool for_pods = name.IsAmong({"cpu", "memory"}) || text.starts_with(kHugePages);
  if (text.contains('/') ? !of_pod && text.starts_with("requests.")
                         : !for_pods && text != "ephemeral-storage") {
    name.Invalid("must be a standard resource for containers, or have a domain");
  } else if (of_pod && !for_pods) {
    name.IsOneOf({"cpu", "hugepages-", "memory"});
  }
}

void CheckWholePages(std::string_view name, const Field& amount) {
  const int64_t page = QuantityOf(name.substr(kHugePages.size())).ToInt();
  if (page <= 0 || QuantityOf(amount.value()).ToInt() % page != 0)
    amount.Invalid("must be a whole number of pages");
}

void CheckAmounts(const Field& resources, bool of_pod) {
  const Field limits = resources["limits"];
  const Field requests = resources["requests"];
  bool has_pages = false;
  bool has_compute = false;
  for (const Field& side : {limits, requests}) {
    for (const Value& key : side.value().keys()) {
      const std::string_view name = key.str();
      CheckResourceName(side.Entry(name).Holding(key), of_pod);
      CheckAmount(name, side.Entry(name));
      if (name.starts_with(kHugePages)) CheckWholePages(name, side.Entry(name));
      has_pages |= name.starts_with(kHugePages);
      has_compute |= name == "cpu" || name == "memory";
    }
  }
  if (has_pages && !has_compute) resources.Forbidden("HugePages require cpu or memory");
  for (const auto& [name, request] : requests.value().members()) {
    const bool exact = IsExtendedResource(name) || name.starts_with(kHugePages);
    const Value& limit = limits.value()[name];
    if (limit.is_null()) {
      if (exact)
        limits.Required(fmt::format("{} cannot be overcommitted, so it needs a limit", name));
      continue;
    }
    const auto order = QuantityOf(request) <=> QuantityOf(limit);
    if (order > 0 || (exact && order != 0)) {
      requests.Holding(request).Invalid(fmt::format(
          "must be {}equal to {} limit of {}", exact ? "" : "less than or ", name, limit.str()));
    }
  }
}

// A claim is used as a whole, or by some of its requests.
void CheckClaimUses(const Field& uses, const Value& claims) {
  std::vector<Value> earlier;
  for (const Field& use : uses.items()) {
    const Field name = use.Holding(use["name"].value());
    if (!name.Needed()) continue;
    const Field request = use["request"];
    request.MayBe(kDnsLabel);
    const auto overlaps = [&](const Value& other) {
      return other["name"] == name.value() &&
             (!request.is_set() || !other.has("request") || other["request"] == request.value());
    };
    if (std::ranges::any_of(earlier, overlaps)) name.Duplicate();
    earlier.push_back(use.value());
    if (FindBy(claims.items(), "name", name.value()).is_null()) name.NotFound();
  }
}

void CheckPodsClaims(const Field& claims) {
  std::vector<Value> names;
  for (const Field& claim : claims.items()) {
    if (claim["name"].Needed() && claim["name"].IsNewIn(names)) claim["name"].Is(kDnsLabel);
    if (claim["resourceClaimName"].is_set() == claim["resourceClaimTemplateName"].is_set())
      claim.Invalid("must have one of resourceClaimName and resourceClaimTemplateName");
    claim["resourceClaimName"].IfSetIs(kDnsSubdomain);
    claim["resourceClaimTemplateName"].IfSetIs(kDnsSubdomain);
  }
}

void CheckPodLevel(const Field& spec) {
  const Field resources = spec["resources"];
  if (!resources.is_set()) return;
  if (spec["os"]["name"].str() == "windows") return resources.Forbidden("is not for Windows");
  resources["claims"].NotAllowed("only a container can use a claim");
  CheckAmounts(resources, true);
  CheckClaimUses(resources["claims"], spec["resourceClaims"].value());
  for (const std::string_view side : {"requests", "limits"}) {
    for (const auto& [name, amount] : resources.value()[side].members()) {
      const Value total = ContainersTotal(spec.value(), side, name);
      if ((side == "requests" || name.starts_with(kHugePages)) && !total.is_null() &&
          QuantityOf(total) > QuantityOf(amount)) {
        resources[side].Entry(name).Invalid(
            fmt::format("must cover the containers' total, {}", total.str()));
      }
    }
  }
  for (const Field& container : spec["containers"].items()) {
    for (const auto& [name, limit] : container.value()["resources"]["limits"].members()) {
      const Value& most = resources.value()["limits"][name];
      if (most.is_null() || QuantityOf(limit) <= QuantityOf(most)) continue;
      container.Called(resources.path() + container.path().substr(spec.path().size()))
          .Entry(name)["limits"]
          .Holding(limit)
          .Invalid(fmt::format("must be within the pod's limit, {}", most.str()));
    }
  }
}

}  // namespace

bool IsNegative(const Value& quantity) { return quantity.str().starts_with('-'); }

Value ContainersTotal(const Value& pod_spec, std::string_view side, std::string_view resource) {
  bool named = false;
  const auto amount_of = [&](const Value& container) {
    const Value& amount = container["resources"][side][resource];
    named |= !amount.is_null();
    return QuantityOf(amount);
  };
  Quantity lasting;
  Quantity peak;
  for (const Value& container : pod_spec["initContainers"].items()) {
    const Quantity running = lasting + amount_of(container);
    if (container["restartPolicy"] == "Always") lasting = running;
    peak = std::max(peak, running);
  }
  for (const Value& container : pod_spec["containers"].items())
    lasting = lasting + amount_of(container);
  return named ? Value(std::max(lasting, peak).ToString()) : Value();
}

void CheckAmount(std::string_view resource, const Field& amount) {
  if (IsNegative(amount.value())) amount.Invalid("must be greater than or equal to 0");
  const bool counted = IsExtendedResource(resource) ||
                       amount.Holding(resource).IsAmong(
                           {"pods", "configmaps", "persistentvolumeclaims",
                            "replicationcontrollers", "resourcequotas", "secrets", "services",
                            "services.loadbalancers", "services.nodeports"});
  if (counted && QuantityOf(amount.value()).ToMilli() % 1000 != 0)
    amount.Invalid("must be an integer");
}

void CheckContainerAmounts(const Field& resources) { CheckAmounts(resources, false); }

void CheckResourceRef(const Field& reference, bool in_volume) {
  const Field resource = reference["resource"];
  const bool pages = resource.str().starts_with("limits.hugepages-") ||
                     resource.str().starts_with("requests.hugepages-");
  const Field::Words known = {"limits.cpu",   "limits.ephemeral-storage",   "limits.memory",
                              "requests.cpu", "requests.ephemeral-storage", "requests.memory"};
  if ((!in_volume || reference["containerName"].Needed()) && !pages) resource.IsNeededOneOf(known);
  const Field divisor = reference["divisor"];
  if (divisor.IsAmong({"", "0", "1"}) || (!pages && !resource.IsAmong(known))) return;
  if (resource.str().ends_with(".cpu") ? divisor.str() != "1m"
                                       : !Matches(divisor.str(), "^1(k|Ki|[MGTPE]i?)$")) {
    divisor.Invalid("must be 1 of a unit: 1m for cpu, and such as 1Mi for the others");
  }
}

void CheckPodResources(const Field& pod_spec) {
  CheckPodsClaims(pod_spec["resourceClaims"]);
  for (const Field& container : AllContainers(pod_spec)) {
    CheckContainerAmounts(container["resources"]);
    CheckClaimUses(container["resources"]["claims"], pod_spec["resourceClaims"].value());
  }
  CheckPodLevel(pod_spec);
  if (const Field overhead = pod_spec["overhead"]; overhead.is_set())
    CheckContainerAmounts(overhead.Holding(Value::Object({{"limits", overhead.value()}})));
}

}  // namespace kstage::validation
