#include "controllers/stand_ins/deployments.h"

#include <absl/strings/str_cat.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "controllers/stand_ins/rollout.h"

namespace kstage::stand_ins {
namespace {

using Set = Rollout::Set;

constexpr std::string_view kHashLabel = "pod-template-hash";

Value WithoutHash(WorkloadView workload) {
  return workload.pod_template().object().WithoutPath({"metadata", "labels", kHashLabel});
}

Rollout RolloutOf(const Turn& turn, const Index::Bucket& owned) {
  std::vector<Set> sets;
  for (const auto& [key, set] : owned) sets.emplace_back(set);
  std::ranges::stable_sort(sets, {}, [](const Set& set) {
    return std::pair(set.view().created(), set.note(kRevisionNote));
  });
  const Value wanted = WithoutHash(turn.view);
  const auto found =
      std::ranges::find(sets, wanted, [](const Set& set) { return WithoutHash(set.view()); });
  Set current{Value()};
  if (found != sets.end()) {
    current = *found;
    sets.erase(found);
  }
  return {turn.view, std::move(current), std::move(sets)};
}

Value RevisionOf(const Rollout& rollout) {
  int64_t revision = std::max<int64_t>(rollout.current.note(kRevisionNote), 1);
  for (const Set& set : rollout.old) revision = std::max(revision, set.note(kRevisionNote) + 1);
  return std::to_string(revision);
}

Value SizeNotes(const Rollout& rollout) {
  return Value::Object({{kDesiredNote, std::to_string(rollout.replicas)},
                        {kMostNote, std::to_string(rollout.replicas + rollout.max_surge)}});
}

// The current set has the Deployment's own annotations too, such as the cause of the change.
Value CurrentNotes(const Turn& turn, const Rollout& rollout) {
  const Value own =
      turn.view.annotations().Without("kubectl.kubernetes.io/last-applied-configuration");
  return Merged(own, SizeNotes(rollout)).With(kRevisionNote, RevisionOf(rollout));
}

Value NewReplicaSet(const Turn& turn, const Rollout& rollout, const std::string& hash) {
  const Value pod_template =
      turn.view.pod_template().object().WithPath({"metadata", "labels", kHashLabel}, hash);
  const Value metadata = Value::Object({{"name", fmt::format("{}-{}", turn.view.name(), hash)},
                                        {"labels", PodView(pod_template).labels()},
                                        {"annotations", CurrentNotes(turn, rollout)}});
  const Value spec =
      Value::Object({{"replicas", rollout.current.size},
                     {"minReadySeconds", turn.view.min_ready().count()},
                     {"selector", turn.view.selector().WithPath({"matchLabels", kHashLabel}, hash)},
                     {"template", pod_template}});
  return NewDependent(turn.object, kReplicaSet, metadata).With("spec", spec);
}

void Update(Turn& turn, const Set& set, const Value& notes, std::chrono::seconds min_ready) {
  const WorkloadView view = set.view();
  if (set.size == view.replicas() && min_ready == view.min_ready() &&
      Merged(view.annotations(), notes) == view.annotations()) {
    return;
  }
  const Value spec =
      Value::Object({{"replicas", set.size},
                     {"minReadySeconds", min_ready == 0s ? Value() : Value(min_ready.count())}});
  turn.Add(Write::To(set.object, Write::Action::kPatch,
                     Value::Object({{"spec", spec}}).WithPath({"metadata", "annotations"}, notes)));
}

void UpdateSets(Turn& turn, const Rollout& rollout) {
  for (const Set& set : rollout.old) {
    if (set.size == 0 && set.view().replicas() == 0) continue;
    Update(turn, set, SizeNotes(rollout), set.view().min_ready());
  }
  if (rollout.current.object.is_null()) return;
  Update(turn, rollout.current, CurrentNotes(turn, rollout), turn.view.min_ready());
  const Value revision = RevisionOf(rollout);
  if (turn.view.annotations()[kRevisionNote] == revision) return;
  // Through the status, or the annotation would raise the generation.
  turn.Add(Write::StatusPatch(
      turn.object, Value().WithPath({"metadata", "annotations", kRevisionNote}, revision)));
}

bool IsDrained(const Set& set) {
  const WorkloadView view = set.view();
  return view.replicas() == 0 && set.size == 0 && view.counts().total() == 0 &&
         view.observed_generation().integer() >= view.generation().integer();
}

void TrimHistory(Turn& turn, std::vector<Set> old) {
  std::erase_if(old, [](const Set& set) { return set.view().terminating(); });
  std::ranges::stable_sort(old, {}, [](const Set& set) { return set.note(kRevisionNote); });
  const int64_t kept = turn.view.history_limit();
  for (int64_t i = 0; i < std::ssize(old) - kept; ++i) {
    if (IsDrained(old[i])) turn.Add(Write::To(old[i].object, Write::Action::kDelete));
  }
}

bool IsComplete(const Rollout& rollout) {
  return !rollout.current.object.is_null() &&
         rollout.current.view().counts().total() == rollout.replicas &&
         rollout.Total(&ReplicaCounts::total) == rollout.replicas &&
         rollout.Total(&ReplicaCounts::available) == rollout.replicas;
}

bool HasProgressed(ReplicaCounts before, ReplicaCounts after) {
  const int64_t updated = after.updated() - before.updated();
  return updated > 0 || after.total() - before.total() < updated ||
         after.ready() > before.ready() || after.available() > before.available();
}

Value Stamped(const Turn& turn, const Condition& condition) {
  return condition.After(turn.view.condition(condition.type.str()), turn.now)
      .With("lastUpdateTime", FormatTime(turn.now));
}

Value AvailableCondition(const Turn& turn, const Rollout& rollout) {
  const Condition condition =
      rollout.Total(&ReplicaCounts::available) >= rollout.replicas - rollout.max_unavailable
          ? Condition{"Available", true, "MinimumReplicasAvailable",
                      "Enough replicas are available."}
          : Condition{"Available", false, "MinimumReplicasUnavailable",
                      "Too few replicas are available."};
  const ConditionView old = turn.view.condition("Available");
  return old.reason() == condition.reason.str() ? old.value() : Stamped(turn, condition);
}

// `created` names the ReplicaSet that this turn makes, if any.
Value ProgressingCondition(Turn& turn, const Rollout& rollout, ReplicaCounts counts,
                           std::string_view created) {
  const DeploymentView deployment(turn.object);
  const Value& old = deployment.condition("Progressing").value();
  const std::string_view was = ConditionView(old).reason();
  const std::string_view name = created.empty() ? rollout.current.view().name() : created;
  const auto say = [&](const char* state, const char* reason, std::string_view news) {
    const std::string subject =
        name.empty() ? "The rollout" : absl::StrCat("ReplicaSet \"", name, "\"");
    return Stamped(turn, {"Progressing", state, reason, absl::StrCat(subject, " ", news, ".")});
  };
  if (deployment.paused()) {
    const bool stays = was == "DeploymentPaused" || was == "ProgressDeadlineExceeded";
    return stays ? old : say("Unknown", "DeploymentPaused", "is paused");
  }
  if (!created.empty()) return say("True", "NewReplicaSetCreated", "was created");
  if (was == "DeploymentPaused") return say("Unknown", "DeploymentResumed", "is resumed");
  // Once a rollout is over, neither scaling nor the loss of pods starts the clock again.
  if (was == "NewReplicaSetAvailable" && counts.total() == counts.updated()) return old;
  if (IsComplete(rollout)) return say("True", "NewReplicaSetAvailable", "is rolled out");
  if (old.is_null() || was == "NewReplicaSetAvailable" ||
      HasProgressed(deployment.counts(), counts)) {
    return say("True", "ReplicaSetUpdated", "is rolling out");
  }
  if (was == "ProgressDeadlineExceeded") return old;
  const Time deadline = SaturatingAdd(ConditionView(old).updated().value_or(turn.now),
                                      *deployment.progress_deadline());
  if (turn.now >= deadline) return say("False", "ProgressDeadlineExceeded", "has stalled");
  turn.RevisitBy(deadline);
  return old;
}

void Report(Turn& turn, const Rollout& rollout, std::string_view created) {
  const int64_t available = rollout.Total(&ReplicaCounts::available);
  const Value status = Value::Object(
      {{"observedGeneration", turn.view.generation()},
       {"replicas", rollout.Total(&ReplicaCounts::total)},
       {"updatedReplicas", rollout.current.view().counts().total()},
       {"readyReplicas", rollout.Total(&ReplicaCounts::ready)},
       {"availableReplicas", available},
       {"unavailableReplicas", std::max<int64_t>(rollout.TotalSize() - available, 0)}});
  Value conditions = WithCondition(turn.view.conditions(), AvailableCondition(turn, rollout));
  if (DeploymentView(turn.object).progress_deadline()) {
    conditions = WithCondition(conditions,
                               ProgressingCondition(turn, rollout, ReplicaCounts(status), created));
  }
  turn.SetStatus(status.With("conditions", conditions));
}

// Sizes the sets. Returns whether the current one should exist.
bool Advance(Turn& turn, Rollout& rollout, Pods& pods) {
  if (DeploymentView(turn.object).paused() || rollout.IsRescaled()) {
    rollout.Rescale();
    return false;
  }
  if (!rollout.recreates) {
    rollout.RollOn();
    return true;
  }
  bool drained = true;
  for (Set& set : rollout.old) {
    set.size = 0;
    const Family& family = pods.FamilyOf(set.view(), turn.reader);
    drained &= IsDrained(set) && family.active() + family.terminating() == 0;
  }
  if (drained) rollout.current.size = rollout.replicas;
  return drained;
}

}  // namespace

Deployments::Deployments(Runtime& runtime, std::shared_ptr<Collection> deployments,
                         std::shared_ptr<Collection> replica_sets, Pods& pods)
    : pods_(pods),
      replica_sets_(std::move(replica_sets)),
      owned_(replica_sets_, ByController()),
      orphans_(replica_sets_),
      controller_(runtime, std::move(deployments), std::bind_front(&Deployments::Reconcile, this)) {
}

void Deployments::Reconcile(Turn& turn) {
  if (turn.AddAll(orphans_.Adoptions(turn.view, turn.reader))) return;
  const Index::Bucket& owned = owned_.Lookup(turn.view.uid(), turn.reader);
  Rollout rollout = RolloutOf(turn, owned);
  if (turn.view.terminating()) return Report(turn, rollout, "");
  for (const auto& [key, set] : owned) {
    if (!turn.view.Selects(ObjectView(set).labels())) return turn.Add(Release(set));
  }
  Value created;
  if (Advance(turn, rollout, pods_) && rollout.current.object.is_null()) {
    const std::string hash =
        FreshHash(turn.view.pod_template().object(), ObjectKey::Of(turn.object), *replica_sets_);
    created = NewReplicaSet(turn, rollout, hash);
    turn.Add(Write::Create(created));
  }
  UpdateSets(turn, rollout);
  if (IsComplete(rollout) || DeploymentView(turn.object).paused()) TrimHistory(turn, rollout.old);
  Report(turn, rollout, ObjectView(created).name());
}

}  // namespace kstage::stand_ins
