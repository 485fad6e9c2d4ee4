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

bool Holds(const Value& job, std::string_view condition) {
  return ObjectView(job).condition(condition)["status"].str() == "True";
}

Value WithIndexVariable(const Value& containers) {
  const Value variable = Value::Object({{"name", "JOB_COMPLETION_INDEX"}})
                             .WithPath({"valueFrom", "fieldRef", "fieldPath"},
                                       fmt::format("metadata.labels['{}']", kCompletionIndex));
  Value result;
  for (const Value& container : containers.items()) {
    const Value& env = container["env"];
    const bool has_it = std::ranges::contains(env.items(), variable["name"],
                                              [](const Value& entry) { return entry["name"]; });
    result = result.Appended(has_it ? container : container.With("env", env.Appended(variable)));
  }
  return result;
}

Value WithIndex(const Value& pod, std::string_view job, int64_t index) {
  const std::string number = std::to_string(index);
  // The index must survive when the name is cut to length.
  constexpr size_t kLongestPrefix = 56;
  const std::string_view prefix = job.substr(0, kLongestPrefix - number.size());
  Value spec = pod["spec"].With("hostname", fmt::format("{}-{}", job, number));
  for (const char* list : {"initContainers", "containers"}) {
    if (spec.has(list)) spec = spec.With(list, WithIndexVariable(spec[list]));
  }
  return pod.With("spec", spec)
      .WithPath({"metadata", "generateName"}, fmt::format("{}-{}-", prefix, number))
      .WithPath({"metadata", "labels", kCompletionIndex}, number)
      .WithPath({"metadata", "annotations", kCompletionIndex}, number);
}

void ExpireIfDue(Turn& turn) {
  const Value& ttl = turn.spec["ttlSecondsAfterFinished"];
  if (ttl.is_null()) return;
  const Value& end = turn.view.condition(Holds(turn.object, "Complete") ? "Complete" : "Failed");
  const Time due = SaturatingAdd(ParseTime(end["lastTransitionTime"].str()).value_or(Time()),
                                 std::chrono::seconds(ttl.integer()));
  if (turn.now < due) return turn.RevisitBy(due);
  turn.Add(Write::To(turn.object, Write::Action::kDelete,
                     Value::Object({{"propagationPolicy", "Foreground"}})));
}

class JobTurn {
 public:
  JobTurn(Turn& turn, const Family& family, Jobs::Streak& streak)
      : turn_(turn),
        family_(family),
        streak_(streak),
        completions_(turn.spec["completions"]),
        indexed_(turn.spec["completionMode"].str() == "Indexed"),
        suspended_(turn.spec["suspend"].boolean()),
        status_(turn.view.status()),
        done_(status_["completedIndexes"].str(), completions_.integer()) {}

  void Run() {
    CountEndedPods();
    NoteSuspension();
    if (!Holds(turn_.object, "FailureTarget") && !Holds(turn_.object, "SuccessCriteriaMet"))
      Judge();
    const Value failure = ConditionIfTrue("FailureTarget");
    const Value success = ConditionIfTrue("SuccessCriteriaMet");
    failure.is_null() && success.is_null() ? Staff() : WindDown(failure, success);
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
    const int64_t count =
        status_[outcome].integer() +
        std::ranges::count_if(status_["uncountedTerminatedPods"][outcome].items(),
                              [&](const Value& uid) { return !held.contains(uid); });
    status_ = status_.With(outcome, count)
                  .WithPath({"uncountedTerminatedPods", outcome}, Value::Array(listed));
    return count + std::ssize(listed);
  }

