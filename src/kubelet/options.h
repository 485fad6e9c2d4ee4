#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "kube/label_selector.h"
#include "kube/object.h"
#include "kubelet/ip_address.h"
#include "runtime/subset.h"

namespace kstage::kubelet {

inline constexpr std::string_view kNodeLeaseNamespace = "kube-node-lease";

// Selectors on an object's labels and on its annotations. As in KWOK, an object that has none at
// all never passes the one for them.
struct MetadataSelectors {
  std::optional<LabelSelector> labels;
  std::optional<LabelSelector> annotations;

  bool empty() const { return !labels && !annotations; }
  bool AllMatch(ObjectView object) const {
    return (!labels || Matches(labels, object.labels())) &&
           (!annotations || Matches(annotations, object.annotations()));
  }
  bool AnyMatches(ObjectView object) const {
    return Matches(labels, object.labels()) || Matches(annotations, object.annotations());
  }

 private:
  static bool Matches(const std::optional<LabelSelector>& selector, const Value& map) {
    return selector && !map.empty() && selector->Matches(map);
  }
};

struct Options {
  // The nodes to manage. With none of these, all.
  bool no_nodes = false;
  std::string single_node;
  MetadataSelectors node_selectors;
  // Objects of any kind that are not staged.
  MetadataSelectors disregarded;

  // For pods whose node has no CIDR.
  Cidr cidr = *Cidr::Parse("10.0.0.0/24");
  // What templates give as the kubelet's address.
  std::string node_ip;
  // If given, each node has an address of its own from it, in place of `node_ip`.
  std::optional<Cidr> node_cidr;
  std::string node_name;
  int node_port = 0;

  // Zero switches leases off.
  std::chrono::seconds lease_duration{};
  // This instance, as a lease's holder.
  std::string identity = "kstage";
  // If given, other instances may be at work too. Kinds other than Node and Pod are then staged by
  // the holder of a Lease in this namespace, and with node leases, `cidr` is shared by blocks.
  std::string election_namespace;

  // What the server can select of nodes and of their Leases: `single_node`, or else all.
  Subset OwnNode() const {
    const bool selectable =
        !single_node.empty() && single_node.find_first_of(",=!\\") == std::string::npos;
    return selectable ? Subset::Named(single_node) : Subset();
  }

  bool Selects(const Value& node) const {
    const ObjectView view(node);
    return !no_nodes && !node.is_null() && (single_node.empty() || view.name() == single_node) &&
           node_selectors.AllMatch(view);
  }
};

}  // namespace kstage::kubelet
