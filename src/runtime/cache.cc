#include "runtime/cache.h"

#include <utility>

namespace kstage {

Cache::Entry::Entry(Cache& cache, const KindRef& kind, const Need& need)
    : ns(need.ns),
      collection(kind, need.subset),
      source(cache.executor_, cache.cluster_, cache.discovery_, cache.random_.Fork(kind.ToString()),
             collection,
             {.ns = need.ns,
              .keep_managed_fields = need.managed_fields,
              .poll_interval = cache.poll_interval_,
              .computed = cache.computed_.contains(kind) ? cache.computed_[kind] : nullptr}) {}

Cache::Cache(Executor& executor, Cluster& cluster, Discovery& discovery, Random random,
             Duration poll_interval)
    : executor_(executor),
      cluster_(cluster),
      discovery_(discovery),
      random_(random),
      poll_interval_(poll_interval) {}

std::shared_ptr<Collection> Cache::Open(const KindRef& kind, Need need) {
  if (need.ours_only) need.subset = ours_[kind];
  std::weak_ptr<Entry>& slot = entries_[kind][{need.subset.all(), need.ns, need.subset}];
  std::shared_ptr<Entry> entry = slot.lock();
  if (!entry) slot = entry = std::make_shared<Entry>(*this, kind, need);
  if (need.managed_fields) entry->source.KeepManagedFields();
  return {entry, &entry->collection};
}

void Cache::Compute(const KindRef& kind, ComputedSourceFactory factory) {
  computed_[kind] = std::move(factory);
}

void Cache::Narrow(const KindRef& kind, Subset ours) { ours_[kind] = std::move(ours); }

Cache::Entries Cache::Covering(const KindRef& kind, std::string_view ns) const {
  Entries covering;
  const auto found = entries_.find(kind);
  if (found == entries_.end()) return covering;
  for (const auto& [scope, slot] : found->second) {
    std::shared_ptr<Entry> entry = slot.lock();
    if (entry && (entry->ns.empty() || entry->ns == ns)) covering.push_back(std::move(entry));
  }
  return covering;
}

std::vector<std::shared_ptr<const Collection>> Cache::collections() const {
  std::vector<std::shared_ptr<const Collection>> open;
  for (const auto& [kind, by_scope] : entries_) {
    for (const auto& [scope, slot] : by_scope) {
      if (const auto entry = slot.lock()) open.emplace_back(entry, &entry->collection);
    }
  }
  return open;
}

}  // namespace kstage
