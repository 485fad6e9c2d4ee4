#include "results/demand.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "kube/workload.h"
#include "results/fate.h"
#include "results/manifest.h"
#include "results/merge_patch.h"
#include "results/outcome.h"
#include "results/recording.h"
#include "results/wording.h"

namespace kstage::results {
namespace {

bool IsOver(const Value& object) {
  return ObjectView(object).terminating() || (IsOfKind(object, kPod) && PodView(object).ended()) ||
         (IsOfKind(object, kJob) && JobView(object).finished());
}

// Its removal then follows from its end, which a replay may reach at another time.
bool RemovesItself(const Value& object) {
  const JobView job(object);
  return IsOfKind(object, kJob) && job.finished() && job.seconds_to_live();
}

// An object without a controller, and the pods that came of it.
struct Root {
  bool found = false;
  bool has_been_ready = false;
  int64_t done_before = 0;  // The completions of a Job that was found.
  std::vector<std::pair<Millis, Value>> manifests;
  Millis deleted = kNever;
  std::vector<Demand::Pod> pods;
  bool was_bound = false;
  bool has_run = false;
  bool has_ended_for_good = false;  // Of a pod that its restart policy would have kept going.
};

class DemandReader {
 public:
  explicit DemandReader(const ReplayOptions& options) : options_(options) {}

  void Add(const Entry& entry) {
    const Value& object = entry.object();
    if (object.is_null()) return run_.Add(entry);
    run_.Add({.time = entry.time});
    const Value identity = IdentityOf(object);
    if (entry.before.is_null()) Meet(identity, entry);
    const auto met = live_.find(identity);
    if (met == live_.end()) return;
    const Met& known = met_[met->second];
    if (known.pod != nullptr)
      known.pod->See(PodView(entry.after), entry.time, entry.type == Entry::Type::kFound);
    if (known.root != nullptr) Follow(*known.root, entry);
  }

  Demand Finish() {
    Demand demand{
        .start = run_.start(), .length = SpedUp(run_.now()), .caveats = Caveats(OutcomeOf(run_))};
    std::map<std::string_view, int64_t> strays;
    for (const Met& met : met_) {
      if (met.pod == nullptr) continue;
      const Met& top = TopOf(met);
      if (top.root != nullptr) AddPod(met, *top.root);
      if (top.root == nullptr && !top.owner.is_null()) ++strays[OwnerView(top.owner).kind()];
    }
    for (const auto& [kind, count] : strays) {
      demand.caveats.push_back(fmt::format(
          "the pods that belong to a {0} ({1}) are not played, as the recording lacks their owner; "
          "record it with --kind {0}",
          kind, count));
    }
    const auto untimed = std::ranges::count_if(roots_, IsUntimedJob);
    if (untimed > 0) {
      demand.caveats.push_back(fmt::format(
          "Jobs that ran no pod in the recording ({}) get the default run time of the pack",
          untimed));
    }
    for (const Root& root : roots_) AddSteps(root, demand);
    std::ranges::stable_sort(demand.steps, {}, &Demand::Step::time);
    return demand;
  }

 private:
  struct Met {
    Value owner;  // The reference to its controller.
    bool found = false;
    Root* root = nullptr;
    FateReader* pod = nullptr;
    size_t owner_at = SIZE_MAX;  // If it was met before.
  };

  static bool IsUntimedJob(const Root& root) {
    return IsOfKind(root.manifests[0].second, kJob) && root.pods.empty();
  }

  Millis SpedUp(Millis time) const {
    return std::llround(static_cast<double>(time) / options_.speed);
  }

  void Meet(const Value& identity, const Entry& entry) {
    const ObjectView view(entry.after);
    const bool found = entry.type == Entry::Type::kFound;
    const bool is_node = IsOfKind(entry.after, kNode);
    live_.erase(identity);
    if (view.kind() == kCoreEvent.kind || view.controller().is(kNode) ||
        (is_node && !options_.with_nodes) || (found && IsOver(entry.after)))
      return;
    Met met{.owner = is_node ? Value() : view.controller().value(), .found = found};
    if (const auto owner = live_.find(OwnerView(met.owner).uid()); owner != live_.end())
      met.owner_at = owner->second;
    if (met.owner.is_null()) met.root = &roots_.emplace_back(found);
    if (IsOfKind(entry.after, kPod)) met.pod = &pods_.emplace_back();
    live_[identity] = met_.size();
    met_.push_back(std::move(met));
  }

  // Each kind has a watch of its own, so a pod may have been seen before its owner.
  const Met& TopOf(const Met& met) const {
    constexpr int kMostOwners = 8;
    const Met* top = &met;
    for (int i = 0; i < kMostOwners && !top->owner.is_null(); ++i) {
      const auto later = live_.find(OwnerView(top->owner).uid());
      if (top->owner_at == SIZE_MAX && later == live_.end()) break;
      top = &met_[top->owner_at != SIZE_MAX ? top->owner_at : later->second];
    }
    return *top;
  }

