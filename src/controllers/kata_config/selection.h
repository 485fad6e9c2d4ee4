#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "controllers/kata_config/api.h"
#include "runtime/index.h"
#include "runtime/write.h"

// Which nodes are to run kata.
namespace kstage::kata {

using NodeSet = absl::flat_hash_set<ObjectKey>;

// The cluster's nodes, as MachineView projects them, and its pools.
struct Machines {
  const Index::Bucket& nodes;
  const Index::Bucket& pools;

  // Null if there is none.
  const Value& pool(std::string_view name) const;
};

// For a fresh install. Nothing until the MCO has counted the workers.
std::optional<Shape> DetectShape(Machines machines);

struct Selection {
  NodeSet wanted;
  // A message for each node that would be wanted, were it not in another pool.
  std::vector<std::string> in_other_pools;
};

// Fails if the KataConfig's selector is needed and invalid.
Result<Selection> Select(ConfigView config, Shape shape, Machines machines);

NodeSet NodesWith(std::string_view label, Machines machines);

// The writes after which exactly these nodes have the role kata-oc.
std::vector<Write> Relabel(const NodeSet& wanted, Machines machines);

}  // namespace kstage::kata
