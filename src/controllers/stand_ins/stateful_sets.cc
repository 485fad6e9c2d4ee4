#include "controllers/stand_ins/stateful_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string>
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
  StatefulSetTurn(Turn& turn, const Roster& roster, Revisions& revisions, const Collection& claims,
                  const Value& latest)
      : turn_(turn),
        roster_(roster),
        revisions_(revisions),
        claims_(claims),
        set_(turn.object),
        first_(set_.first_ordinal()),
        end_(first_ + set_.replicas()),
        partition_(first_ + set_.strategy().partition()),
        ordered_(set_.ordered()),
        rolls_(set_.strategy().type() != "OnDelete"),
        ready_by_(set_.min_ready() == 0s ? Time::max()
                                         : SaturatingAdd(turn.now, -set_.min_ready())),
        update_(ObjectView(latest).name()),
        current_(set_.current_revision()) {
    if (revisions.TemplateOf(turn, current_.str()).is_null()) current_ = update_;
  }

  void Run() {
    if (Fill() && Shrink() && rolls_) Roll();
    Report();
  }

 private:
  const PodFacts& PodAt(int64_t ordinal) const { return *roster_.pods().at(ordinal); }

  // The first ordinal from this one on whose pod is missing or not available, or else the end.
  int64_t NextUnwell(int64_t from) const {
    return std::min(
        {roster_.NextMissing(from), roster_.NextAiling(from, ready_by_).value_or(end_), end_});
  }
  // Likewise whose pod is missing or has ended.
  int64_t NextVacant(int64_t from) const {
    const auto ended = roster_.ended().lower_bound(from);
    return std::min(
        {roster_.NextMissing(from), ended == roster_.ended().end() ? end_ : *ended, end_});
  }

  // Fill and Shrink return whether the next step may follow.
  bool Fill() {
    for (int64_t ordinal = ordered_ ? NextUnwell(first_) : NextVacant(first_); ordinal < end_;
         ordinal = NextVacant(ordinal + 1)) {
      if (!roster_.pods().contains(ordinal)) {
        if (!turn_.MayCreatePod(end_ - first_)) return false;
        CreatePod(ordinal);
      } else if (roster_.ended().contains(ordinal)) {
        turn_.DeletePod(PodAt(ordinal));
      }
      if (ordered_) return false;
    }
    return true;
  }

  bool Shrink() {
    if (ordered_) return ShrinkInOrder();
    const Roster::Ordinals& staying = roster_.staying();
    for (const auto& unwanted :
         {std::ranges::subrange(staying.lower_bound(end_), staying.end()),
          std::ranges::subrange(staying.begin(), staying.lower_bound(first_))}) {
      for (const int64_t ordinal : unwanted | std::views::reverse) turn_.DeletePod(PodAt(ordinal));
    }
    return true;
  }

  bool ShrinkInOrder() {
    const auto& pods = roster_.pods();
    const auto after = pods.lower_bound(end_) != pods.end() ? pods.end() : pods.lower_bound(first_);
    if (after == pods.begin()) return true;
    const auto [ordinal, pod] = *std::prev(after);
    // A pod that ails goes only if no pod before it does.
    const bool waits = roster_.NextAiling(ordinal, ready_by_) == ordinal &&
                       roster_.NextAiling(0, ready_by_) != ordinal;
    if (!pod->terminating && !waits) turn_.DeletePod(*pod);
    return false;
  }

  // The last pod of another revision goes once all after it are well.
  void Roll() {
    int64_t last = -1;
    for (const auto& [name, revision] : roster_.revisions()) {
      const auto after = revision.active.lower_bound(end_);
      if (name != update_ && after != revision.active.begin())
        last = std::max(last, *std::prev(after));
    }
    if (last >= std::max(partition_, first_) && NextUnwell(last + 1) == end_)
      turn_.DeletePod(PodAt(last));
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
    const int64_t ready = roster_.ready();
    const auto [too_fresh, first_fresh] = roster_.ReadyAfter(ready_by_);
    if (too_fresh > 0) turn_.RevisitBy(SaturatingAdd(first_fresh, set_.min_ready()));
    int64_t current = 0;
    int64_t updated = 0;
    absl::flat_hash_set<Value> in_use{current_, update_};
    for (const auto& [name, revision] : roster_.revisions()) {
      in_use.insert(name);
      if (name == current_) current = revision.staying;
      if (name == update_) updated = revision.staying;
    }
    const int64_t wanted = end_ - first_;
    const bool rolled =
        rolls_ && std::ssize(roster_.pods()) == wanted && updated == wanted && ready == wanted;
    revisions_.Trim(turn_, in_use);
    turn_.SetStatus(Value::Object({{"observedGeneration", turn_.view.generation()},
                                   {"collisionCount", 0},
                                   {"replicas", roster_.pods().size()},
                                   {"readyReplicas", ready},
                                   {"availableReplicas", ready - too_fresh},
                                   {"currentReplicas", rolled ? updated : current},
                                   {"updatedReplicas", updated},
                                   {"currentRevision", rolled ? update_ : current_},
                                   {"updateRevision", update_}}));
  }

  Turn& turn_;
  const Roster& roster_;
  Revisions& revisions_;
  const Collection& claims_;
  StatefulSetView set_;
  int64_t first_;
  int64_t end_;
  int64_t partition_;
  bool ordered_;
  bool rolls_;
  // A pod that was Ready by then is available.
  Time ready_by_;
  // The names of the revision to roll to, and of the one that was last rolled out in full.
  Value update_;
  Value current_;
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
  StatefulSetTurn(turn, pods.FamilyOf(turn.view, turn.reader).roster(), revisions, claims, latest)
      .Run();
}

}  // namespace kstage::stand_ins
