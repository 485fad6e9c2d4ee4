#include "cluster/embedded/garbage_collector.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "cluster/embedded/deletion.h"
#include "cluster/embedded/editing.h"

namespace kstage::embedded {
namespace {

bool Awaits(const Value& object, std::string_view finalizer) {
  return ObjectView(object).terminating() && HasFinalizer(object, finalizer);
}

Value WithoutOwners(const Value& object, absl::FunctionRef<bool(const Value&)> unwanted) {
  return object.With("metadata", DropItems(object["metadata"], "ownerReferences", unwanted));
}

Value Unblocking(const Value& object) {
  return object.With(
      "metadata", EditItems(object["metadata"], "ownerReferences", [](const Value& owner) {
        return OwnerView(owner).blocks_deletion() ? owner.With("blockOwnerDeletion", false) : owner;
      }));
}

}  // namespace

GarbageCollector::GarbageCollector(Executor& executor, Store& store, ApiServer& server)
    : executor_(executor), store_(store), server_(server) {
  store.Listen([this](Table& table, const ObjectKey& key, const Change& change) {
    OnChange({&table, key}, change.before.object, change.after.object);
  });
}

void GarbageCollector::PresumeOwnersExist(const Value& object) {
  for (const Value& owner : ObjectView(object).owners())
    families_[OwnerView(owner).uid()].presumed = true;
}

void GarbageCollector::OnChange(const Place& place, const Value& before, const Value& after) {
  if (before["metadata"]["ownerReferences"] != after["metadata"]["ownerReferences"]) {
    Relink(place, before, after);
  }
  if (after.is_null()) {
    const auto family = families_.find(ObjectView(before).uid());
    if (family == families_.end()) return;
    family->second.presumed = false;
    EnqueueDependents(family->first);
  } else if (Awaits(after, kForegroundFinalizer) && !Awaits(before, kForegroundFinalizer)) {
    EnqueueDependents(ObjectView(after).uid());
    Enqueue(place);
  } else if (Awaits(after, kOrphanFinalizer)) {
    Enqueue(place);
  }
}

void GarbageCollector::Relink(const Place& place, const Value& before, const Value& after) {
  for (const Value& owner : ObjectView(before).owners()) {
    Family& family = families_[OwnerView(owner).uid()];
    family.dependents.erase(place);
    if (OwnerView(owner).blocks_deletion() && --family.blocking == 0) {
      if (Place found = FindOwner(place, owner); found.table != nullptr) Enqueue(std::move(found));
    }
  }
  for (const Value& owner : ObjectView(after).owners()) {
    Family& family = families_[OwnerView(owner).uid()];
    family.dependents.insert(place);
    if (OwnerView(owner).blocks_deletion()) ++family.blocking;
  }
  for (const Value& owner : ObjectView(before).owners()) {
    if (families_[OwnerView(owner).uid()].dependents.empty()) families_.erase(owner["uid"]);
  }
  if (!ObjectView(after).owners().empty()) Enqueue(place);
}

void GarbageCollector::Enqueue(Place place) {
  queue_.push_back(std::move(place));
  if (queue_.size() == 1) executor_.Post(lifetime_.Guard([this] { Work(); }));
}

void GarbageCollector::Work() {
  // The entry stays in the queue while it is examined, so that no second task is posted.
  for (size_t done = 0; !queue_.empty(); queue_.pop_front()) {
    if (done++ == store_.work_slice()) return executor_.Post(lifetime_.Guard([this] { Work(); }));
    Examine(queue_.front());
  }
}

void GarbageCollector::EnqueueDependents(const Value& uid) {
  const auto family = families_.find(uid);
  if (family == families_.end()) return;
  for (const Place& dependent : family->second.dependents) Enqueue(dependent);
}

void GarbageCollector::Examine(const Place& place) {
  const Value object = place.object();
  if (ObjectView(object).terminating()) {
    FinishDeletion(place, object);
  } else if (!ObjectView(object).owners().empty()) {
    CollectIfAbandoned(place, object);
  }
}

void GarbageCollector::FinishDeletion(const Place& place, const Value& object) {
  const Value& uid = ObjectView(object).uid();
  const auto family = families_.find(uid);
  if (HasFinalizer(object, kOrphanFinalizer)) {
    std::vector<Place> dependents;
    if (family != families_.end()) {
      dependents.assign(family->second.dependents.begin(), family->second.dependents.end());
    }
    for (const Place& dependent : dependents) {
      if (dependent.object().is_null()) continue;
      server_.Rewrite(
          *dependent.table, dependent.key,
          WithoutOwners(dependent.object(), [&](const Value& o) { return o["uid"] == uid; }));
    }
    server_.Rewrite(*place.table, place.key,
                    WithFinalizer(place.object(), kOrphanFinalizer, false));
  } else if (family == families_.end() || family->second.blocking == 0) {
    server_.Rewrite(*place.table, place.key, WithFinalizer(object, kForegroundFinalizer, false));
  }
}

void GarbageCollector::CollectIfAbandoned(const Place& place, const Value& object) {
  const ObjectView view(object);
  const auto count = [&](OwnerState state) {
    return std::ranges::count(view.owners(), state,
                              [&](const Value& owner) { return StateOf(place, owner); });
  };
  const auto alive = count(OwnerState::kAlive);
  if (alive == std::ssize(view.owners())) return;
  if (alive > 0) {
    server_.Rewrite(*place.table, place.key, WithoutOwners(object, [&](const Value& owner) {
      return StateOf(place, owner) != OwnerState::kAlive;
    }));
    return;
  }
  const auto family = families_.find(view.uid());
  if (family != families_.end() && count(OwnerState::kWaiting) > 0) {
    // Owners that wait for each other in a circle would wait for ever.
    if (std::ranges::any_of(family->second.dependents, [](const Place& dependent) {
          return Awaits(dependent.object(), kForegroundFinalizer);
        })) {
      server_.Rewrite(*place.table, place.key, Unblocking(object));
    }
    server_.Delete(*place.table, place.key, "Foreground");
    return;
  }
  server_.Delete(*place.table, place.key,
                 HasFinalizer(object, kOrphanFinalizer)       ? "Orphan"
                 : HasFinalizer(object, kForegroundFinalizer) ? "Foreground"
                                                              : "Background");
}

GarbageCollector::Place GarbageCollector::FindOwner(const Place& dependent,
                                                    const Value& reference) {
  for (Table* table : store_.TablesOf(OwnerView(reference).group(), OwnerView(reference).kind())) {
    const Kind* kind = store_.KindOf(*table);
    if (kind == nullptr) continue;
    Place place{table, kind->Key(dependent.key.ns.str(), reference["name"].str())};
    if (place.object()["metadata"]["uid"] == reference["uid"]) return place;
  }
  return {};
}

GarbageCollector::OwnerState GarbageCollector::StateOf(const Place& dependent,
                                                       const Value& reference) {
  if (const Place owner = FindOwner(dependent, reference); owner.table != nullptr) {
    return Awaits(owner.object(), kForegroundFinalizer) ? OwnerState::kWaiting : OwnerState::kAlive;
  }
  // Nobody can tell that an owner is gone if its kind is unknown, or if it would need a namespace
  // and its dependent has none.
  const std::vector<Table*> tables =
      store_.TablesOf(OwnerView(reference).group(), OwnerView(reference).kind());
  if (tables.empty() || families_.at(reference["uid"]).presumed) return OwnerState::kAlive;
  const Kind* kind = store_.KindOf(*tables.front());
  const bool out_of_reach =
      kind != nullptr && kind->resource.namespaced && dependent.key.ns.str().empty();
  return out_of_reach ? OwnerState::kAlive : OwnerState::kGone;
}

}  // namespace kstage::embedded
