#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "kube/label_selector.h"
#include "kube/pod.h"
#include "kube/quantity.h"
#include "value/value.h"

// Where a pod may run, and what it takes there.
namespace kstage::stand_ins {

// All that placement reads of a node, so it outlasts heartbeats.
class NodeShape {
 public:
  // Null for null. A node that is not Ready has the taint that a real control plane would give it.
  static Value Of(const Value& node);
  explicit NodeShape(const Value& shape) : shape_(shape) {}

  bool exists() const { return !shape_.is_null(); }
  const Value& name() const { return shape_.at(0); }
  const Value& labels() const { return shape_.at(1); }
  const Value& taints() const { return shape_.at(2); }
  bool cordoned() const { return shape_.at(3).boolean(); }
  const Value& allocatable() const { return shape_.at(4); }

 private:
  const Value& shape_;
};

// The one node that a pod's required affinity names, as a DaemonSet's pods do; or null.
const Value& PinnedNode(PodSpecView pod_spec);
Value PinnedTo(const Value& pod_spec, const Value& node_name);

// Terms on a node's labels and name, of which one must hold.
class NodeSelector {
 public:
  // Null selects every node.
  explicit NodeSelector(const Value& selector);

  bool Selects(const Value& labels, const Value& name) const;
  bool Selects(NodeShape shape) const { return Selects(shape.labels(), shape.name()); }

 private:
  struct Term {
    LabelSelector labels;
    LabelSelector fields;
  };

  std::optional<std::vector<Term>> terms_;
};

// A pod's node selector, required node affinity and tolerations.
class Constraints {
 public:
  enum class Purpose { kToStart, kToStay };

  explicit Constraints(PodSpecView pod_spec);
  // Equal for specs whose constraints are.
  static Value KeyOf(PodSpecView pod_spec);

  bool Selects(NodeShape shape) const;
  bool Tolerates(const Value& taint) const;
  // Whether a taint keeps the pod off the node.
  bool IsRepelled(NodeShape shape, Purpose purpose) const;

 private:
  Value node_selector_;
  Value tolerations_;
  NodeSelector affinity_;
};

// Amounts above zero by resource name, in order. The pod itself is one of "pods".
using Requests = std::vector<std::pair<Value, Quantity>>;
Requests RequestsOf(PodSpecView pod_spec);

struct HostPort {
  bool operator==(const HostPort&) const = default;
  bool ConflictsWith(const HostPort& other) const {
    return number == other.number && protocol == other.protocol &&
           (address.is_null() || other.address.is_null() || address == other.address);
  }

  int64_t number = 0;
  Value protocol;
  // Null for all of the node's.
  Value address;
};
// Those of the containers and sidecars.
std::vector<HostPort> HostPortsOf(PodSpecView pod_spec);

// Equal for specs whose containers, and so whose requests and ports, are.
Value RequestsKeyOf(PodSpecView pod_spec);

}  // namespace kstage::stand_ins
