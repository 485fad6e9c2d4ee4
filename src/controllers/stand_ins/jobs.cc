#include "controllers/stand_ins/jobs.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "controllers/stand_ins/index_ranges.h"

namespace kstage::stand_ins {
namespace {

constexpr Duration kFirstBackoff = 10s;
constexpr Duration kLongestBackoff = 10min;

// The failures since a Job's last success, which set its back-off.
struct Streak {
  int64_t succeeded = 0;
  int64_t failed = 0;
  int64_t length = 0;
  Time last_failure;
};

Value WithIndexVariable(const Value& containers) {
  constexpr std::string_view kName = "JOB_COMPLETION_INDEX";
  const Value variable = Value::Object({{"name", kName}})
                             .WithPath({"valueFrom", "fieldRef", "fieldPath"},
                                       fmt::format("metadata.labels['{}']", kCompletionIndex));
  Value result;
  for (const Value& container : containers.items()) {
    const Value& env = ContainerView(container).env();
    const bool has_it = !FindBy(env.items(), "name", kName).is_null();
    result = result.Appended(has_it ? container : container.With("env", env.Appended(variable)));
  }
  return result;
}

Value WithIndex(const Value& pod, std::string_view job, int64_t index) {
  const std::string number = std::to_string(index);
  // The index must survive when the name is cut to length.
  constexpr size_t kLongestPrefix = 56;
  const std::string_view prefix = job.substr(0, kLongestPrefix - number.size());
  Value spec = PodView(pod).spec().With("hostname", fmt::format("{}-{}", job, number));
  for (const char* list : {"initContainers", "containers"}) {
    if (spec.has(list)) spec = spec.With(list, WithIndexVariable(spec[list]));
  }
  return pod.With("spec", spec)
      .WithPath({"metadata", "generateName"}, fmt::format("{}-{}-", prefix, number))
      .WithPath({"metadata", "labels", kCompletionIndex}, number)
      .WithPath({"metadata", "annotations", kCompletionIndex}, number);
}

void ExpireIfDue(Turn& turn) {
  const JobView job(turn.object);
  if (!job.seconds_to_live()) return;
  const ConditionView end = job.condition(job.complete() ? "Complete" : "Failed");
  const Time due =
      SaturatingAdd(end.since().value_or(Time()), std::chrono::seconds(*job.seconds_to_live()));
  if (turn.now < due) return turn.RevisitBy(due);
  turn.Add(Write::To(turn.object, Write::Action::kDelete,
                     Value::Object({{"propagationPolicy", "Foreground"}})));
}

class JobTurn {
 public:
  JobTurn(Turn& turn, const Family& family)
      : turn_(turn),
        job_(turn.object),
        family_(family),
        streak_(turn.Remembered<Streak>()),
        status_(job_.status()),
        conditions_(job_.conditions()),
        started_(job_.started()),
        done_(job_.completed_indexes(), job_.completions().value_or(0)) {}

  void Run() {
    CountEndedPods();
    NoteSuspension();
    if (!Holds("FailureTarget") && !Holds("SuccessCriteriaMet")) Judge();
    if (Holds("FailureTarget") || Holds("SuccessCriteriaMet")) {
      WindDown();
    } else {
      Staff();
    }
    if (!conditions_.is_null()) status_ = status_.With("conditions", conditions_);
    turn_.SetStatus(status_.With("active", family_.active())
                        .With("ready", family_.ready())
                        .With("terminating", family_.terminating()));
  }

 private:
  // A pod is listed in the status, then loses its finalizer, and then moves from the list to the
  // count. So it is counted once, whichever write is the last to succeed.
  int64_t Count(const char* outcome, const std::vector<const PodFacts*>& pods) {
    std::vector<Value> listed;
    listed.reserve(pods.size());
    for (const PodFacts* pod : pods) listed.push_back(pod->uid);
    const absl::flat_hash_set<Value> held(listed.begin(), listed.end());
    const int64_t count = job_.counted(outcome) +
                          std::ranges::count_if(job_.uncounted(outcome), [&](const Value& uid) {
                            return !held.contains(uid);
                          });
    status_ = status_.With(outcome, count)
                  .WithPath({"uncountedTerminatedPods", outcome}, Value::Array(listed));
    return count + std::ssize(listed);
  }

  void CountEndedPods() {
    const auto as_failed = job_.uncounted("failed");
    const absl::flat_hash_set<Value> listed_as_failed(as_failed.begin(), as_failed.end());
    std::vector<const PodFacts*> succeeded;
    std::vector<const PodFacts*> failed;
    for (const PodFacts* pod : family_.uncounted()) {
      if (pod->phase != PodPhase::kSucceeded || listed_as_failed.contains(pod->uid)) {
        failed.push_back(pod);
      } else if (job_.indexed()) {
        done_.Add(pod->ordinal);
      } else {
        succeeded.push_back(pod);
      }
      LetGo(*pod);
    }
    failed_ = Count("failed", failed);
    succeeded_ = job_.indexed() ? done_.size() : Count("succeeded", succeeded);
    if (job_.indexed()) {
      status_ = status_.With("succeeded", succeeded_).With("completedIndexes", done_.ToString());
    }
    if (std::exchange(streak_.succeeded, succeeded_) < succeeded_) streak_.length = 0;
    if (const int64_t more = failed_ - std::exchange(streak_.failed, failed_); more > 0) {
      streak_.length += more;
      streak_.last_failure = turn_.now;
    }
  }

  void LetGo(const PodFacts& pod) {
    turn_.Add(RemoveJobFinalizer({turn_.view.ns(), pod.name.str()}, pod.uid));
  }