  void CountEndedPods() {
    const auto as_failed = status_["uncountedTerminatedPods"]["failed"].items();
    const absl::flat_hash_set<Value> listed_as_failed(as_failed.begin(), as_failed.end());
    std::vector<const PodFacts*> succeeded;
    std::vector<const PodFacts*> failed;
    for (const PodFacts* pod : family_.uncounted()) {
      if (pod->phase != PodFacts::Phase::kSucceeded || listed_as_failed.contains(pod->uid)) {
        failed.push_back(pod);
      } else {
        indexed_ ? done_.Add(pod->ordinal) : succeeded.push_back(pod);
      }
      LetGo(*pod);
    }
    failed_ = Count("failed", failed);
    succeeded_ = indexed_ ? done_.size() : Count("succeeded", succeeded);
    if (indexed_) {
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

  Value ConditionIfTrue(std::string_view type) const {
    for (const Value& condition : status_["conditions"].items()) {
      if (condition["type"].str() == type && condition["status"].str() == "True") return condition;
    }
    return {};
  }

  void SetCondition(const char* type, const char* status, const Value& reason,
                    const Value& message) {
    const Value now = FormatTime(turn_.now);
    const Value condition = Value::Object({{"type", type},
                                           {"status", status},
                                           {"reason", reason},
                                           {"message", message},
                                           {"lastProbeTime", now},
                                           {"lastTransitionTime", now}});
    status_ = status_.With("conditions", WithCondition(status_["conditions"], condition));
  }

  void NoteSuspension() {
    const bool was = Holds(turn_.object, "Suspended");
    if (suspended_ && !was) SetCondition("Suspended", "True", "JobSuspended", "It is suspended");
    if (suspended_) return;
    if (was) SetCondition("Suspended", "False", "JobResumed", "It is resumed");
    if (was || !status_.has("startTime"))
      status_ = status_.With("startTime", FormatTime(turn_.now));
  }

  bool IsPastDeadline() {
    const Value& seconds = turn_.spec["activeDeadlineSeconds"];
    if (seconds.is_null() || suspended_) return false;
    constexpr int64_t kLongest = std::chrono::floor<std::chrono::seconds>(Duration::max()).count();
    const Time deadline =
        SaturatingAdd(ParseTime(status_["startTime"].str()).value_or(turn_.now),
                      std::chrono::seconds(std::clamp<int64_t>(seconds.integer(), 0, kLongest)));
    if (turn_.now < deadline) turn_.RevisitBy(deadline);
    return turn_.now >= deadline;
  }

  void Judge() {
    const int64_t limit = turn_.spec["backoffLimit"].integer();
    const bool restarts = turn_.spec["template"]["spec"]["restartPolicy"].str() == "OnFailure";
    const int64_t needed = completions_.is_null() ? 1 : completions_.integer();
    if (failed_ > limit || (restarts && family_.restarts() >= std::max<int64_t>(limit, 1))) {
      SetCondition("FailureTarget", "True", "BackoffLimitExceeded", "Its pods failed too often");
    } else if (IsPastDeadline()) {
      SetCondition("FailureTarget", "True", "DeadlineExceeded", "It ran past its deadline");
    } else if (succeeded_ >= needed && family_.active() == 0) {
      SetCondition("SuccessCriteriaMet", "True", "CompletionsReached", "Enough pods succeeded");
    }
  }

  // The pods that are deleted here count as failed.
  void WindDown(const Value& failure, const Value& success) {
    for (const PodFacts* pod : family_.LeastWorth(family_.active())) turn_.DeletePod(*pod);
    if (family_.active() + family_.terminating() > 0 || !family_.uncounted().empty()) return;
    if (!failure.is_null()) {
      return SetCondition("Failed", "True", failure["reason"], failure["message"]);
    }
    SetCondition("Complete", "True", success["reason"], success["message"]);
    status_ = status_.With("completionTime", FormatTime(turn_.now));
  }

  int64_t Wanted() const {
    const int64_t parallelism = std::max<int64_t>(turn_.spec["parallelism"].integer(), 0);
    if (suspended_) return 0;
    if (completions_.is_null()) {
      return succeeded_ > 0 ? std::min(family_.active(), parallelism) : parallelism;
    }
    return std::clamp<int64_t>(completions_.integer() - succeeded_, 0, parallelism);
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
    Value pod = NewPod(turn_.object, turn_.spec["template"]);
    pod = pod.WithPath({"metadata", "finalizers"},
                       pod["metadata"]["finalizers"].Appended(kJobFinalizer));
    const int64_t size = std::max(completions_.integer(), turn_.spec["parallelism"].integer());
    for (int64_t index = 0; count > 0 && turn_.MayCreatePod(size); --count) {
      if (!indexed_) {
        turn_.CreatePod(pod);
        continue;
      }
      index = done_.NextMissing(index);
      while (family_.HasOrdinal(index)) index = done_.NextMissing(index + 1);
      if (index >= completions_.integer()) return;
      turn_.CreatePod(WithIndex(pod, turn_.view.name(), index++));
    }
  }

  Turn& turn_;
  const Family& family_;
  Jobs::Streak& streak_;
  const Value& completions_;
  bool indexed_;
  bool suspended_;
  Value status_;
  IndexRanges done_;
  // With those that are listed and not yet counted.
  int64_t succeeded_ = 0;
  int64_t failed_ = 0;
};

}  // namespace

bool JobHasFinished(const Value& job) { return Holds(job, "Complete") || Holds(job, "Failed"); }

Write RemoveJobFinalizer(const ObjectKey& pod, const Value& uid) {
  return {.action = Write::Action::kFinalizers,
          .kind = kPod,
          .key = pod,
          .uid = uid,
          .body = Value::Object({{"remove", Value::Array({kJobFinalizer})}})};
}

Jobs::Jobs(Runtime& runtime, const std::shared_ptr<Collection>& jobs, Pods& pods)
    : pods_(pods),
      controller_(runtime, jobs, std::bind_front(&Jobs::Reconcile, this)),
      jobs_(jobs, {.on_change = [this](const ObjectKey&, const Value& before, const Value& after) {
              if (after.is_null()) streaks_.erase(ObjectView(before).uid());
            }}) {}

void Jobs::Reconcile(Turn& turn) {
  const std::string_view manager = turn.spec["managedBy"].str();
  if (turn.view.terminating()) return;
  if (JobHasFinished(turn.object)) return ExpireIfDue(turn);
  if (!manager.empty() && manager != "kubernetes.io/job-controller") return;
  JobTurn(turn, pods_.families.Of(turn.object, turn.reader), streaks_[turn.view.uid()]).Run();
}

}  // namespace kstage::stand_ins
