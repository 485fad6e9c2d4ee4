#include <fmt/format.h>

#include <algorithm>

#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

constexpr std::string_view kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferredTerms = "preferredDuringSchedulingIgnoredDuringExecution";

void CheckNodeTerm(const Field& term, bool checks_values) {
  for (const Field& expression : term["matchExpressions"].items()) {
    const Field op = expression["operator"];
    const Field values = expression["values"];
    if (op.IsAmong({"In", "NotIn"})) {
      values.Needed();
    } else if (op.IsAmong({"Exists", "DoesNotExist"})) {
      values.NotAllowed("may not be given with the operators Exists and DoesNotExist");
    } else if (!op.IsAmong({"Gt", "Lt"})) {
      op.Invalid("not a valid selector operator");
    } else if (values.value().size() != 1) {
      values.Required("the operators Gt and Lt take one value");
    }
    expression["key"].Is(kQualifiedName);
    if (!checks_values) continue;
    for (const Field& value : values.items()) value.Is(kLabelValue);
  }
  for (const Field& expression : term["matchFields"].items()) {
    if (!expression["operator"].IsAmong({"In", "NotIn"})) {
      expression["operator"].Invalid("not a valid selector operator");
    } else if (expression["values"].value().size() != 1) {
      expression["values"].Required("a field selector takes one value");
    }
    if (expression["key"].str() != "metadata.name") {
      expression["key"].Invalid("not a valid field selector key");
      continue;
    }
    for (const Field& value : expression["values"].items()) value.Is(kDnsSubdomain);
  }
}

// The server has added the pod's values of these keys to the selector by now.
void CheckLabelKeys(const Field& term) {
  const Value& selector = term.value()["labelSelector"];
  for (const char* list : {"matchLabelKeys", "mismatchLabelKeys"}) {
    if (selector.is_null()) {
      term[list].NotAllowed("needs a labelSelector");
      continue;
    }
    for (const Field& key : term[list].items()) key.Is(kQualifiedName);
  }
  const std::vector<Field> keys = term["matchLabelKeys"].items();
  for (size_t i = 0; i < keys.size(); ++i) {
    if (std::ranges::contains(term.value()["mismatchLabelKeys"].items(), keys[i].value()))
      keys[i].Invalid("is also in mismatchLabelKeys");
    int uses = selector["matchLabels"].has(keys[i].str()) ? 1 : 0;
    for (const Value& expression : selector["matchExpressions"].items())
      uses += expression["key"] == keys[i].value() ? 1 : 0;
    if (uses > 1)
      keys[i].Called(fmt::format("{}[{}]", term.path(), i)).Invalid("is also in the labelSelector");
  }
}

void CheckPodTerm(const Field& term) {
  CheckLabelSelector(term["labelSelector"]);
  CheckLabelSelector(term["namespaceSelector"]);
  CheckLabelKeys(term);
  for (const Value& name : term.value()["namespaces"].items())
    term["namespace"].Holding(name).Is(kDnsLabel);
  term["topologyKey"].Needed();
  term["topologyKey"].Is(kQualifiedName);
}

void CheckAffinity(const Field& affinity) {
  if (!affinity.is_set()) return;
  const Field nodes = affinity["nodeAffinity"];
  if (nodes[kRequiredTerms].is_set()) CheckNodeSelector(nodes[kRequiredTerms]);
  for (const Field& preferred : nodes[kPreferredTerms].items()) {
    preferred["weight"].Between(1, 100);
    CheckNodeTerm(preferred["preference"], false);
  }
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    for (const Field& term : affinity[kind][kRequiredTerms].items()) CheckPodTerm(term);
    for (const Field& preferred : affinity[kind][kPreferredTerms].items()) {
      preferred["weight"].Between(1, 100);
      CheckPodTerm(preferred["podAffinityTerm"]);
    }
  }
}

void CheckToleration(const Field& toleration) {
  const Field op = toleration["operator"];
  toleration["key"].MayBe(kQualifiedName);
  if (!toleration["key"].is_filled() && op.str() != "Exists")
    op.Invalid("must be Exists when `key` is empty");
  if (toleration["tolerationSeconds"].is_set() && toleration["effect"].str() != "NoExecute")
    toleration["effect"].Invalid("must be NoExecute when `tolerationSeconds` is set");
  if (op.str() == "Exists") {
    if (toleration["value"].is_filled()) op.Invalid("`value` must be empty with Exists");
  } else if (op.MayBeOneOf({"Equal", "Exists"})) {
    op.Holding(toleration["value"].value()).Is(kLabelValue);
  }
  toleration["effect"].MayBeOneOf({"NoSchedule", "PreferNoSchedule", "NoExecute"});
}

void CheckSpread(const Field& constraints) {
  const std::vector<Field> all = constraints.items();
  for (size_t i = 0; i < all.size(); ++i) {
    const Field& constraint = all[i];
    constraint["maxSkew"].AtLeast(1);
    constraint["topologyKey"].Needed();
    const Field action = constraint["whenUnsatisfiable"];
    action.IsOneOf({"DoNotSchedule", "ScheduleAnyway"});
    for (size_t later = i + 1; later < all.size(); ++later) {
      if (all[later]["topologyKey"].value() == constraint["topologyKey"].value() &&
          all[later]["whenUnsatisfiable"].value() == action.value()) {
        constraint["{topologyKey, whenUnsatisfiable}"].Duplicate();
      }
    }
    constraint["minDomains"].AtLeast(1);
    if (constraint["minDomains"].is_set() && action.str() != "DoNotSchedule")
      constraint["minDomains"].Invalid("can only be used with DoNotSchedule");
    for (const char* policy : {"nodeAffinityPolicy", "nodeTaintsPolicy"}) {
      if (constraint[policy].is_set()) constraint[policy].IsOneOf({"Honor", "Ignore"});
    }
    CheckLabelSelector(constraint["labelSelector"]);
    CheckLabelKeys(constraint);
  }
}

}  // namespace

void CheckNodeSelector(const Field& selector) {
  selector["nodeSelectorTerms"].Needed();
  for (const Field& term : selector["nodeSelectorTerms"].items()) CheckNodeTerm(term, true);
}

void CheckTolerations(const Field& tolerations) {
  for (const Field& toleration : tolerations.items()) CheckToleration(toleration);
}

void CheckPlacement(const Field& pod_spec) {
  CheckLabels(pod_spec["nodeSelector"]);
  CheckAffinity(pod_spec["affinity"]);
  CheckTolerations(pod_spec["tolerations"]);
  CheckSpread(pod_spec["topologySpreadConstraints"]);
  std::vector<Value> gates;
  for (const Field& gate : pod_spec["schedulingGates"].items()) {
    const Field name = gate.Holding(gate["name"].value());
    name.Is(kQualifiedName);
    name.IsNewIn(gates);
  }
}

}  // namespace kstage::validation
