#include "controllers/stand_ins/role_aggregator.h"

#include <algorithm>
#include <span>
#include <utility>

namespace kstage::stand_ins {
namespace {

const KindRef kClusterRole{"rbac.authorization.k8s.io/v1", "ClusterRole"};

class ClusterRoleView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool aggregates() const { return !object()["aggregationRule"].is_null(); }
  std::span<const Value> selectors() const {
    return object()["aggregationRule"]["clusterRoleSelectors"].items();
  }
  std::span<const Value> rules() const { return object()["rules"].items(); }
};

}  // namespace

RoleAggregator::RoleAggregator(Runtime& runtime)
    : roles_(runtime.cache().Open(kClusterRole)),
      by_label_(roles_),
      listed_("the aggregation of ClusterRoles", {roles_}),
      controller_(runtime, "role aggregator", Priority::kNormal,
                  std::bind_front(&RoleAggregator::Reconcile, this)),
      trigger_(controller_, roles_) {}

Plan RoleAggregator::Reconcile(const Visit& visit) {
  const ClusterRoleView role(roles_->Find(visit.key));
  if (!role.aggregates() || !listed_.Met(visit.reader)) return {};
  absl::flat_hash_set<ObjectKey> seen{visit.key};
  std::vector<Value> rules;
  Gather(role.object(), visit.reader, seen, rules);
  if (std::ranges::equal(rules, role.rules())) return {};
  Write write = Write::GuardedPatch(role.object(), Value::Object({{"rules", Value::Array(rules)}}));
  write.field_manager = "clusterrole-aggregation-controller";
  return {.writes = {std::move(write)}};
}

// It goes to the sources of a role that is itself aggregated, so that a ring of them settles.
void RoleAggregator::Gather(const Value& role, Reader& reader, absl::flat_hash_set<ObjectKey>& seen,
                            std::vector<Value>& rules) {
  for (const Value& given : ClusterRoleView(role).selectors()) {
    const Result<LabelSelector> selector = LabelSelector::FromValue(given);
    if (!selector) continue;
    for (const LabelIndex::Entry* entry : by_label_.Select("", *selector, reader)) {
      if (!seen.insert(entry->first).second) continue;
      const ClusterRoleView source(entry->second);
      if (source.aggregates()) {
        Gather(source.object(), reader, seen, rules);
        continue;
      }
      for (const Value& rule : source.rules()) {
        if (!std::ranges::contains(rules, rule)) rules.push_back(rule);
      }
    }
  }
}

}  // namespace kstage::stand_ins
