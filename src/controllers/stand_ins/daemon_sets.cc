#include "controllers/stand_ins/daemon_sets.h"

#include <absl/container/btree_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "controllers/stand_ins/placement.h"
#include "runtime/inbox.h"

namespace kstage::stand_ins {
namespace {

constexpr std::string_view kGenerationLabel = "pod-template-generation";

// A daemon stays on a node that is in trouble, and comes to one that is cordoned.
Value WithDaemonTolerations(PodSpecView pod_spec) {
  Value tolerations = pod_spec.tolerations();
  const auto tolerate = [&](std::string_view trouble, const char* effect) {
    const Value toleration = Value::Object({{"key", fmt::format("node.kubernetes.io/{}", trouble)},
                                            {"operator", "Exists"},
                                            {"effect", effect}});
    if (!std::ranges::contains(tolerations.items(), toleration)) {
      tolerations = tolerations.Appended(toleration);
    }
  };
  for (const char* trouble : {"not-ready", "unreachable"}) tolerate(trouble, "NoExecute");
  for (const char* trouble :
       {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    tolerate(trouble, "NoSchedule");
  }
  if (pod_spec.host_network()) tolerate("network-unavailable", "NoSchedule");
  return pod_spec.value().With("tolerations", tolerations);
}

// The pod for any node.
Value DaemonPod(const Turn& turn, std::string_view hash) {
  const std::string_view generation =
      turn.view.annotation("deprecated.daemonset.template.generation");
  const Value pod = NewPod(turn.object, turn.view.pod_template());
  return pod.With("spec", WithDaemonTolerations(PodView(pod).pod_spec()))
      .WithPath({"metadata", "labels", kRevisionLabel}, hash)
      .WithPath({"metadata", "labels", kGenerationLabel}, generation);
}

// What one node, or all, add to the status.
struct Counts {
  void Add(const Counts& other, int sign) {
    for (const auto field :
         {&Counts::desired, &Counts::scheduled, &Counts::misscheduled, &Counts::ready,
          &Counts::available, &Counts::updated, &Counts::in_transit}) {
      this->*field += sign * other.*field;
    }
  }

  int64_t desired = 0;
  int64_t scheduled = 0;
  int64_t misscheduled = 0;
  int64_t ready = 0;
  int64_t available = 0;
  int64_t updated = 0;
  // Uses up the allowance of a rolling update.
  int64_t in_transit = 0;
};

// What is known of each node for one version of a DaemonSet's spec.
class Survey {
 public:
  Survey(const Turn& turn, std::string_view hash, const Family& family, const Derived& facts,
         const std::shared_ptr<Collection>& shapes)
      : spec_(turn.view.spec()),
        pod_(DaemonPod(turn, hash)),
        constraints_(PodView(pod_).pod_spec()),
        rolls_(turn.view.strategy().type() == "RollingUpdate"),
        surges_(rolls_ && Portion(turn.view.strategy().max_surge(), 100, /*round_up=*/true) > 0),
        shapes_(shapes),
        members_(facts.collection(),
                 [own = PodFacts::FamilyUnder(turn.view)](const Value& before, const Value& after) {
                   return PodFacts::FamilyOf(before) == own || PodFacts::FamilyOf(after) == own;
                 }) {
    shapes_.AddAll();
    for (const Value& node : family.Homes()) Touch(node);
  }

  bool IsFor(const Turn& turn, std::string_view hash) const {
    return spec_ == turn.view.spec() && PodView(pod_).label(kRevisionLabel) == hash;
  }

  void Run(Turn& turn, const Family& family) {
    for (const Inbox::Item& node : shapes_.Take(turn.reader)) Touch(node.key.name);
    for (const Inbox::Item& pod : members_.Take(turn.reader)) {
      Touch(PodFacts::Unpack(pod.before).home);
      Touch(PodFacts::Unpack(pod.after).home);
    }
    while (!ripening_.empty() && ripening_.begin()->first <= turn.now) {
      touched_.insert(ripening_.extract(ripening_.begin()).value().second);
    }
    size_ = static_cast<int64_t>(shapes_->size());
    for (const std::string& name : std::exchange(touched_, {})) {
      const Counts counts =
          Visit(turn, name, NodeShape(shapes_->Find({"", name})), family.At(name));
      total_.Add(std::exchange(by_node_[name], counts), -1);
      total_.Add(counts, 1);
    }
    if (!ripening_.empty()) turn.RevisitBy(ripening_.begin()->first);
    Roll(turn, family);
    turn.SetStatus(Value::Object({{"observedGeneration", turn.view.generation()},
                                  {"desiredNumberScheduled", total_.desired},
                                  {"currentNumberScheduled", total_.scheduled},
                                  {"numberMisscheduled", total_.misscheduled},
                                  {"numberReady", total_.ready},
                                  {"numberAvailable", total_.available},
                                  {"numberUnavailable", total_.desired - total_.available},
                                  {"updatedNumberScheduled", total_.updated}}));
  }

  bool rolled_out() const { return total_.updated == total_.scheduled && total_.in_transit == 0; }

 private:
  using Residents = std::span<const PodFacts* const>;

  void Touch(const Value& node) {
    if (!node.is_null()) touched_.emplace(node.str());
  }

  bool Suits(NodeShape shape, Constraints::Purpose purpose) const {
    const Value& named = PodView(pod_).node_name();
    return shape.exists() && (named.is_null() || named == shape.name()) &&
           constraints_.Selects(shape) && !constraints_.IsRepelled(shape, purpose);
  }

  bool IsUpdated(const PodFacts& pod) const {
    const Value& labels = ObjectView(pod_).labels();
    return pod.labels[kRevisionLabel] == labels[kRevisionLabel] ||
           pod.labels[kGenerationLabel] == labels[kGenerationLabel];
  }

  bool IsAvailable(Turn& turn, const PodFacts* pod) {
    if (pod == nullptr || !pod->ready_since) return false;
    if (turn.IsAvailable(*pod)) return true;
    ripening_.emplace(SaturatingAdd(*pod->ready_since, turn.view.min_ready()), pod->home.str());
    return false;
  }

  // A node with a write stays touched, as the write may fail.
  void Delete(Turn& turn, const PodFacts& pod) {
    turn.DeletePod(pod);
    Touch(pod.home);
  }
  void Create(Turn& turn, const Value& node) {
    if (turn.MayCreatePod(size_))
      turn.CreatePod(pod_.With("spec", PinnedTo(PodView(pod_).spec(), node)));
    Touch(node);
  }

  // Keeps the eldest updated pod and the eldest outdated one, and deletes the rest.
  std::pair<const PodFacts*, const PodFacts*> Weed(Turn& turn, Residents residents, bool may_stay) {
    std::vector<const PodFacts*> pods(residents.begin(), residents.end());
    std::ranges::sort(pods, {}, [](auto* pod) { return std::pair(pod->created, pod->name.str()); });
    const PodFacts* fresh = nullptr;
    const PodFacts* old = nullptr;
    for (const PodFacts* pod : pods) {
      if (pod->terminating) continue;
      const PodFacts*& kept = IsUpdated(*pod) ? fresh : old;
      const bool has_place = kept == nullptr && (surges_ || (fresh == nullptr && old == nullptr));
      if (may_stay && has_place && !pod->ended()) {
        kept = pod;
      } else {
        Delete(turn, *pod);
      }
    }
    return {fresh, old};
  }

  Counts Visit(Turn& turn, const std::string& name, NodeShape shape, Residents residents) {
    outdated_.erase(name);
    if (!shape.exists()) {  // Those that are bound are the pod collector's.
      for (const PodFacts* pod : residents) {
        if (!pod->bound && !pod->terminating) Delete(turn, *pod);
      }
      return {};
    }
    const auto [fresh, old] = Weed(turn, residents, Suits(shape, Constraints::Purpose::kToStay));
    if (!Suits(shape, Constraints::Purpose::kToStart)) return {.misscheduled = !residents.empty()};

    const PodFacts* serving = old != nullptr ? old : fresh;
    const bool available = IsAvailable(turn, serving);
    if (residents.empty()) {
      Create(turn, name);
    } else if (old != nullptr && fresh != nullptr) {
      if (!available || IsAvailable(turn, fresh)) Delete(turn, *old);
    } else if (old != nullptr && rolls_ && available) {
      outdated_.insert(name);
    } else if (old != nullptr && rolls_) {
      Replace(turn, *old);
    }
    return {
        .desired = 1,
        .scheduled = !residents.empty(),
        .ready = serving != nullptr && serving->ready_since,
        .available = available,
        .updated = serving != nullptr && serving == fresh,
        .in_transit = surges_ ? old != nullptr && (fresh != nullptr || !available) : !available};
  }

  void Replace(Turn& turn, const PodFacts& old) {
    if (surges_) return Create(turn, old.home);
    Delete(turn, old);
  }

  void Roll(Turn& turn, const Family& family) {
    const StrategyView strategy = turn.view.strategy();
    const Value& limit = surges_ ? strategy.max_surge() : strategy.max_unavailable();
    int64_t allowance =
        std::max<int64_t>(Portion(limit, total_.desired, /*round_up=*/true), 1) - total_.in_transit;
    for (auto node = outdated_.begin(); node != outdated_.end() && allowance-- > 0; ++node) {
      const Residents residents = family.At(*node);
      const auto old = std::ranges::find_if(residents, &PodFacts::active);
      if (old != residents.end()) Replace(turn, **old);
    }
  }

  Value spec_;
  Value pod_;
  Constraints constraints_;
  bool rolls_;
  bool surges_;
  Inbox shapes_;
  Inbox members_;
  int64_t size_ = 0;
  absl::btree_set<std::string> touched_;
  // The nodes whose one pod is available and has to be replaced.
  absl::btree_set<std::string> outdated_;
  // When a node's pod will have been Ready for long enough.
  absl::btree_set<std::pair<Time, std::string>> ripening_;
  absl::flat_hash_map<std::string, Counts> by_node_;
  Counts total_;
};

}  // namespace

void ReconcileDaemonSet(Turn& turn, Pods& pods, Revisions& revisions,
                        const std::shared_ptr<Collection>& shapes) {
  if (turn.view.terminating() || turn.AddAll(pods.orphans.Adoptions(turn.view, turn.reader)))
    return;
  const Value latest = revisions.Latest(turn);
  const ObjectView revision(latest);
  if (!revision.exists()) return;
  const std::string_view hash = revision.label(kRevisionLabel);
  const Family& family = pods.FamilyOf(turn.view, turn.reader);
  auto& survey = turn.Remembered<std::shared_ptr<Survey>>();
  if (!survey || !survey->IsFor(turn, hash)) {
    survey = std::make_shared<Survey>(turn, hash, family, pods.facts, shapes);
  }
  survey->Run(turn, family);
  if (survey->rolled_out()) revisions.Trim(turn, {revision.key().name});
}

}  // namespace kstage::stand_ins
