#include "stage/scheduler.h"

#include <algorithm>
#include <utility>

namespace kstage::stage {

Scheduler::Scheduler(const KindRef& kind, LaneContext context)
    : kind_(kind),
      context_(context),
      controller_(context.runtime, "stages of " + kind.ToString(), Priority::kNormal,
                  std::bind_front(&Scheduler::Reconcile, this)),
      objects_(context.runtime.cache().Open(kind, {.ours_only = true}),
               {.on_change = [this](const ObjectKey& key, const Value&, const Value&) {
                 // Until the kind has synced, the wake-up that follows does for all.
                 if (objects_->synced() || targets_.contains(key)) controller_.Wake(key);
               }}) {
  context_.host.Prepare(kind);
}

void Scheduler::SetStages(Lanes lanes, bool isolated) {
  isolated_ = isolated;
  lanes_ = std::move(lanes);
}

void Scheduler::WakeAll() {
  if (std::exchange(waking_all_, true)) return;
  context_.runtime.executor().Post(lifetime_.Guard([this] {
    waking_all_ = false;
    if (!objects_->synced()) return;
    for (const ObjectKey& key : objects_->Keys()) controller_.Wake(key);
  }));
}

const Lane* Scheduler::FindLane(const ObjectKey& key, const std::string& lane) const {
  const auto target = targets_.find(key);
  if (target == targets_.end()) return nullptr;
  const auto found = target->second.lanes.find(lane);
  return found == target->second.lanes.end() ? nullptr : &found->second;
}

Occasion Scheduler::OccasionFor(const Value& target, Reader& reader) const {
  const ObjectView view(target);
  return {.target = target,
          .now = context_.runtime.executor().Now(),
          .random =
              context_.runtime.random().Fork(view.uid().str()).Fork(view.resource_version().str()),
          .reader = reader};
}

Plan Scheduler::Reconcile(const Visit& visit) {
  const Value& object = objects_->Find(visit.key);
  if (object.is_null() || !context_.host.Manages(kind_, object, visit.reader)) {
    Drop(visit.key);
    return {};
  }
  Target& target = targets_[visit.key];
  if (target.uid != ObjectView(object).uid()) target = {.uid = ObjectView(object).uid()};
  if (const Duration steps = context_.runtime.executor().clock_steps();
      steps != target.clock_steps) {
    for (auto& [name, lane] : target.lanes) lane.FollowClockStep(steps - target.clock_steps);
    target.clock_steps = steps;
  }
  Plan plan = Run(visit.key, target, OccasionFor(object, visit.reader), visit.cause);
  if (target.lanes.empty()) Drop(visit.key);
  return plan;
}

Plan Scheduler::Run(const ObjectKey& key, Target& target, const Occasion& occasion,
                    const Value& cause) {
  std::erase_if(target.lanes, [&](const auto& lane) { return !lanes_.contains(lane.first); });
  std::vector<std::pair<const std::string*, Lane::Turn>> turns;
  for (const auto& [name, stages] : lanes_) {
    // Most evaluations leave nothing to remember, and then no lane is allocated.
    Lane fresh;
    const auto known = target.lanes.find(name);
    Lane& lane = known == target.lanes.end() ? fresh : known->second;
    if (auto turn = lane.Decide(stages, occasion, cause))
      turns.emplace_back(&name, *std::move(turn));
    if (lane.empty()) {
      target.lanes.erase(name);
    } else if (&lane == &fresh) {
      target.lanes.emplace(name, std::move(fresh));
    }
  }
  while (!turns.empty()) {
    auto& [name, turn] = *std::ranges::min_element(turns, {}, [](auto& t) { return t.second.due; });
    if (turn.due > occasion.now) return {.revisit = turn.due};
    auto writes = target.lanes.at(*name).Begin(turn, context_);
    if (!writes) continue;
    return {.writes = *std::move(writes),
            .on_done =
                [this, key, name = *name](PlanResult result) {
                  const auto stages = lanes_.find(name);
                  targets_.at(key).lanes.at(name).Finish(
                      stages == lanes_.end() ? Lane::Stages() : stages->second, std::move(result),
                      context_);
                },
            .allowed =
                [this, object = occasion.target] {
                  return context_.host.HoldsLeaseFor(kind_, object);
                }};
  }
  return {};
}

void Scheduler::Drop(const ObjectKey& key) {
  const auto dropped = targets_.extract(key);
  if (dropped && isolated_) context_.loops.Forget(dropped.mapped().uid);
}

}  // namespace kstage::stage
