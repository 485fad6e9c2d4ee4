#include "controllers/stand_ins/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/log.h"
#include "value/json.h"
#include "value/label_selector.h"

namespace kstage::stand_ins {
namespace {

constexpr size_t kMostWritesPerTurn = 500;
// In this time a workload whose spec stays the same may make all its pods twice, and a few more.
constexpr Duration kPaceWindow = 10s;
constexpr int64_t kSparePods = 10;

std::vector<Value> OrphanKeys(const Value& object, const Index& /*index*/) {
  const ObjectView view(object);
  if (!ControllerOf(object).is_null() || view.terminating()) return {};
  const Value& ns = view.metadata()["namespace"];
  std::vector<Value> keys{ns};
  for (const auto& [key, value] : view.labels().members()) {
    keys.push_back(Value::Array({ns, key, value}));
  }
  return keys;
}

Value ReferenceTo(const Value& owner) {
  return Value::Object({{"apiVersion", owner["apiVersion"]},
                        {"kind", owner["kind"]},
                        {"name", owner["metadata"]["name"]},
                        {"uid", ObjectView(owner).uid()},
                        {"controller", true},
                        {"blockOwnerDeletion", true}});
}

// Replaces the object's reference to `uid`, if any, by `reference`, if that is not null.
Write ReplaceOwner(const Value& object, const Value& uid, const Value& reference) {
  std::vector<Value> owners;
  for (const Value& owner : ObjectView(object).owners()) {
    if (owner["uid"] != uid) owners.push_back(owner);
  }
  if (!reference.is_null()) owners.push_back(reference);
  return Write::GuardedPatch(
      object, Value().WithPath({"metadata", "ownerReferences"}, Value::Array(owners)));
}

}  // namespace

Orphans::Orphans(std::shared_ptr<Collection> collection)
    : collection_(std::move(collection)),
      index_(collection_, {.keys = OrphanKeys, .projection = [](const Value& object) {
                             return ObjectView(object).labels();
                           }}) {}

std::vector<Write> Orphans::Adoptions(const Value& owner, Reader& reader,
                                      const std::function<bool(std::string_view)>& wants) {
  const ObjectView view(owner);
  if (view.terminating()) return {};
  const Value& ns = view.metadata()["namespace"];
  Value rarest = ns;
  for (const auto& [label, value] : view.spec()["selector"]["matchLabels"].members()) {
    const Value key = Value::Array({ns, label, value});
    if (index_.CountObjects(key) <= index_.CountObjects(rarest)) rarest = key;
  }
  const Index::Bucket& orphans = index_.Lookup(rarest, reader);
  if (orphans.empty()) return {};
  const Result<LabelSelector> selector = LabelSelector::FromValue(view.spec()["selector"]);
  if (!selector || selector->empty()) return {};

  std::vector<Write> writes;
  for (const auto& [key, labels] : orphans) {
    if (!selector->Matches(labels) || (wants && !wants(key.name.str()))) continue;
    writes.push_back(ReplaceOwner(collection_->Find(key), view.uid(), ReferenceTo(owner)));
    if (writes.size() == kMostWritesPerTurn) break;
  }
  return writes;
}

bool Turn::AddAll(std::vector<Write> writes) {
  for (Write& write : writes) Add(std::move(write));
  return !writes.empty();
}

void Turn::RevisitBy(Time time) { plan_.revisit = std::min(plan_.revisit.value_or(time), time); }

void Turn::SetStatus(const Value& fields) {
  Write write = Write::To(object, Write::Action::kPatch, Value::Object({{"status", fields}}));
  write.subresource = "status";
  plan_.writes.insert(plan_.writes.begin(), std::move(write));
}

void Turn::DeletePod(const PodFacts& pod) {
  Add({.action = Write::Action::kDelete,
       .kind = kPod,
       .key = {view.ns(), pod.name.str()},
       .uid = pod.uid});
}

void Turn::CreatePod(const Value& pod) {
  ++pace_.made;
  Add(Create(pod));
}

bool Turn::MayCreatePod(int64_t size) {
  // The writes so far will wake the workload again.
  if (plan_.writes.size() >= kMostWritesPerTurn) return false;
  const Value& generation = view.metadata()["generation"];
  if (now >= pace_.until || generation != pace_.generation) {
    pace_ = {.generation = generation, .until = now + kPaceWindow};
  }
  if (pace_.made < 2 * size + kSparePods) return true;
  RevisitBy(pace_.until);
  return false;
}

bool Turn::IsAvailable(const PodFacts& pod) {
  if (!pod.ready_since) return false;
  const Time due = SaturatingAdd(*pod.ready_since, min_ready());
  if (min_ready() == 0s || due <= now) return true;
  RevisitBy(due);
  return false;
}

WorkloadController::WorkloadController(Runtime& runtime, std::shared_ptr<Collection> workloads,
                                       std::function<void(Turn&)> reconciler)
    : runtime_(runtime),
      reconciler_(std::move(reconciler)),
      controller_(runtime, workloads->kind().kind, Priority::kNormal,
                  std::bind_front(&WorkloadController::Reconcile, this)),
      workloads_(std::move(workloads),
                 {.on_change = [this](const ObjectKey& key, const Value&, const Value& after) {
                   if (after.is_null()) paces_.erase(key);
                   Wake(key);
                 }}) {
  for (const ObjectKey& key : workloads_->Keys()) Wake(key);
}

Plan WorkloadController::Reconcile(const Visit& visit) {
  const Value& object = workloads_->Find(visit.key);
  if (object.is_null()) return {};
  // The server refuses such a workload, but a manifest may be loaded as it stands. Each pod would
  // be released as soon as it was made.
  const ObjectView view(object);
  if (!Selects(object, view.spec()["template"])) {
    Log(LogLevel::kWarning, "{} is left alone: its selector must select the labels of its template",
        view.Describe());
    return {};
  }
  Turn turn(object, visit.reader, runtime_.executor().Now(), paces_[visit.key]);
  reconciler_(turn);
  return turn.TakePlan();
}

Index::Definition ByController() {
  return {.keys = [](const Value& object, const Index&) {
    const Value& uid = ControllerOf(object)["uid"];
    return uid.is_null() ? std::vector<Value>() : std::vector{uid};
  }};
}

bool Selects(const Value& owner, const Value& object) {
  const Result<LabelSelector> selector = LabelSelector::FromValue(owner["spec"]["selector"]);
  return selector && !selector->empty() && selector->Matches(ObjectView(object).labels());
}

Write Release(const Value& object) { return ReplaceOwner(object, ControllerOf(object)["uid"], {}); }

Value NewDependent(const Value& owner, const KindRef& kind, const Value& metadata) {
  return Value::Object(
      {{"apiVersion", kind.api_version},
       {"kind", kind.kind},
       {"metadata", metadata.With("namespace", owner["metadata"]["namespace"])
                        .With("ownerReferences", Value::Array({ReferenceTo(owner)}))}});
}

Value NewPod(const Value& owner, const Value& pod_template) {
  Value metadata = Value::Object({{"generateName", fmt::format("{}-", ObjectView(owner).name())}});
  for (const char* field : {"labels", "annotations", "finalizers"}) {
    const Value& given = pod_template["metadata"][field];
    if (!given.empty()) metadata = metadata.With(field, given);
  }
  return NewDependent(owner, kPod, metadata).With("spec", pod_template["spec"]);
}

Write Create(const Value& object) { return Write::To(object, Write::Action::kCreate, object); }

Value Merged(Value base, const Value& top) {
  for (const auto& [key, value] : top.members()) base = base.With(key, value);
  return base;
}

Value WithCondition(const Value& conditions, const Value& condition) {
  std::vector<Value> list(conditions.items().begin(), conditions.items().end());
  const auto old =
      std::ranges::find(list, condition["type"], [](const Value& c) { return c["type"]; });
  if (old == list.end()) return conditions.Appended(condition);
  *old = condition;
  return Value::Array(list);
}

int64_t Portion(const Value& amount, int64_t total, bool round_up) {
  if (!amount.is_string()) return std::max<int64_t>(amount.integer(), 0);
  int32_t percent = 0;
  std::from_chars(amount.str().begin(), amount.str().end(), percent);
  return (std::max(percent, 0) * total + (round_up ? 99 : 0)) / 100;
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
