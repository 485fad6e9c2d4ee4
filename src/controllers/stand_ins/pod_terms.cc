#include "controllers/stand_ins/pod_terms.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace kstage::stand_ins {
namespace {

const Value& RequiredTerms(PodSpecView spec, std::string_view kind) {
  return spec.value()["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"];
}

std::optional<LabelSelector> SelectorOrNone(const Value& selector) {
  Result<LabelSelector> read = LabelSelector::FromValue(selector);
  return read ? std::optional(*std::move(read)) : std::nullopt;
}

// The term's selector, with the pod's own values of the labels that the term names by key.
Value SelectorFor(const Value& term, PodView pod) {
  Value selector = term["labelSelector"];
  if (selector.is_null()) return selector;
  for (const auto& [field, op] :
       {std::pair("matchLabelKeys", "In"), std::pair("mismatchLabelKeys", "NotIn")}) {
    for (const Value& key : term[field].items()) {
      const Value& own = pod.labels()[key.str()];
      if (own.is_null()) continue;
      const Value expression =
          Value::Object({{"key", key}, {"operator", op}, {"values", Value::Array({own})}});
      selector =
          selector.With("matchExpressions", selector["matchExpressions"].Appended(expression));
    }
  }
  return selector;
}

Value ClauseOf(const Value& term, PodView pod) {
  const bool own = term["namespaces"].empty() && term["namespaceSelector"].is_null();
  return Value::Array({own ? Value::Array({pod.ns()}) : term["namespaces"],
                       term["namespaceSelector"], SelectorFor(term, pod)});
}

bool Binds(const Value& constraint) {
  return constraint["whenUnsatisfiable"].str() == "DoNotSchedule";
}

}  // namespace

PodFilter::PodFilter(const Value& key) {
  for (const Value& clause : key.items())
    clauses_.push_back({clause.at(0), SelectorOrNone(clause.at(1)), SelectorOrNone(clause.at(2))});
}

bool PodFilter::Matches(const Value& ns, const Value& ns_labels, const Value& labels) const {
  return std::ranges::all_of(clauses_, [&](const Clause& clause) {
    return clause.labels && clause.labels->Matches(labels) &&
           (std::ranges::contains(clause.namespaces.items(), ns) ||
            (clause.namespace_labels && clause.namespace_labels->Matches(ns_labels)));
  });
}

Value PodFilter::common_label() const {
  for (const Clause& clause : clauses_) {
    if (!clause.labels) continue;
    for (const LabelSelector::Requirement& requirement : clause.labels->requirements()) {
      if (requirement.op == LabelSelector::Operator::kIn && requirement.values.size() == 1)
        return Value::Array({requirement.key, requirement.values[0]});
    }
  }
  return {};
}

std::vector<std::string> PodFilter::label_keys() const {
  std::vector<std::string> keys;
  for (const Clause& clause : clauses_) {
    if (!clause.labels) continue;
    for (const auto& requirement : clause.labels->requirements()) keys.push_back(requirement.key);
  }
  return keys;
}

bool PodFilter::reads_namespaces() const {
  return std::ranges::any_of(clauses_, [](const Clause& clause) {
    return clause.namespace_labels && !clause.namespace_labels->empty();
  });
}

Value PodTerms::KeyOf(PodSpecView spec) {
  const Value& constraints = spec.value()["topologySpreadConstraints"];
  const Value& affinity = RequiredTerms(spec, "podAffinity");
  const Value& anti_affinity = RequiredTerms(spec, "podAntiAffinity");
  if (affinity.empty() && anti_affinity.empty() && std::ranges::none_of(constraints.items(), Binds))
    return {};
  return Value::Array({affinity, anti_affinity, constraints});
}

PodTerms::PodTerms(PodView pod) {
  const Value key = KeyOf(pod.pod_spec());
  Value all;
  for (const Value& term : key.at(0).items()) all = all.Appended(ClauseOf(term, pod));
  for (const Value& term : key.at(0).items()) affinity.push_back({all, term["topologyKey"]});
  for (const Value& term : key.at(1).items())
    anti_affinity.push_back({Value::Array({ClauseOf(term, pod)}), term["topologyKey"]});
  for (const Value& term : key.at(2).items()) {
    if (!Binds(term)) continue;
    spread.push_back({{Value::Array({ClauseOf(term, pod)}), term["topologyKey"]},
                      term["maxSkew"].integer(),
                      std::max<int64_t>(term["minDomains"].integer(), 1),
                      term["nodeAffinityPolicy"].str() != "Ignore",
                      term["nodeTaintsPolicy"].str() == "Honor"});
  }
}

}  // namespace kstage::stand_ins
