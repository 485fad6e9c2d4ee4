#include "controllers/kata_config/selection.h"

#include <algorithm>
#include <utility>

#include "kube/label_selector.h"
#include "kube/names.h"

namespace kstage::kata {
namespace {

Result<LabelSelector> ReadSelector(const Value& given) {
  if (given.is_null()) return LabelSelector();
  KSTAGE_ASSIGN(LabelSelector selector, LabelSelector::FromValue(given));
  for (const LabelSelector::Requirement& requirement : selector.requirements()) {
    if (!IsQualifiedName(requirement.key)) return Fail("{:?} is not a label key", requirement.key);
    for (const std::string& value : requirement.values) {
      if (!IsLabelValue(value)) return Fail("{:?} is not a label value", value);
    }
  }
  return selector;
}

struct CustomPool {
  std::string_view name;
  LabelSelector selector;
};

// To the MCO, a pool with an empty selector has no nodes.
std::vector<CustomPool> CustomPools(Machines machines) {
  std::vector<CustomPool> pools;
  for (const auto& [key, object] : machines.pools) {
    const PoolView pool(object);
    Result<LabelSelector> selector = ReadSelector(pool.node_selector());
    if (pool.custom() && selector && !selector->empty()) {
      pools.push_back({pool.name(), *std::move(selector)});
    }
  }
  return pools;
}

}  // namespace

const Value& Machines::pool(std::string_view name) const {
  const auto found = pools.find(ObjectKey("", name));
  return found == pools.end() ? Value::Null() : found->second;
}

std::optional<Shape> DetectShape(Machines machines) {
  const Value& workers = PoolView(machines.pool("worker")).machine_count();
  if (workers.is_null()) return std::nullopt;
  return machines.pools.size() == 2 && workers.integer() == 0 ? Shape::kConverged : Shape::kRegular;
}

Result<Selection> Select(ConfigView config, Shape shape, Machines machines) {
  if (shape == Shape::kConverged) return Selection{.wanted = NodesWith(kMasterRole, machines)};
  KSTAGE_ASSIGN(const LabelSelector selector, ReadSelector(config.selector()));
  const std::vector<CustomPool> others = CustomPools(machines);
  Selection selection;
  for (const auto& [key, object] : machines.nodes) {
    const MachineView node(object);
    if (!node.has(kWorkerRole) || node.has(kMasterRole) || node.runs_windows()) continue;
    if (config.checks_eligibility() && !node.eligible()) continue;
    // It must still be wanted once it has our label, or that would come and go for ever.
    const Value labelled = node.labels().With(kKataRole, "");
    if (!selector.Matches(node.labels()) || !selector.Matches(labelled)) continue;
    const auto other = std::ranges::find_if(
        others, [&](const CustomPool& pool) { return pool.selector.Matches(labelled); });
    if (other == others.end()) {
      selection.wanted.insert(key);
    } else {
      selection.in_other_pools.push_back(fmt::format(
          "node {} does not get kata, as it is in the pool {}", node.name(), other->name));
    }
  }
  return selection;
}

NodeSet NodesWith(std::string_view label, Machines machines) {
  NodeSet nodes;
  for (const auto& [key, node] : machines.nodes) {
    if (MachineView(node).has(label)) nodes.insert(key);
  }
  return nodes;
}

std::vector<Write> Relabel(const NodeSet& wanted, Machines machines) {
  std::vector<Write> writes;
  for (const auto& [key, node] : machines.nodes) {
    const Value role = wanted.contains(key) ? Value("") : Value();
    if (MachineView(node).labels()[kKataRole] == role) continue;
    writes.push_back(Write::To(node, Write::Action::kPatch,
                               Value().WithPath({"metadata", "labels", kKataRole}, role)));
  }
  return writes;
}

}  // namespace kstage::kata
