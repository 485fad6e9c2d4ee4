#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/runtime.h"
#include "stage/active_stage.h"
#include "stage/host.h"
#include "stage/loop_detector.h"
#include "stage/observer.h"
#include "stage/scheduler.h"

namespace kstage::stage {

// Runs a changing set of Stages, on whatever kinds they name.
class StageEngine final : private Observer {
 public:
  // The observer may be null.
  StageEngine(Runtime& runtime, Host& host, Observer* observer);
  ~StageEngine() override;

  // A Stage that is the same pointer as before is left undisturbed. Namesakes all run, as in KWOK.
  void SetStages(const std::vector<StagePtr>& stages);

  // Each gives null if there is none.
  const ActiveStage* Find(const std::string& name) const;
  const Scheduler* FindScheduler(const KindRef& kind) const;
  const std::map<std::string, std::unique_ptr<ActiveStage>>& stages() const { return stages_; }
  // Those that were given but have no selector.
  const std::vector<StagePtr>& ignored() const { return ignored_; }
  Time start_time() const { return start_time_; }

  // Called with the name of a Stage whose health may have changed. It may only queue work.
  void set_on_health(std::function<void(const std::string&)> callback) {
    on_health_ = std::move(callback);
  }

 private:
  void OnFiring(const Firing& firing) override;
  void OnProblem(const Problem& problem) override;
  std::unique_ptr<ActiveStage> Activate(const StagePtr& stage);
  void LogSuspensions();

  Runtime& runtime_;
  Host& host_;
  Observer* observer_;
  std::function<void(const std::string&)> on_health_;
  Time start_time_;
  LoopDetector loops_;
  Memos memos_;
  uint64_t last_id_ = 0;
  // The names of Stages that have just been suspended, by cause, so that each cause gets one line.
  std::map<std::string, std::vector<std::string>> suspensions_;
  std::map<std::string, std::unique_ptr<ActiveStage>> stages_;
  std::vector<StagePtr> ignored_;
  std::map<KindRef, Scheduler> schedulers_;
  Lifetime lifetime_;
};

}  // namespace kstage::stage
