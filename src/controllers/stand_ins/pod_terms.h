#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kube/label_selector.h"
#include "kube/pod.h"

// What a pod demands of other pods' places: required affinity and anti-affinity, and spread.
namespace kstage::stand_ins {

// The pods that a term is about.
class PodFilter {
 public:
  // `key` is that of a Term.
  explicit PodFilter(const Value& key);

  bool Matches(const Value& ns, const Value& ns_labels, const Value& labels) const;
  // A label, as [key, value], that all of them have; or null.
  Value common_label() const;
  std::vector<std::string> label_keys() const;
  bool reads_namespaces() const;

 private:
  // A selector that is absent selects nothing.
  struct Clause {
    Value namespaces;
    std::optional<LabelSelector> namespace_labels;
    std::optional<LabelSelector> labels;
  };

  // All must hold.
  std::vector<Clause> clauses_;
};

struct PodTerms {
  struct Term {
    // Equal for terms that are about the same pods.
    Value filter;
    Value topology_key;
  };
  struct Spread : Term {
    int64_t max_skew = 1;
    int64_t min_domains = 1;
    // Whether nodes that the pod's affinity, or their taints, rule out are left out of the count.
    bool honours_affinity = true;
    bool honours_taints = false;
  };

  // Null if the pod has no such terms. With its namespace and labels, this decides them.
  static Value KeyOf(PodSpecView spec);
  explicit PodTerms(PodView pod);

  // A pod counts for affinity only if it matches every term, so these have one filter.
  std::vector<Term> affinity;
  std::vector<Term> anti_affinity;
  std::vector<Spread> spread;
};

}  // namespace kstage::stand_ins