  bool Holds(std::string_view type) const { return ConditionView::In(conditions_, type).is_true(); }

  void SetCondition(const Condition& condition) {
    conditions_ = WithCondition(
        conditions_, condition.Since(turn_.now).With("lastProbeTime", FormatTime(turn_.now)));
  }

  void NoteSuspension() {
    const bool was = Holds("Suspended");
    if (job_.suspended() && !was)
      SetCondition({"Suspended", true, "JobSuspended", "It is suspended"});
    if (job_.suspended()) return;
    if (was) SetCondition({"Suspended", false, "JobResumed", "It is resumed"});
    if (started_ && !was) return;
    started_ = std::chrono::floor<std::chrono::seconds>(turn_.now);
    status_ = status_.With("startTime", FormatTime(turn_.now));
  }

  bool IsPastDeadline() {
    const std::optional<int64_t> seconds = job_.deadline_seconds();
    if (!seconds || job_.suspended()) return false;
    constexpr int64_t kLongest = std::chrono::floor<std::chrono::seconds>(Duration::max()).count();
    const Time deadline =
        SaturatingAdd(started_.value_or(turn_.now),
                      std::chrono::seconds(std::clamp<int64_t>(*seconds, 0, kLongest)));
    if (turn_.now < deadline) turn_.RevisitBy(deadline);
    return turn_.now >= deadline;
  }

  void Judge() {
    const int64_t limit = job_.backoff_limit();
    const bool restarts = job_.pod_template().pod_spec().restart_policy() == "OnFailure";
    const int64_t needed = job_.completions().value_or(1);
    if (failed_ > limit || (restarts && family_.restarts() >= std::max<int64_t>(limit, 1))) {
      SetCondition({"FailureTarget", true, "BackoffLimitExceeded", "Its pods failed too often"});
    } else if (IsPastDeadline()) {
      SetCondition({"FailureTarget", true, "DeadlineExceeded", "It ran past its deadline"});
    } else if (succeeded_ >= needed && family_.active() == 0) {
      SetCondition({"SuccessCriteriaMet", true, "CompletionsReached", "Enough pods succeeded"});
    }
  }

  // The pods that are deleted here count as failed.
  void WindDown() {
    for (const PodFacts* pod : family_.LeastWorth(family_.active())) turn_.DeletePod(*pod);
    if (family_.active() + family_.terminating() > 0 || !family_.uncounted().empty()) return;
    const bool failed = Holds("FailureTarget");
    const ConditionView cause =
        ConditionView::In(conditions_, failed ? "FailureTarget" : "SuccessCriteriaMet");
    SetCondition({failed ? "Failed" : "Complete", true, cause.reason(), cause.message()});
    if (!failed) status_ = status_.With("completionTime", FormatTime(turn_.now));
  }

  int64_t Wanted() const {
    const int64_t parallelism = std::max<int64_t>(job_.parallelism(), 0);
    if (job_.suspended()) return 0;
    if (!job_.completions()) {
      return succeeded_ > 0 ? std::min(family_.active(), parallelism) : parallelism;
    }
    return std::clamp<int64_t>(job_.completions().value_or(0) - succeeded_, 0, parallelism);
  }

  void Staff() {
    const int64_t missing = Wanted() - family_.active();
    if (missing < 0) {
      for (const PodFacts* pod : family_.LeastWorth(-missing)) {
        LetGo(*pod);  // It is not to count as failed.
        turn_.DeletePod(*pod);
      }
    }
    if (missing <= 0) return;
    if (streak_.length > 0) {
      const int64_t factor = int64_t{1} << std::min<int64_t>(streak_.length - 1, 16);
      const Time due = streak_.last_failure + std::min(kFirstBackoff * factor, kLongestBackoff);
      if (turn_.now < due) return turn_.RevisitBy(due);
    }
    CreatePods(missing);
  }

  void CreatePods(int64_t count) {
    Value pod = NewPod(turn_.object, job_.pod_template());
    pod = pod.WithPath({"metadata", "finalizers"},
                       Value::Array(PodView(pod).finalizers()).Appended(kJobFinalizer));
    const int64_t size = std::max(job_.completions().value_or(0), job_.parallelism());
    for (int64_t index = 0; count > 0 && turn_.MayCreatePod(size); --count) {
      if (!job_.indexed()) {
        turn_.CreatePod(pod);
        continue;
      }
      index = done_.NextMissing(index);
      while (family_.HasOrdinal(index)) index = done_.NextMissing(index + 1);
      if (index >= job_.completions().value_or(0)) return;
      turn_.CreatePod(WithIndex(pod, turn_.view.name(), index++));
    }
  }

  Turn& turn_;
  JobView job_;
  const Family& family_;
  Streak& streak_;
  Value status_;
  Value conditions_;
  std::optional<Time> started_;
  IndexRanges done_;
  // With those that are listed and not yet counted.
  int64_t succeeded_ = 0;
  int64_t failed_ = 0;
};

}  // namespace

Write RemoveJobFinalizer(const ObjectKey& pod, const Value& uid) {
  return {.action = Write::Action::kFinalizers,
          .kind = kPod,
          .key = pod,
          .uid = uid,
          .body = Value::Object({{"remove", Value::Array({kJobFinalizer})}})};
}

void ReconcileJob(Turn& turn, Pods& pods) {
  const JobView job(turn.object);
  if (job.terminating()) return;
  if (job.finished()) return ExpireIfDue(turn);
  if (!job.managed_elsewhere()) JobTurn(turn, pods.FamilyOf(job, turn.reader)).Run();
}

}  // namespace kstage::stand_ins
