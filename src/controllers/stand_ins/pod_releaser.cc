#include "controllers/stand_ins/pod_releaser.h"

#include <utility>

#include "controllers/stand_ins/jobs.h"

namespace kstage::stand_ins {
namespace {

std::vector<Value> UidIfCounting(const Value& object, const Index& /*index*/) {
  const JobView job(object);
  return job.terminating() || job.finished() ? std::vector<Value>() : std::vector{job.uid()};
}

Value Ties(const Value& pod) {
  return Value::Array({PodView(pod).labels(), PodView(pod).controller().value()});
}

}  // namespace

PodReleaser::PodReleaser(Runtime& runtime, std::shared_ptr<Collection> pods,
                         std::vector<std::shared_ptr<Collection>> owners,
                         std::shared_ptr<Collection> jobs)
    : pods_(std::move(pods)),
      owners_(std::move(owners)),
      counting_jobs_(std::move(jobs), {.keys = UidIfCounting}),
      controller_(runtime, "pod releaser", Priority::kNormal,
                  std::bind_front(&PodReleaser::Reconcile, this)),
      trigger_(controller_, pods_, Ties) {}

WorkloadView PodReleaser::ControllerOf(PodView pod) const {
  const OwnerView reference = pod.controller();
  for (const auto& collection : owners_) {
    if (collection->kind().kind != reference.kind()) continue;
    const WorkloadView owner(collection->Find({pod.ns(), reference.name()}));
    if (owner.uid() == reference.uid()) return owner;
  }
  return WorkloadView(Value::Null());
}

Plan PodReleaser::Reconcile(const Visit& visit) {
  const PodView pod(pods_->Find(visit.key));
  const WorkloadView owner = ControllerOf(pod);
  if (owner.exists() && !owner.terminating() && !owner.Selects(pod.labels())) {
    return {.writes = {Release(pod.object())}};
  }
  if (!pod.has_finalizer(kJobFinalizer) || counting_jobs_.Has(owner.uid(), visit.reader)) return {};
  return {.writes = {RemoveJobFinalizer(visit.key, pod.uid())}};
}

}  // namespace kstage::stand_ins
