#include "controllers/stand_ins/stateful_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace kstage::stand_ins {
namespace {

// What follows "SET-" in a name; empty if it does not start so.
std::string_view SuffixOf(std::string_view name, std::string_view set) {
  const bool fits = name.size() > set.size() && name.starts_with(set) && name[set.size()] == '-';
  return fits ? name.substr(set.size() + 1) : "";
}

bool IsMemberName(std::string_view name, std::string_view set) {
  const std::string_view number = SuffixOf(name, set);
  return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos;
}

class StatefulSetTurn {
 public:
  StatefulSetTurn(Turn& turn, const Family& family, Revisions& revisions, const Collection& claims,
                  const Value& latest)
      : turn_(turn),
        revisions_(revisions),
        claims_(claims),
        set_(turn.object),
        first_(set_.first_ordinal()),
        end_(first_ + set_.replicas()),
        partition_(first_ + set_.strategy().partition()),
        ordered_(set_.ordered()),
        rolls_(set_.strategy().type() != "OnDelete"),
        update_(ObjectView(latest).name()),
        current_(set_.current_revision()) {
    if (revisions.TemplateOf(turn, current_.str()).is_null()) current_ = update_;
    for (const auto& [name, pod] : family.pods()) {
      if (pod.ordinal >= 0 && IsMemberName(name.str(), turn.view.name())) pods_.push_back(&pod);
    }
    std::ranges::sort(pods_, {},
                      [](const PodFacts* pod) { return std::pair(pod->ordinal, pod->name.str()); });
  }

  void Run() {
    if (Fill() && Shrink() && rolls_) Roll();
    Report();
  }

 private:
  bool IsWanted(const PodFacts* pod) const { return pod->ordinal >= first_ && pod->ordinal < end_; }
  bool IsHealthy(const PodFacts* pod) { return pod->active() && turn_.IsAvailable(*pod); }

  const PodFacts* PodAt(int64_t ordinal) const {
    const auto found = std::ranges::lower_bound(pods_, ordinal, {}, &PodFacts::ordinal);
    return found != pods_.end() && (*found)->ordinal == ordinal ? *found : nullptr;
  }

  // Fill and Shrink return whether the next step may follow.
  bool Fill() {
    for (int64_t ordinal = first_; ordinal < end_; ++ordinal) {
      const PodFacts* pod = PodAt(ordinal);
      if (pod == nullptr) {
        if (!turn_.MayCreatePod(end_ - first_)) return false;
        CreatePod(ordinal);
      } else if (pod->ended() && !pod->terminating) {
        turn_.DeletePod(*pod);
      }
      if (ordered_ && (pod == nullptr || !IsHealthy(pod))) return false;
    }
    return true;
  }

  bool Shrink() {
    const auto ailing = std::ranges::find_if(pods_, [&](auto* pod) { return !IsHealthy(pod); });
    for (const PodFacts* pod : pods_ | std::views::reverse) {
      if (IsWanted(pod)) continue;
      // In order, a pod that ails goes only if no pod before it does.
      const bool waits = ordered_ && !IsHealthy(pod) && pod != *ailing;
      if (!pod->terminating && !waits) turn_.DeletePod(*pod);
      if (ordered_) return false;
    }
    return true;
  }

  void Roll() {
    for (int64_t ordinal = end_ - 1; ordinal >= std::max(partition_, first_); --ordinal) {
      const PodFacts* pod = PodAt(ordinal);
      if (pod == nullptr) return;
      if (pod->active() && pod->labels[kRevisionLabel] != update_) return turn_.DeletePod(*pod);
      if (!IsHealthy(pod)) return;
    }
  }

  void CreatePod(int64_t ordinal) {
    const Value& revision = rolls_ && ordinal < partition_ ? current_ : update_;
    const std::string name = fmt::format("{}-{}", turn_.view.name(), ordinal);
    Value pod = NewPod(turn_.object, PodView(revisions_.TemplateOf(turn_, revision.str())));
    const Value labels = Value::Object({{kRevisionLabel, revision},
                                        {"statefulset.kubernetes.io/pod-name", name},
                                        {"apps.kubernetes.io/pod-index", std::to_string(ordinal)}});
    pod = pod.WithPath({"metadata", "name"}, name)
              .WithPath({"metadata", "labels"}, Merged(ObjectView(pod).labels(), labels))
              .WithPath({"spec", "hostname"}, name)
              .WithPath({"spec", "subdomain"}, set_.service_name());
    turn_.CreatePod(
        pod.WithPath({"spec", "volumes"}, ClaimVolumes(name, PodView(pod).pod_spec().volumes())));
  }

