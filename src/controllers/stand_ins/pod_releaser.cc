#include "controllers/stand_ins/pod_releaser.h"

#include <algorithm>
#include <utility>

#include "controllers/stand_ins/jobs.h"

namespace kstage::stand_ins {
namespace {

bool CountsPods(const Value& job) {
  return ObjectView(job).kind() == "Job" && !ObjectView(job).terminating() && !JobHasFinished(job);
}

}  // namespace

PodReleaser::PodReleaser(Runtime& runtime, Pods& pods,
                         std::vector<std::shared_ptr<Collection>> owners,
                         std::shared_ptr<Collection> jobs)
    : families_(pods.families),
      owners_(std::move(owners)),
      controller_(runtime, "pod releaser", Priority::kNormal,
                  [this](const Visit& visit) { return Plan{Releases(pods_->Find(visit.key))}; }),
      pods_(pods.all, {.on_change = std::bind_front(&PodReleaser::OnPodChange, this)}),
      jobs_(std::move(jobs), {.on_change = std::bind_front(&PodReleaser::OnJobChange, this)}) {
  for (const ObjectKey& key : pods_->Keys()) OnPodChange(key, {}, pods_->Find(key));
}

void PodReleaser::OnPodChange(const ObjectKey& key, const Value& before, const Value& after) {
  const bool changed = ObjectView(before).labels() != ObjectView(after).labels() ||
                       ControllerOf(before) != ControllerOf(after);
  if (changed && !Releases(after).empty()) controller_.Wake(key);
}

void PodReleaser::OnJobChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (!CountsPods(before) || CountsPods(after)) return;
  PassingReader reader;
  std::vector<std::string_view> names;
  for (const auto& [name, pod] : families_.Of(before, reader).pods()) {
    if (pod.has_job_finalizer) names.push_back(name.str());
  }
  std::ranges::sort(names);
  for (const std::string_view name : names) controller_.Wake({key.ns.str(), name});
}

const Value& PodReleaser::OwnerOf(const Value& pod) const {
  const Value& reference = ControllerOf(pod);
  for (const auto& collection : owners_) {
    if (collection->kind().kind != reference["kind"].str()) continue;
    const Value& owner = collection->Find({ObjectView(pod).ns(), reference["name"].str()});
    if (ObjectView(owner).uid() == reference["uid"]) return owner;
  }
  return Value::Null();
}

std::vector<Write> PodReleaser::Releases(const Value& pod) const {
  const Value& owner = OwnerOf(pod);
  if (!owner.is_null() && !ObjectView(owner).terminating() && !Selects(owner, pod)) {
    return {Release(pod)};
  }
  if (!HasJobFinalizer(pod) || CountsPods(owner)) return {};
  return {RemoveJobFinalizer(ObjectKey::Of(pod), ObjectView(pod).uid())};
}

}  // namespace kstage::stand_ins
