#include "controllers/stand_ins/family.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "controllers/stand_ins/counts.h"

namespace kstage::stand_ins {
namespace {

// What counts before the crowding of a pod's node does.
auto Standing(const PodFacts* pod) {
  return std::tuple(pod->bound, pod->phase, pod->ready_since.has_value(), pod->deletion_cost);
}

}  // namespace

bool Family::ByWorth::operator()(const PodFacts* a, const PodFacts* b) const {
  if (Standing(a) != Standing(b)) return Standing(a) < Standing(b);
  return std::tuple(b->ready_since, b->restarts, b->created, b->serial) <
         std::tuple(a->ready_since, a->restarts, a->created, a->serial);
}

std::span<const PodFacts* const> Family::At(const Value& node) const {
  const auto found = by_home_.find(node);
  if (found == by_home_.end()) return {};
  return found->second;
}

std::vector<Value> Family::Homes() const {
  return std::ranges::to<std::vector>(by_home_ | std::views::keys);
}

int64_t Family::CountWithLabels(const Value& labels) const {
  int64_t total = 0;
  for (const auto& [set, count] : label_sets_) {
    const auto has = [&](const Value& key) { return set[key.str()] == labels[key.str()]; };
    if (std::ranges::all_of(labels.keys(), has)) total += count;
  }
  return total;
}

std::pair<int64_t, Time> Family::ReadyAfter(Time time) const {
  const auto first = ready_since_.upper_bound(time);
  int64_t count = 0;
  for (auto second = first; second != ready_since_.end(); ++second) count += second->second;
  return {count, count == 0 ? Time() : first->first};
}

std::vector<const PodFacts*> Family::LeastWorth(int64_t count) const {
  // Crowding changes with every pod, so it is weighed only among those near the front.
  constexpr int64_t kRunnersUp = 64;
  struct Candidate {
    const PodFacts* pod;
    int64_t crowd;
  };
  std::vector<Candidate> candidates;
  absl::flat_hash_map<Value, int64_t> crowds;
  for (const PodFacts* pod : by_worth_ | std::views::take(count + kRunnersUp)) {
    const auto [crowd, is_new] = crowds.try_emplace(pod->home);
    if (is_new) crowd->second = std::ranges::count_if(At(pod->home), &PodFacts::active);
    // Each pod that goes leaves its node less crowded for the next.
    candidates.push_back({pod, pod->bound ? crowd->second-- : 0});
  }
  std::ranges::stable_sort(candidates, {},
                           [](const Candidate& c) { return std::pair(Standing(c.pod), -c.crowd); });
  return std::ranges::to<std::vector>(candidates | std::views::take(count) |
                                      std::views::transform(&Candidate::pod));
}

void Family::Update(const Value& before, const Value& after) {
  PodFacts facts = PodFacts::Unpack(after);
  facts.serial = ++last_serial_;
  if (!before.is_null()) {
    const Value name = PodFacts::Unpack(before).name;
    if (const PodFacts& known = pods_.at(name); known.uid == facts.uid) facts.serial = known.serial;
    Remove(name);
  }
  if (!after.is_null()) Add(facts);
}

void Family::Add(const PodFacts& facts) {
  const PodFacts& pod = pods_[facts.name] = facts;
  if (!pod.home.is_null()) by_home_[pod.home].push_back(&pod);
  if (pod.active()) {
    by_worth_.insert(&pod);
  } else if (pod.has_job_finalizer) {
    uncounted_.insert(&pod);
  }
  Count(pod, 1);
}

void Family::Remove(const Value& name) {
  const PodFacts& pod = pods_.at(name);
  if (const auto home = by_home_.find(pod.home); home != by_home_.end()) {
    std::erase(home->second, &pod);
    if (home->second.empty()) by_home_.erase(home);
  }
  if (pod.active()) {
    by_worth_.erase(&pod);
  } else {
    uncounted_.erase(&pod);
  }
  Count(pod, -1);
  pods_.erase(name);
}

void Family::Count(const PodFacts& pod, int sign) {
  if (pod.is_member) roster_.Count(pod, sign);
  if (pod.terminating && !pod.ended()) terminating_ += sign;
  if (!pod.active()) return;
  restarts_ += sign * pod.restarts;
  AddToCount(label_sets_, pod.labels, sign);
  if (pod.ordinal >= 0) AddToCount(ordinals_, pod.ordinal, sign);
  if (!pod.ready_since) return;
  ready_ += sign;
  AddToCount(ready_since_, *pod.ready_since, sign);
}

}  // namespace kstage::stand_ins