  // Makes the claims that the pod lacks. Their volumes replace namesakes among the template's.
  Value ClaimVolumes(const std::string& pod_name, const Value& given) {
    std::vector<Value> volumes;
    for (const Value& claim : set_.claim_templates()) {
      const ObjectView view(claim);
      const std::string name = fmt::format("{}-{}", view.name(), pod_name);
      volumes.push_back(Value::Object({{"name", view.name()}})
                            .WithPath({"persistentVolumeClaim", "claimName"}, name));
      if (!claims_.Find({turn_.view.ns(), name}).is_null()) continue;
      const Value metadata = Value::Object({{"name", name},
                                            {"namespace", turn_.view.ns()},
                                            {"labels", Merged(view.labels(), set_.match_labels())},
                                            {"annotations", view.annotations()}});
      turn_.Add(Write::Create(Value::Object({{"apiVersion", "v1"},
                                             {"kind", "PersistentVolumeClaim"},
                                             {"metadata", metadata},
                                             {"spec", view.spec()}})));
    }
    for (const Value& volume : given.items()) {
      if (FindBy(volumes, "name", volume["name"]).is_null()) volumes.push_back(volume);
    }
    return Value::Array(volumes);
  }

  void Report() {
    int64_t ready = 0;
    int64_t available = 0;
    int64_t current = 0;
    int64_t updated = 0;
    absl::flat_hash_set<Value> in_use{current_, update_};
    for (const PodFacts* pod : pods_) {
      const Value& revision = pod->labels[kRevisionLabel];
      in_use.insert(revision);
      ready += pod->ready_since ? 1 : 0;
      available += turn_.IsAvailable(*pod) ? 1 : 0;
      current += !pod->terminating && revision == current_ ? 1 : 0;
      updated += !pod->terminating && revision == update_ ? 1 : 0;
    }
    const int64_t wanted = end_ - first_;
    const bool rolled =
        rolls_ && std::ssize(pods_) == wanted && updated == wanted && ready == wanted;
    revisions_.Trim(turn_, in_use);
    turn_.SetStatus(Value::Object({{"observedGeneration", turn_.view.generation()},
                                   {"collisionCount", 0},
                                   {"replicas", pods_.size()},
                                   {"readyReplicas", ready},
                                   {"availableReplicas", available},
                                   {"currentReplicas", rolled ? updated : current},
                                   {"updatedReplicas", updated},
                                   {"currentRevision", rolled ? update_ : current_},
                                   {"updateRevision", update_}}));
  }

  Turn& turn_;
  Revisions& revisions_;
  const Collection& claims_;
  StatefulSetView set_;
  int64_t first_;
  int64_t end_;
  int64_t partition_;
  bool ordered_;
  bool rolls_;
  // The names of the revision to roll to, and of the one that was last rolled out in full.
  Value update_;
  Value current_;
  std::vector<const PodFacts*> pods_;  // By ordinal.
};

}  // namespace

void ReconcileStatefulSet(Turn& turn, Pods& pods, Revisions& revisions, const Collection& claims) {
  const std::string_view name = turn.view.name();
  const auto is_member = [&](std::string_view pod) { return IsMemberName(pod, name); };
  if (turn.view.terminating() ||
      turn.AddAll(pods.orphans.Adoptions(turn.view, turn.reader, is_member))) {
    return;
  }
  // A set that was loaded without its revisions keeps the one that its pods are labelled with.
  const StatefulSetView set(turn.object);
  const bool observed = set.observed_generation() == set.generation();
  const Value latest =
      revisions.Latest(turn, observed ? SuffixOf(set.update_revision().str(), name) : "");
  if (latest.is_null()) return;
  StatefulSetTurn(turn, pods.FamilyOf(turn.view, turn.reader), revisions, claims, latest).Run();
}

}  // namespace kstage::stand_ins
