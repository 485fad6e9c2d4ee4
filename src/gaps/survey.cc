#include "gaps/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "cluster/client/crd.h"
#include "kube/volume.h"
#include "kubelet/usage_sampler.h"
#include "stage/compiler.h"
#include "value/yaml.h"

namespace kstage {
namespace {

constexpr std::string_view kRealPlane = "for a real control plane, use kstage create cluster";
constexpr std::string_view kOwnController =
    "write a Stage for it, or run its controller on kstage serve";

std::string RemedyFor(const Value& gap) {
  const std::string_view by = gap["by"].str();
  if (by == "scheduler" || by == "preference")
    return "for the real scheduler, use kstage serve --enable kube-scheduler";
  if (by == "controller-manager")
    return "for the real controller manager, use kstage serve --enable kube-controller-manager";
  if (by == "pack") return fmt::format("load the pack {}", gap["pack"].str());
  if (by == "provisioner")
    return "load the pack volumes, and give their StorageClass the provisioner "
           "kwok.x-k8s.io/volume";
  if (by == "kubelet") return "that takes a real kubelet, or a Stage of your own";
  return std::string(by == "apiserver" ? kRealPlane : kOwnController);
}

// Its template has been looked at.
bool IsMadeByWorkload(ObjectView object) {
  const OwnerView owner = object.controller();
  if (!owner.exists()) return false;
  if (object.kind() == kReplicaSet.kind) return owner.is(kDeployment);
  if (object.kind() == kJob.kind) return owner.is(kCronJob);
  return object.kind() == kPod.kind && (owner.is(kReplicaSet) || owner.is(kStatefulSet) ||
                                        owner.is(kDaemonSet) || owner.is(kJob));
}

// Whether a write leaves all that the table judges as it was. Most are of a status or a Lease.
bool LeavesWishes(ObjectView before, ObjectView after) {
  if (before.uid() != after.uid()) return false;
  if (after.kind() == kPod.kind) {
    return before.spec() == after.spec() || before.spec()["nodeName"] != after.spec()["nodeName"];
  }
  return after.kind() == kLease.kind ||
         (!after.spec().is_null() && before.spec() == after.spec() &&
          before.labels() == after.labels() && before.annotations() == after.annotations());
}

bool IsUnderPressure(ObjectView node) {
  return std::ranges::any_of(node.conditions().items(), [](const Value& item) {
    const ConditionView condition(item);
    return condition.is_true() &&
           (condition.type().ends_with("Pressure") || condition.type() == "NetworkUnavailable");
  });
}

bool IsUnschedulable(PodView pod) {
  return pod.condition("PodScheduled").reason() == "Unschedulable";
}

}  // namespace

void Coverage::Add(const Configuration& configuration) {
  for (const auto& [pack, stages] : configuration.stages_of_pack) packs.insert(pack);
  for (const stage::StagePtr& stage : configuration.stages) {
    kinds.insert(stage->kind);
    for (const stage::Entry& entry : stage->entries) kinds.insert(entry.kind);
  }
  for (const ControllerDefinition* controller : configuration.controllers) {
    for (const YamlDocument& crd : ParseYamlStream(controller->crds).value())
      kinds.insert_range(KindsOfCrd(crd.value));
  }
}

void GapSurvey::Sightings::Add(const std::string& object) {
  if (count++ == 0) example = object;
}

GapSurvey::GapSurvey(EmbeddedCluster& cluster, Coverage coverage, std::function<void()> on_news)
    : cluster_(cluster),
      coverage_(std::move(coverage)),
      on_news_(std::move(on_news)),
      self_(std::make_shared<GapSurvey*>(this)) {
  const std::vector<Value> objects = cluster.Objects();
  absl::flat_hash_set<Value> uids;
  for (const Value& object : objects) uids.insert(ObjectView(object).uid());
  for (const Value& object : objects) {
    OnChange({}, object);
    // A dump may have pods without their owners.
    const ObjectView view(object);
    if (IsMadeByWorkload(view) && !uids.contains(view.controller().uid())) Examine({}, object);
  }
  cluster.Observe([self = std::weak_ptr(self_)](const Value& before, const Value& after) {
    if (const std::shared_ptr<GapSurvey*> survey = self.lock()) (*survey)->OnChange(before, after);
  });
}

void GapSurvey::OnChange(const Value& before, const Value& after) {
  const ObjectView object(after);
  const std::string_view kind = (after.is_null() ? before : after)["kind"].str();
  if (kind == kNode.kind && !coverage_.served) FollowNode(before, after);
  if (after.is_null()) return;
  if (kind == kPod.kind) FollowPod(PodView(before), PodView(after));
  if (kind == kPersistentVolumeClaim.kind && !ClaimView(after).bound()) Tell();
  if (!LeavesWishes(ObjectView(before), object) && !IsMadeByWorkload(object))
    Examine(before, after);
}

void GapSurvey::Examine(const Value& before, const Value& object) {
  const ObjectView view(object);
  const schema::KindInfo* info = cluster_.catalog().Find(KindRef::Of(object));
  if (info == nullptr || !info->builtin) {
    if (view.kind() == stage::kStageKind.kind)
      coverage_.kinds.insert({std::string(view.spec()["resourceRef"]["apiGroup"].str()),
                              std::string(view.spec()["resourceRef"]["kind"].str())});
    if (before.is_null()) NoteUnlisted(view, false, "");
    return;
  }
  const std::vector<gaps::Finding> findings = gaps::Examine(object);
  if (findings.empty()) return;
  const auto earlier = before.is_null() ? std::vector<gaps::Finding>() : gaps::Examine(before);
  for (const gaps::Finding& finding : findings) {
    if (std::ranges::contains(earlier, finding)) continue;
    if (finding.gap.empty()) {
      NoteUnlisted(view, true, finding.field);
    } else if (finding.needs.is_null()) {
      Note(ledger_, finding.gap, view.Describe());
    } else if (!IsCovered(gaps::KnownGaps()[finding.gap])) {
      needs_[{finding.gap, std::string(view.ns()), std::string(finding.needs.str())}].insert(
          view.Describe());
    }
    Tell();
  }
}

void GapSurvey::NoteUnlisted(ObjectView object, bool builtin, const std::string& field) {
  const KindRef kind = KindRef::Of(object.object());
  if (!builtin) {
    // What has an owner is a controller's output.
    if (coverage_.served || !object.owners().empty() || kind.group() == stage::kStageKind.group() ||
        kind.group() == kubelet::kPodMetrics.group() || kind.group() == "kstage.dev") {
      return;
    }
    return custom_[kind].Add(object.Describe());
  }
  Sightings& sightings = ledger_[field.empty() ? fmt::format("the kind {}", kind.kind)
                                               : fmt::format("{} of a {}", field, kind.kind)];
  sightings.remedy = kRealPlane;
  sightings.Add(object.Describe());
}

void GapSurvey::FollowPod(PodView before, PodView pod) {
  if (before.bound()) return;
  const int64_t priority = pod.pod_spec().priority();
  lowest_priority_ = std::min(lowest_priority_, priority);
  if (pod.bound()) {
    if (before.exists() && pressed_nodes_.contains(pod.node_name()))
      Note(ledger_, "pressure", pod.Describe());
  } else if (priority > lowest_priority_ && IsUnschedulable(pod) && !IsUnschedulable(before) &&
             pod.spec()["preemptionPolicy"].str() != "Never") {
    Note(ledger_, "preemption", pod.Describe());
    Tell();
  }
}

void GapSurvey::FollowNode(const Value& before, const Value& after) {
  if (IsUnderPressure(ObjectView(after))) {
    pressed_nodes_.insert(ObjectKey::Of(after).name);
  } else if (!pressed_nodes_.empty()) {
    pressed_nodes_.erase(ObjectKey::Of(before).name);
  }
}

bool GapSurvey::IsCovered(const Value& gap) const {
  const std::string_view by = gap["by"].str();
  if (coverage_.served && (by == "apiserver" || gap["unserved"].boolean())) return true;
  if (by == "scheduler" || by == "preference") return !coverage_.scheduler;
  if (by == "controller-manager") return !coverage_.controller_manager;
  if (by != "apiserver" && !coverage_.kubelet) return true;
  return by == "pack" && coverage_.packs.contains(std::string(gap["pack"].str()));
}

void GapSurvey::Note(Ledger& ledger, std::string_view name, const std::string& object) const {
  const Value& gap = gaps::KnownGaps()[name];
  if (IsCovered(gap)) return;
  Sightings& sightings = ledger[std::string(gap["what"].str())];
  if (sightings.count == 0) sightings = {RemedyFor(gap), gap["by"].str() != "preference"};
  sightings.Add(object);
}

void GapSurvey::NoteStorage(Ledger& ledger) const {
  const bool has_default = std::ranges::any_of(cluster_.Objects(kStorageClass), [](const Value& c) {
    return StorageClassView(c).is_default();
  });
  for (const Value& object : cluster_.Objects(kPersistentVolumeClaim)) {
    const ClaimView claim(object);
    const bool classless = claim.spec()["storageClassName"].is_null();
    if (has_default && classless) Note(ledger, "default-class", claim.Describe());
    if (claim.bound() || claim.terminating() || !claim.volume_name().empty()) continue;
    const Value stored = cluster_.Get(kStorageClass, "", claim.storage_class());
    const StorageClassView storage_class(stored);
    const bool is_wanted = !storage_class.waits_for_pod() || !claim.selected_node().is_null();
    if (is_wanted && (!storage_class.exists() || storage_class.provisions()))
      Note(ledger, "provisioning", claim.Describe());
  }
  for (const Value& object : cluster_.Objects(kPersistentVolume)) {
    const VolumeView volume(object);
    if (!volume.provisioned() && volume.phase() == "Released" &&
        volume.spec()["persistentVolumeReclaimPolicy"].str() != "Retain") {
      Note(ledger, "reclaiming", volume.Describe());
    }
  }
}

void GapSurvey::Tell() const {
  if (on_news_) on_news_();
}

std::vector<Gap> GapSurvey::Gaps() const {
  Ledger ledger = ledger_;
  NoteStorage(ledger);
  std::set<std::pair<std::string, std::string>> wanting;
  for (const auto& [needed, objects] : needs_) {
    const auto& [kind, ns, name] = needed;
    if (!cluster_.Get({"v1", kind}, ns, name).is_null()) continue;
    for (const std::string& object : objects) {
      if (wanting.emplace(kind, object).second)
        Note(ledger, kind, fmt::format("{}, for {:?}", object, name));
    }
  }
  for (const auto& [kind, sightings] : custom_) {
    const auto is_it = [&](const KindRef& other) { return other.IsSameAs(kind); };
    if (std::ranges::any_of(coverage_.kinds, is_it)) continue;
    Sightings& entry = ledger[fmt::format("the controller of the kind {}", kind.kind)] = sightings;
    entry.remedy = kOwnController;
  }
  std::vector<Gap> gaps;
  gaps.reserve(ledger.size());
  for (const auto& [what, seen] : ledger) {
    const std::string count =
        seen.count == 1 ? "1 object:" : fmt::format("{} objects, such as", seen.count);
    gaps.push_back({what,
                    Printable(fmt::format("not simulated: {} ({} {}); {}", what, count,
                                          seen.example, seen.remedy)),
                    seen.decisive});
  }
  return gaps;
}

bool LogGaps(const std::vector<Gap>& gaps, std::string_view prefix) {
  for (const Gap& gap : gaps)
    Log(gap.decisive ? LogLevel::kWarning : LogLevel::kInfo, "{}{}", prefix, gap.line);
  return std::ranges::any_of(gaps, &Gap::decisive);
}

}  // namespace kstage
