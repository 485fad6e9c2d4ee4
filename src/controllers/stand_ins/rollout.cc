#include "controllers/stand_ins/rollout.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <utility>

namespace kstage::stand_ins {
namespace {

using Set = Rollout::Set;

// Resizes each set as the total has been, and leaves the remainder to the largest.
void ScaleInProportion(std::vector<Set*> sets, int64_t total, int64_t allowed) {
  int64_t left = allowed - total;
  if (left > 0) std::ranges::reverse(sets);  // Among equals the newer grows, and the older shrinks.
  std::ranges::stable_sort(sets, std::greater(), &Set::size);
  const bool grows = left > 0;
  for (Set* set : sets) {
    const int64_t noted = set->note(kMostNote);
    const double ratio =
        static_cast<double>(allowed) / static_cast<double>(noted > 0 ? noted : total);
    const int64_t share = std::llround(static_cast<double>(set->size) * ratio) - set->size;
    const int64_t change = left == 0 ? 0 : grows ? std::min(share, left) : std::max(share, left);
    set->size += change;
    left -= change;
  }
  sets.front()->size = std::max<int64_t>(sets.front()->size + left, 0);
}

}  // namespace

Set::Set(Value replica_set) : object(std::move(replica_set)), size(view().replicas()) {}

int64_t Set::note(std::string_view key) const {
  const std::string_view text = view().annotation(key);
  int32_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

int64_t Set::available() const { return std::min(size, view().counts().available()); }

Rollout::Rollout(WorkloadView deployment, Set current, std::vector<Set> old)
    : replicas(deployment.replicas()),
      recreates(deployment.strategy().type() == "Recreate"),
      current(std::move(current)),
      old(std::move(old)) {
  if (recreates || replicas == 0) return;
  const StrategyView limits = deployment.strategy();
  max_surge = Portion(limits.max_surge(), replicas, /*round_up=*/true);
  max_unavailable =
      std::min(Portion(limits.max_unavailable(), replicas, /*round_up=*/false), replicas);
  if (max_surge == 0 && max_unavailable == 0) max_unavailable = 1;
}

int64_t Rollout::TotalSize() const {
  int64_t total = current.size;
  for (const Set& set : old) total += set.size;
  return total;
}

int64_t Rollout::Total(int64_t (ReplicaCounts::*count)() const) const {
  int64_t total = std::invoke(count, current.view().counts());
  for (const Set& set : old) total += std::invoke(count, set.view().counts());
  return total;
}

bool Rollout::IsRescaled() const {
  const auto is_behind = [&](const Set& set) {
    return set.size > 0 && set.view().annotations().has(kDesiredNote) &&
           set.note(kDesiredNote) != replicas;
  };
  return is_behind(current) || std::ranges::any_of(old, is_behind);
}

void Rollout::Rescale() {
  std::vector<Set*> sets;
  sets.reserve(old.size() + 1);
  for (Set& set : old) sets.push_back(&set);
  if (!current.object.is_null()) sets.push_back(&current);
  if (sets.empty()) return;
  Set* newest = sets.back();
  std::erase_if(sets, [](const Set* set) { return set->size == 0; });
  if (sets.size() <= 1) {
    (sets.empty() ? newest : sets.front())->size = replicas;
  } else if (current.size == replicas && current.available() == replicas) {
    for (Set& set : old) set.size = 0;
  } else if (!recreates && IsRescaled()) {
    ScaleInProportion(sets, TotalSize(), replicas + max_surge);
  }
}

void Rollout::RollOn() {
  const int64_t room = std::max<int64_t>(replicas + max_surge - TotalSize(), 0);
  const int64_t next = std::min(current.size + room, replicas);
  if (std::exchange(current.size, next) != next) return;

  // Old pods may go as long as enough would be left if no new one ever became available. Those that
  // are unavailable go first.
  int64_t spare = TotalSize() - (replicas - max_unavailable) - (current.size - current.available());
  for (const bool only_unavailable : {true, false}) {
    for (Set& set : old) {
      const int64_t most = only_unavailable ? set.size - set.available() : set.size;
      const int64_t cut = std::max<int64_t>(std::min(spare, most), 0);
      set.size -= cut;
      spare -= cut;
    }
  }
}

}  // namespace kstage::stand_ins
