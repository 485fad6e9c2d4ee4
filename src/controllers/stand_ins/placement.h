#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "value/label_selector.h"
#include "value/quantity.h"
#include "value/value.h"

// Where a pod may run, and what it takes there.
namespace kstage::stand_ins {

// All that placement reads of a node, so it outlasts heartbeats: {name, labels, taints, cordoned,
// allocatable}. A node that is not Ready has the taint that a real control plane would give it.
// Null for null.
Value ShapeOf(const Value& node);

// The one node that a pod's required affinity names, as a DaemonSet's pods do; or null.
const Value& PinnedNode(const Value& pod_spec);
Value PinnedTo(const Value& pod_spec, const Value& node_name);

// A pod's node selector, required node affinity and tolerations.
class Constraints {
 public:
  enum class Purpose { kToStart, kToStay };

  explicit Constraints(const Value& pod_spec);
  // Equal for specs whose constraints are.
  static Value KeyOf(const Value& pod_spec);

  bool Selects(const Value& shape) const;
  bool Tolerates(const Value& taint) const;
  // Whether a taint keeps the pod off the node.
  bool IsRepelled(const Value& shape, Purpose purpose) const;

 private:
  struct Term {
    LabelSelector labels;
    LabelSelector fields;
  };

  Value node_selector_;
  Value tolerations_;
  std::optional<std::vector<Term>> terms_;
};

// Amounts above zero by resource name, in order. The pod itself is one of "pods".
using Requests = std::vector<std::pair<Value, Quantity>>;
Requests RequestsOf(const Value& pod_spec);
// Equal for specs whose containers, and so whose requests, are.
Value RequestsKeyOf(const Value& pod_spec);

}  // namespace kstage::stand_ins
