#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/runtime.h"
#include "stage/memo.h"
#include "stage/observer.h"
#include "stage/relation.h"
#include "stage/stage.h"
#include "value/yaml_skeletons.h"

namespace kstage::stage {

// What keeps a Stage from working; no reason if nothing does.
struct Health {
  std::string reason;
  std::string message;

  bool operator==(const Health&) const = default;
};

// Stands for one object on which a Stage is failing.
class FailureMark {
 public:
  explicit FailureMark(Task on_end) : on_end_(std::move(on_end)) {}
  ~FailureMark() { on_end_(); }

 private:
  Task on_end_;
};

// A Stage while it is loaded: its relations on the cache, its health, and its reports.
class ActiveStage {
 public:
  struct Callbacks {
    // The Stage has begun or ceased to wait or to be suspended.
    std::function<void()> on_availability;
    std::function<void()> on_health;
  };

  // Without `memos`, each expression is evaluated every time.
  ActiveStage(StagePtr stage, uint64_t id, Runtime& runtime, Observer& observer,
              Callbacks callbacks, Memos* memos = nullptr);

  const Stage& stage() const { return *stage_; }
  const StagePtr& shared() const { return stage_; }
  // Differs between any two loadings, also of one name.
  uint64_t id() const { return id_; }
  // Follows from the name alone, for random draws.
  uint64_t salt() const { return salt_; }
  Relation& relation(size_t entry) { return relations_[entry]; }
  // Null where there is none.
  Memo* memo_of_clause(size_t index) const { return clause_memos_[index].get(); }
  Memo* memo_of_variable(size_t index) const { return variable_memos_[index].get(); }
  Memo* memo_of_step(size_t index) const { return step_memos_[index].get(); }
  // For what its templates put out.
  YamlSkeletons& outputs() { return outputs_; }

  // One of its kinds is not served, or is forbidden.
  bool suspended() const { return suspended_; }
  // It is not suspended, but one of its kinds has not been listed yet.
  bool waiting() const { return waiting_; }
  Health health() const;

  void ReportFiring(const Value& inputs, const Value& cause, std::span<const Change> changes);
  void ReportFault(const Fault& fault, const Value& object);
  // Once for each field that the server leaves out of the Stage's writes.
  void ReportDropped(const std::string& field, const Value& target);
  // While muted, faults are neither counted nor reported: for evaluations that only look.
  void MuteFaults(bool muted) { faults_muted_ = muted; }
  void CountRetry() const { retries_.Increment(); }
  // For a failure that should have passed by now.
  void ReportSetback(const Value& target, const std::string& cause);
  // The Stage counts as failing for as long as the returned mark is kept.
  [[nodiscard]] std::unique_ptr<FailureMark> ReportFailure(Problem::Kind kind, const Value& target,
                                                           const std::string& cause);

 private:
  void UpdateAvailability();
  // Whether a problem of this kind gets a line in the log now; if so, how many have not before.
  std::optional<int> TakeLogTurn(Problem::Kind kind);
  void Report(Problem::Kind kind, std::optional<int> skipped, std::string message);

  StagePtr stage_;
  uint64_t id_;
  uint64_t salt_;
  Runtime& runtime_;
  Observer& observer_;
  Callbacks callbacks_;
  std::deque<Collection::Listener> kinds_;
  std::deque<Relation> relations_;
  std::vector<std::shared_ptr<Memo>> clause_memos_;
  std::vector<std::shared_ptr<Memo>> variable_memos_;
  std::vector<std::shared_ptr<Memo>> step_memos_;
  YamlSkeletons outputs_;
  bool suspended_ = false;
  bool waiting_ = true;
  bool faults_muted_ = false;
  std::string suspension_;
  int failing_objects_ = 0;
  std::string failure_;
  std::set<std::string> dropped_;

  struct LogTurn {
    Time next = Time::min();
    int skipped = 0;
  };
  std::array<LogTurn, 3> log_turns_;
  Time next_setback_log_ = Time::min();
  Counter fired_;
  Counter failed_;
  Counter retries_;
  Counter faults_;
  Gauge suspended_gauge_;
  Lifetime lifetime_;
};

}  // namespace kstage::stage
