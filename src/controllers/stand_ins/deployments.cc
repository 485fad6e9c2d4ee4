#include "controllers/stand_ins/deployments.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "controllers/stand_ins/rollout.h"

namespace kstage::stand_ins {
namespace {

using Set = Rollout::Set;

constexpr std::string_view kHashLabel = "pod-template-hash";

Value WithoutHash(const Value& pod_template) {
  return pod_template.WithoutPath({"metadata", "labels", kHashLabel});
}

Rollout RolloutOf(const Turn& turn, const Index::Bucket& owned) {
  std::vector<Set> sets;
  for (const auto& [key, set] : owned) sets.emplace_back(set);
  std::ranges::stable_sort(sets, {}, [](const Set& set) {
    return std::pair(set.object["metadata"]["creationTimestamp"].str(), set.note(kRevisionNote));
  });
  const Value wanted = WithoutHash(turn.spec["template"]);
  const auto found = std::ranges::find(
      sets, wanted, [](const Set& set) { return WithoutHash(set.object["spec"]["template"]); });
  Set current{Value()};
  if (found != sets.end()) {
    current = *found;
    sets.erase(found);
  }
  return {turn.spec, std::move(current), std::move(sets)};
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
      turn.spec["template"].WithPath({"metadata", "labels", kHashLabel}, hash);
  const Value metadata = Value::Object({{"name", fmt::format("{}-{}", turn.view.name(), hash)},
                                        {"labels", pod_template["metadata"]["labels"]},
                                        {"annotations", CurrentNotes(turn, rollout)}});
  const Value spec = Value::Object(
      {{"replicas", rollout.current.size},
       {"minReadySeconds", turn.spec["minReadySeconds"].integer()},
       {"selector", turn.spec["selector"].WithPath({"matchLabels", kHashLabel}, hash)},
       {"template", pod_template}});
  return NewDependent(turn.object, {"apps/v1", "ReplicaSet"}, metadata).With("spec", spec);
}

void Update(Turn& turn, const Set& set, const Value& notes, const Value& min_ready) {
  const ObjectView view(set.object);
  if (set.size == view.spec()["replicas"].integer() &&
      min_ready == view.spec()["minReadySeconds"] &&
      Merged(view.annotations(), notes) == view.annotations()) {
    return;
  }
  const Value spec = Value::Object({{"replicas", set.size}, {"minReadySeconds", min_ready}});
  turn.Add(Write::To(set.object, Write::Action::kPatch,
                     Value::Object({{"spec", spec}}).WithPath({"metadata", "annotations"}, notes)));
}

void UpdateSets(Turn& turn, const Rollout& rollout) {
  for (const Set& set : rollout.old) {
    const Value& spec = set.object["spec"];
    if (set.size == 0 && spec["replicas"].integer() == 0) continue;
    Update(turn, set, SizeNotes(rollout), spec["minReadySeconds"]);
  }
  if (rollout.current.object.is_null()) return;
  Update(turn, rollout.current, CurrentNotes(turn, rollout), turn.spec["minReadySeconds"]);
  const Value revision = RevisionOf(rollout);
  if (turn.view.annotations()[kRevisionNote] == revision) return;
  Write write = Write::To(turn.object, Write::Action::kPatch,
                          Value().WithPath({"metadata", "annotations", kRevisionNote}, revision));
  write.subresource = "status";  // Otherwise the annotation would raise the generation.
  turn.Add(std::move(write));
}

bool IsDrained(const Set& set) {
  const ObjectView view(set.object);
  return view.spec()["replicas"].integer() == 0 && set.size == 0 && set.status("replicas") == 0 &&
         set.status("observedGeneration") >= view.metadata()["generation"].integer();
}

void TrimHistory(Turn& turn, std::vector<Set> old) {
  std::erase_if(old, [](const Set& set) { return ObjectView(set.object).terminating(); });
  std::ranges::stable_sort(old, {}, [](const Set& set) { return set.note(kRevisionNote); });
  const int64_t kept = std::max<int64_t>(turn.spec["revisionHistoryLimit"].integer(), 0);
  for (int64_t i = 0; i < std::ssize(old) - kept; ++i) {
    if (IsDrained(old[i])) turn.Add(Write::To(old[i].object, Write::Action::kDelete));
  }
}

bool IsComplete(const Rollout& rollout) {
  return !rollout.current.object.is_null() &&
         rollout.current.status("replicas") == rollout.replicas &&
         rollout.TotalStatus("replicas") == rollout.replicas &&
         rollout.TotalStatus("availableReplicas") == rollout.replicas;
}

bool HasProgressed(const Value& before, const Value& after) {
  const auto gain = [&](const char* field) {
    return after[field].integer() - before[field].integer();
  };
  return gain("updatedReplicas") > 0 || gain("replicas") < gain("updatedReplicas") ||
         gain("readyReplicas") > 0 || gain("availableReplicas") > 0;
}

Value Condition(const Turn& turn, const char* type, const char* status, const char* reason,
                const std::string& message) {
  const Value& old = turn.view.condition(type);
  const Value now = FormatTime(turn.now);
  return Value::Object(
      {{"type", type},
       {"status", status},
       {"reason", reason},
       {"message", message},
       {"lastUpdateTime", now},
       {"lastTransitionTime", old["status"].str() == status ? old["lastTransitionTime"] : now}});
}

Value AvailableCondition(const Turn& turn, const Rollout& rollout) {
  const Value condition =
      rollout.TotalStatus("availableReplicas") >= rollout.replicas - rollout.max_unavailable
          ? Condition(turn, "Available", "True", "MinimumReplicasAvailable",
                      "Enough replicas are available.")
          : Condition(turn, "Available", "False", "MinimumReplicasUnavailable",
                      "Too few replicas are available.");
  const Value& old = turn.view.condition("Available");
  return old["reason"] == condition["reason"] ? old : condition;
}

// `created` names the ReplicaSet that this turn makes, if any.
Value ProgressingCondition(Turn& turn, const Rollout& rollout, const Value& status,
                           std::string_view created) {
  const Value& old = turn.view.condition("Progressing");
  const std::string_view was = old["reason"].str();
  const std::string_view name =
      created.empty() ? ObjectView(rollout.current.object).name() : created;
  const auto say = [&](const char* state, const char* reason, std::string_view news) {
    const std::string subject = name.empty() ? "The rollout" : fmt::format("ReplicaSet {:?}", name);
    return Condition(turn, "Progressing", state, reason, fmt::format("{} {}.", subject, news));
  };
  if (turn.spec["paused"].boolean()) {
    const bool stays = was == "DeploymentPaused" || was == "ProgressDeadlineExceeded";
    return stays ? old : say("Unknown", "DeploymentPaused", "is paused");
  }
  if (!created.empty()) return say("True", "NewReplicaSetCreated", "was created");
  if (was == "DeploymentPaused") return say("Unknown", "DeploymentResumed", "is resumed");
  // Once a rollout is over, neither scaling nor the loss of pods starts the clock again.
  if (was == "NewReplicaSetAvailable" && status["replicas"] == status["updatedReplicas"])
    return old;
  if (IsComplete(rollout)) return say("True", "NewReplicaSetAvailable", "is rolled out");
  if (old.is_null() || was == "NewReplicaSetAvailable" ||
      HasProgressed(turn.view.status(), status)) {
    return say("True", "ReplicaSetUpdated", "is rolling out");
  }
  if (was == "ProgressDeadlineExceeded") return old;
  const Time deadline =
      SaturatingAdd(ParseTime(old["lastUpdateTime"].str()).value_or(turn.now),
                    std::chrono::seconds(turn.spec["progressDeadlineSeconds"].integer()));
  if (turn.now >= deadline) return say("False", "ProgressDeadlineExceeded", "has stalled");
  turn.RevisitBy(deadline);
  return old;
}

void Report(Turn& turn, const Rollout& rollout, std::string_view created) {
  const int64_t available = rollout.TotalStatus("availableReplicas");
  const Value status = Value::Object(
      {{"observedGeneration", turn.view.metadata()["generation"]},
       {"replicas", rollout.TotalStatus("replicas")},
       {"updatedReplicas", rollout.current.status("replicas")},
       {"readyReplicas", rollout.TotalStatus("readyReplicas")},
       {"availableReplicas", available},
       {"unavailableReplicas", std::max<int64_t>(rollout.TotalSize() - available, 0)}});
  Value conditions =
      WithCondition(turn.view.status()["conditions"], AvailableCondition(turn, rollout));
  if (turn.spec["progressDeadlineSeconds"].integer() != std::numeric_limits<int32_t>::max()) {
    conditions = WithCondition(conditions, ProgressingCondition(turn, rollout, status, created));
  }
  turn.SetStatus(status.With("conditions", conditions));
}

// Sizes the sets. Returns whether the current one should exist.
bool Advance(Turn& turn, Rollout& rollout, Families& families) {
  if (turn.spec["paused"].boolean() || rollout.IsRescaled()) {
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
    const Family& family = families.Of(set.object, turn.reader);
    drained &= IsDrained(set) && family.active() + family.terminating() == 0;
  }
  if (drained) rollout.current.size = rollout.replicas;
  return drained;
}

}  // namespace

Deployments::Deployments(Runtime& runtime, std::shared_ptr<Collection> deployments,
                         std::shared_ptr<Collection> replica_sets, Families& families)
    : families_(families),
      replica_sets_(std::move(replica_sets)),
      owned_(replica_sets_, ByController()),
      orphans_(replica_sets_),
      controller_(runtime, std::move(deployments), std::bind_front(&Deployments::Reconcile, this)) {
}

void Deployments::Reconcile(Turn& turn) {
  if (turn.AddAll(orphans_.Adoptions(turn.object, turn.reader))) return;
  const Index::Bucket& owned = owned_.Lookup(turn.view.uid(), turn.reader);
  Rollout rollout = RolloutOf(turn, owned);
  if (turn.view.terminating()) return Report(turn, rollout, "");
  for (const auto& [key, set] : owned) {
    if (!Selects(turn.object, set)) return turn.Add(Release(set));
  }
  Value created;
  if (Advance(turn, rollout, families_) && rollout.current.object.is_null()) {
    const std::string hash =
        FreshHash(turn.spec["template"], ObjectKey::Of(turn.object), *replica_sets_);
    created = NewReplicaSet(turn, rollout, hash);
    turn.Add(Create(created));
  }
  UpdateSets(turn, rollout);
  if (IsComplete(rollout) || turn.spec["paused"].boolean()) TrimHistory(turn, rollout.old);
  Report(turn, rollout, ObjectView(created).name());
}

}  // namespace kstage::stand_ins
