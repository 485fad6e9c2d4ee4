#include "controllers/stand_ins/workload.h"

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/log.h"
#include "kube/label_selector.h"
#include "value/json.h"

namespace kstage::stand_ins {
namespace {

constexpr size_t kMostWritesPerTurn = 500;
// In this time a workload whose spec stays the same may make all its pods twice, and a few more.
constexpr Duration kPaceWindow = 10s;
constexpr int64_t kSparePods = 10;

bool IsOrphan(ObjectView object) { return !object.controller().exists() && !object.terminating(); }

// Replaces the object's reference to `uid`, if any, by `reference`, if that is not null.
Write ReplaceOwner(const Value& object, const Value& uid, const Value& reference) {
  std::vector<Value> owners;
  for (const Value& owner : ObjectView(object).owners()) {
    if (OwnerView(owner).uid() != uid) owners.push_back(owner);
  }
  if (!reference.is_null()) owners.push_back(reference);
  return Write::GuardedPatch(
      object, Value().WithPath({"metadata", "ownerReferences"}, Value::Array(owners)));
}

}  // namespace

Orphans::Orphans(std::shared_ptr<Collection> collection)
    : collection_(std::move(collection)), index_(collection_, LabelsOnly, IsOrphan) {}

std::vector<Write> Orphans::Adoptions(WorkloadView owner, Reader& reader,
                                      const std::function<bool(std::string_view)>& wants) {
  if (owner.terminating() ||
      index_.SurelyLacks(owner.key().ns, owner.selector()["matchLabels"], reader)) {
    return {};
  }
  const Result<LabelSelector> selector = LabelSelector::FromValue(owner.selector());
  if (!selector || selector->empty()) return {};

  std::vector<Write> writes;
  for (const LabelIndex::Entry* orphan : index_.Select(owner.key().ns, *selector, reader)) {
    const ObjectKey& key = orphan->first;
    if (wants && !wants(key.name.str())) continue;
    writes.push_back(ReplaceOwner(collection_->Find(key), owner.uid(),
                                  OwnerReference(owner.object(), Ownership::kBlockingController)));
    if (writes.size() == kMostWritesPerTurn) break;
  }
  return writes;
}

Pods::Pods(Runtime& runtime, const std::shared_ptr<Collection>& pods)
    : all(pods),
      facts(runtime, "pod facts", pods,
            [](const Value& pod, const Visit&) { return Derived::Entry{PodFacts::Pack(pod)}; }),
      families(facts.collection(), PodFacts::FamilyOf),
      orphans(pods) {}

bool Turn::AddAll(std::vector<Write> writes) {
  for (Write& write : writes) Add(std::move(write));
  return !writes.empty();
}

void Turn::RevisitBy(Time time) { plan_.revisit = std::min(plan_.revisit.value_or(time), time); }

void Turn::SetStatus(const Value& fields) {
  plan_.writes.insert(plan_.writes.begin(),
                      Write::StatusPatch(object, Value::Object({{"status", fields}})));
}

void Turn::DeletePod(const PodFacts& pod) {
  Add({.action = Write::Action::kDelete,
       .kind = kPod,
       .key = {view.ns(), pod.name.str()},
       .uid = pod.uid});
}

void Turn::CreatePod(const Value& pod) {
  ++memory_.made;
  Add(Write::Create(pod));
}

bool Turn::MayCreatePod(int64_t size) {
  // The writes so far will wake the workload again.
  if (plan_.writes.size() >= kMostWritesPerTurn) return false;
  if (now >= memory_.until || view.generation() != memory_.generation) {
    memory_.generation = view.generation();
    memory_.until = now + kPaceWindow;
    memory_.made = 0;
  }
  if (memory_.made < 2 * size + kSparePods) return true;
  RevisitBy(memory_.until);
  return false;
}

bool Turn::IsAvailable(const PodFacts& pod) {
  if (!pod.ready_since) return false;
  const Time due = SaturatingAdd(*pod.ready_since, min_ready_);
  if (min_ready_ == 0s || due <= now) return true;
  RevisitBy(due);
  return false;
}

WorkloadController::WorkloadController(Runtime& runtime, std::shared_ptr<Collection> workloads,
                                       std::function<void(Turn&)> reconciler)
    : runtime_(runtime),
      reconciler_(std::move(reconciler)),
      workloads_(std::move(workloads)),
      controller_(runtime, workloads_->kind().kind, Priority::kNormal,
                  std::bind_front(&WorkloadController::Reconcile, this)),
      trigger_(controller_, workloads_) {}

Plan WorkloadController::Reconcile(const Visit& visit) {
  const Value& object = workloads_->Find(visit.key);
  const WorkloadView view(object);
  if (!view.exists()) {
    memories_.erase(visit.key);
    return {};
  }
  // The server refuses such a workload, but a manifest may be loaded as it stands. Each pod would
  // be released as soon as it was made.
  if (!view.Selects(view.pod_template().labels())) {
    Log(LogLevel::kWarning, "{} is left alone: its selector must select the labels of its template",
        view.Describe());
    return {};
  }
  Turn::Memory& memory = memories_[visit.key];
  if (memory.uid != view.uid()) memory = {.uid = view.uid()};
  Turn turn(object, visit.reader, runtime_.executor().Now(), memory);
  reconciler_(turn);
  return turn.TakePlan();
}

Index::Definition ByController() {
  return {.keys = [](const Value& object, const Index&) {
    const Value& uid = ObjectView(object).controller().uid();
    return uid.is_null() ? std::vector<Value>() : std::vector{uid};
  }};
}

Write Release(const Value& object) {
  return ReplaceOwner(object, ObjectView(object).controller().uid(), {});
}

Value NewDependent(const Value& owner, const KindRef& kind, const Value& metadata) {
  return Value::Object(
      {{"apiVersion", kind.api_version},
       {"kind", kind.kind},
       {"metadata", metadata.With("namespace", ObjectView(owner).ns())
                        .With("ownerReferences", Value::Array({OwnerReference(
                                                     owner, Ownership::kBlockingController)}))}});
}

Value NewPod(const Value& owner, PodView pod_template) {
  Value metadata = Value::Object({{"generateName", fmt::format("{}-", ObjectView(owner).name())}});
  for (const char* field : {"labels", "annotations", "finalizers"}) {
    const Value& given = pod_template.metadata()[field];
    if (!given.empty()) metadata = metadata.With(field, given);
  }
  return NewDependent(owner, kPod, metadata).With("spec", pod_template.spec());
}

Value Merged(Value base, const Value& top) {
  if (top.keys().empty()) return base;
  absl::InlinedVector<Value::Member, 16> members;
  for (const Value* part : {&std::as_const(base), &top}) {
    for (const auto& [key, value] : part->members()) members.emplace_back(key, value);
  }
  return Value::Object(members);
}

Value Replacement(const Value& before, Value after) {
  for (const auto& [key, value] : before.members()) {
    if (!after.has(key)) after = after.With(key, {});
  }
  return after;
}

std::string FreshHash(const Value& pod_template, const ObjectKey& prefix, const Collection& taken) {
  constexpr std::string_view kLetters = "456789bcdf";
  Random random = Random(0).Fork(ToJson(pod_template));
  while (true) {
    std::string hash;
    for (int i = 0; i < 10; ++i) hash += kLetters[random.Below(kLetters.size())];
    const ObjectKey key(prefix.ns.str(), fmt::format("{}-{}", prefix.name.str(), hash));
    if (taken.Find(key).is_null()) return hash;
  }
}

}  // namespace kstage::stand_ins