  static void Follow(Root& root, const Entry& entry) {
    if (root.deleted != kNever) return;
    const bool goes = entry.after.is_null() || ObjectView(entry.after).terminating();
    if (goes && !root.manifests.empty()) {
      if (!RemovesItself(entry.object())) root.deleted = entry.time;
      return;
    }
    const JobView view(entry.object());
    if (entry.type == Entry::Type::kFound && IsOfKind(entry.after, kJob) && !view.indexed())
      root.done_before = view.counted("succeeded");
    Value manifest = ManifestOf(entry.object());
    if (root.done_before > 0 && view.completions().value_or(0) > root.done_before)
      manifest = manifest.WithPath({"spec", "completions"}, *view.completions() - root.done_before);
    if (root.manifests.empty()) {
      root.manifests.emplace_back(entry.time, manifest);
    } else if (IsOfKind(manifest, kNode) && !root.has_been_ready) {
      // A node gets its resources and labels as it joins.
      root.manifests[0].second = manifest;
    } else {
      const Value& last = root.manifests.back().second;
      manifest = manifest.With("metadata", last["metadata"]);
      if (last.has("status")) manifest = manifest.With("status", last["status"]);
      if (manifest != last) root.manifests.emplace_back(entry.time, manifest);
    }
    root.has_been_ready |= view.ready();
  }

  void AddPod(const Met& met, Root& root) const {
    const FateReader& reader = *met.pod;
    const PodView pod(reader.latest());
    root.was_bound |= pod.bound();
    root.has_run |= reader.has_run();
    const bool is_root = met.root != nullptr;
    if (is_root && pod.ended()) {
      const std::string_view policy = pod.pod_spec().restart_policy();
      root.has_ended_for_good =
          policy == "Always" || (policy == "OnFailure" && pod.phase() == PodPhase::kFailed);
    }
    const bool by_cron = IsOfKind(root.manifests[0].second, kCronJob);
    // A pod that was taken from its owner has a successor, whose run is the one that was asked for.
    constexpr Millis kSkewOfWatches = 1000;
    const bool was_replaced =
        !is_root && reader.stopped() && *reader.stopped() + kSkewOfWatches < root.deleted;
    const Value fate = reader.Fate(run_.now(), options_.speed);
    if (was_replaced || (by_cron && met.found) || (fate.empty() && !reader.has_run())) return;
    root.pods.push_back(
        {by_cron ? CronFamilyOf(FamilyOf(pod)) : FamilyOf(pod), PlaceInFamily(pod), fate});
  }

  // The fate that goes into the manifest, which spares a patch for each pod that shares it.
  static Value SharedFate(const Root& root) {
    const Value& first = root.manifests[0].second;
    if (!IsOfKind(first, kPod) && !IsOfKind(first, kJob) && !IsOfKind(first, kCronJob)) return {};
    std::vector<Value> fates;
    fates.reserve(root.pods.size());
    for (const Demand::Pod& pod : root.pods) fates.push_back(pod.fate);
    return TypicalFate(std::move(fates));
  }

  static Value Playable(const Value& manifest, const Root& root, const Value& fate) {
    return WithPods(manifest, [&](const Value& recorded) {
      // One that waited for a ConfigMap or a Secret shall do so again.
      Value pod = root.has_run || !root.was_bound ? WithOptionalSources(recorded) : recorded;
      const Value annotations = AnnotationsFor(fate, PodView(recorded));
      for (const auto& [key, value] : annotations.members())
        pod = pod.WithPath({"metadata", "annotations", key}, value);
      return root.has_ended_for_good ? pod.WithPath({"spec", "restartPolicy"}, "Never") : pod;
    });
  }

  void AddSteps(const Root& root, Demand& demand) const {
    using enum Request::Verb;
    const Value shared = SharedFate(root);
    const size_t index = demand.objects.size();
    Value last = Playable(root.manifests[0].second, root, shared);
    const auto restarts = [](const Value& runs) { return runs.size() > 1; };
    // The pods of a CronJob are always looked for, so that it is noticed if none comes.
    const bool says_all =
        !IsOfKind(last, kCronJob) && std::ranges::all_of(root.pods, [&](const Demand::Pod& pod) {
          return (pod.fate.empty() || pod.fate == shared) &&
                 std::ranges::none_of(pod.fate.values(), restarts);
        });
    demand.objects.push_back({last, root.found, says_all ? std::vector<Demand::Pod>() : root.pods});
    demand.steps.push_back({SpedUp(root.manifests[0].first), index, kCreate});
    for (const auto& [time, manifest] : std::span(root.manifests).subspan(1)) {
      const Value next = Playable(manifest, root, shared);
      bool exact = true;
      const Value patch = MergePatchBetween(std::exchange(last, next), next, exact);
      if (!patch.empty()) demand.steps.push_back({SpedUp(time), index, kPatch, patch});
    }
    if (root.deleted != kNever) demand.steps.push_back({SpedUp(root.deleted), index, kDelete});
  }

  ReplayOptions options_;
  Run run_;  // It is told of no object, and serves for the times and the caveats.
  std::vector<Met> met_;
  // By identity. One that is gone stays until its identity is met again.
  absl::flat_hash_map<Value, size_t> live_;
  std::deque<Root> roots_;
  std::deque<FateReader> pods_;
};

}  // namespace

Result<Demand> ReadDemand(const std::string& path, const ReplayOptions& options) {
  DemandReader reader(options);
  KSTAGE_TRY(ReadRecording(path, [&](const Entry& entry) { reader.Add(entry); }, Versions::kAny));
  Demand demand = reader.Finish();
  if (!demand.steps.empty()) return demand;
  std::string why;
  for (const std::string& caveat : demand.caveats) why += "; " + caveat;
  return Fail("{} has no workload or pod to play{}", path, why);
}

}  // namespace kstage::results
