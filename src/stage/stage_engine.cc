#include "stage/stage_engine.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/log.h"

namespace kstage::stage {

StageEngine::StageEngine(Runtime& runtime, Host& host, Observer* observer)
    : runtime_(runtime), host_(host), observer_(observer), start_time_(runtime.executor().Now()) {}

StageEngine::~StageEngine() { on_health_ = nullptr; }

void StageEngine::SetStages(const std::vector<StagePtr>& stages) {
  // The old ones go last, so that the collections which both need stay open.
  std::map<std::string, std::unique_ptr<ActiveStage>> old = std::exchange(stages_, {});
  std::set<KindRef> changed;
  ignored_.clear();
  for (const StagePtr& stage : stages) {
    if (!stage->has_selector) {
      ignored_.push_back(stage);
      continue;
    }
    std::string key = stage->name;
    while (stages_.contains(key)) key += '+';
    const auto kept = old.find(key);
    if (kept != old.end() && kept->second->shared() == stage) {
      stages_.insert(old.extract(kept));
    } else {
      stages_[key] = Activate(stage);
      changed.insert(stage->kind);
    }
  }
  for (const auto& [name, stage] : old) changed.insert(stage->stage().kind);

  std::map<KindRef, Scheduler::Lanes> kinds;
  std::set<KindRef> related;
  bool any_applies = false;
  for (const auto& [name, active] : stages_) {
    const Stage& stage = active->stage();
    kinds[stage.kind][stage.lane].push_back(active.get());
    for (const Entry& entry : stage.entries) related.insert(entry.kind);
    any_applies |= stage.applies();
  }
  std::erase_if(schedulers_, [&](const auto& entry) { return !kinds.contains(entry.first); });
  for (auto& [kind, lanes] : kinds) {
    const LaneContext context{runtime_, host_, loops_, start_time_};
    Scheduler& scheduler = schedulers_.try_emplace(kind, kind, context).first->second;
    scheduler.SetStages(std::move(lanes), /*isolated=*/!any_applies && !related.contains(kind));
    if (changed.contains(kind)) scheduler.WakeAll();
  }
  old.clear();
  memos_.Prune();
}

std::unique_ptr<ActiveStage> StageEngine::Activate(const StagePtr& stage) {
  ActiveStage::Callbacks callbacks{
      .on_availability =
          [this, kind = stage->kind] {
            if (const auto found = schedulers_.find(kind); found != schedulers_.end()) {
              found->second.WakeAll();
            }
          },
      .on_health =
          [this, name = stage->name] {
            if (on_health_) on_health_(name);
          },
  };
  Observer& observer = *this;
  return std::make_unique<ActiveStage>(stage, ++last_id_, runtime_, observer, std::move(callbacks),
                                       &memos_);
}

const ActiveStage* StageEngine::Find(const std::string& name) const {
  const auto found = stages_.find(name);
  return found == stages_.end() ? nullptr : found->second.get();
}

const Scheduler* StageEngine::FindScheduler(const KindRef& kind) const {
  const auto found = schedulers_.find(kind);
  return found == schedulers_.end() ? nullptr : &found->second;
}

void StageEngine::OnFiring(const Firing& firing) {
  if (observer_ != nullptr) observer_->OnFiring(firing);
}

void StageEngine::OnProblem(const Problem& problem) {
  if (problem.kind == Problem::Kind::kSuspended) {
    if (suspensions_.empty())
      runtime_.executor().Post(lifetime_.Guard([this] { LogSuspensions(); }));
    suspensions_[problem.message].push_back(fmt::format("\"{}\"", problem.stage));
  }
  if (observer_ != nullptr) observer_->OnProblem(problem);
}

void StageEngine::LogSuspensions() {
  for (const auto& [cause, names] : std::exchange(suspensions_, {})) {
    Log(LogLevel::kWarning, "{} {} {} suspended: {}", names.size() == 1 ? "Stage" : "Stages",
        fmt::join(names, ", "), names.size() == 1 ? "is" : "are", cause);
  }
}

}  // namespace kstage::stage
