#include "controllers/stand_ins/daemon_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "controllers/stand_ins/placement.h"

namespace kstage::stand_ins {
namespace {

constexpr std::string_view kGenerationLabel = "pod-template-generation";

// A daemon stays on a node that is in trouble, and comes to one that is cordoned.
Value WithDaemonTolerations(const Value& pod_spec) {
  Value tolerations = pod_spec["tolerations"];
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
  if (pod_spec["hostNetwork"].boolean()) tolerate("network-unavailable", "NoSchedule");
  return pod_spec.With("tolerations", tolerations);
}

// The pod for any node.
Value DaemonPod(const Turn& turn, const Value& hash) {
  const Value& generation = turn.view.annotations()["deprecated.daemonset.template.generation"];
  const Value pod = NewPod(turn.object, turn.spec["template"]);
  return pod.With("spec", WithDaemonTolerations(pod["spec"]))
      .WithPath({"metadata", "labels", kRevisionLabel}, hash.str())
      .WithPath({"metadata", "labels", kGenerationLabel}, generation.str());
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

}  // namespace

// What is known of each node for one version of a DaemonSet's spec.
class DaemonSets::Survey {
 public:
  Survey(const Turn& turn, const Value& hash)
      : spec_(turn.spec),
        pod_(DaemonPod(turn, hash)),
        constraints_(pod_["spec"]),
        limits_(spec_["updateStrategy"]["rollingUpdate"]),
        rolls_(spec_["updateStrategy"]["type"].str() == "RollingUpdate"),
        surges_(rolls_ && Portion(limits_["maxSurge"], 100, /*round_up=*/true) > 0) {}

  bool IsFor(const Turn& turn, const Value& hash) const {
    return spec_ == turn.spec && ObjectView(pod_).labels()[kRevisionLabel].str() == hash.str();
  }
  void Touch(const Value& node) {
    if (!node.is_null()) touched_.emplace(node.str());
  }

  void Run(Turn& turn, const Family& family, const Collection& nodes) {
    while (!ripening_.empty() && ripening_.begin()->first <= turn.now) {
      touched_.insert(ripening_.extract(ripening_.begin()).value().second);
    }
    size_ = static_cast<int64_t>(nodes.size());
    for (const std::string& name : std::exchange(touched_, {})) {
      const Counts counts = Visit(turn, name, ShapeOf(nodes.Find({"", name})), family.At(name));
      total_.Add(std::exchange(by_node_[name], counts), -1);
      total_.Add(counts, 1);
    }
    if (!ripening_.empty()) turn.RevisitBy(ripening_.begin()->first);
    Roll(turn, family);
    turn.SetStatus(Value::Object({{"observedGeneration", turn.view.metadata()["generation"]},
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

  bool Suits(const Value& shape, Constraints::Purpose purpose) const {
    const Value& named = pod_["spec"]["nodeName"];
    return !shape.is_null() && (named.is_null() || named == shape["name"]) &&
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
    ripening_.emplace(SaturatingAdd(*pod->ready_since, turn.min_ready()), pod->home.str());
    return false;
  }

  // A node with a write stays touched, as the write may fail.
  void Delete(Turn& turn, const PodFacts& pod) {
    turn.DeletePod(pod);
    Touch(pod.home);
  }
  void Create(Turn& turn, const Value& node) {
    if (turn.MayCreatePod(size_)) turn.CreatePod(pod_.With("spec", PinnedTo(pod_["spec"], node)));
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

  Counts Visit(Turn& turn, const std::string& name, const Value& shape, Residents residents) {
    outdated_.erase(name);
    if (shape.is_null()) {  // Those that are bound are the pod collector's.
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
    } else if (old != nullptr && rolls_) {
      available ? static_cast<void>(outdated_.insert(name)) : Replace(turn, *old);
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
    surges_ ? Create(turn, old.home) : Delete(turn, old);
  }

  void Roll(Turn& turn, const Family& family) {
    const Value& limit = limits_[surges_ ? "maxSurge" : "maxUnavailable"];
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
  Value limits_;
  bool rolls_;
  bool surges_;
  int64_t size_ = 0;
  absl::btree_set<std::string> touched_;
  // The nodes whose one pod is available and has to be replaced.
  absl::btree_set<std::string> outdated_;
  // When a node's pod will have been Ready for long enough.
  absl::btree_set<std::pair<Time, std::string>> ripening_;
  absl::flat_hash_map<std::string, Counts> by_node_;
  Counts total_;
};

DaemonSets::DaemonSets(Runtime& runtime, const std::shared_ptr<Collection>& daemon_sets,
                       std::shared_ptr<Collection> nodes, Pods& pods, Revisions& revisions)
    : pods_(pods),
      revisions_(revisions),
      controller_(runtime, daemon_sets, std::bind_front(&DaemonSets::Reconcile, this)),
      daemon_sets_(daemon_sets,
                   {.on_change =
                        [this](const ObjectKey& key, const Value&, const Value& after) {
                          if (after.is_null()) surveys_.erase(key);
                        }}),
      nodes_(std::move(nodes), {.on_change = std::bind_front(&DaemonSets::OnNodeChange, this)}),
      pod_changes_(pods.all, {.on_change = std::bind_front(&DaemonSets::OnPodChange, this)}) {}

DaemonSets::~DaemonSets() = default;

void DaemonSets::OnNodeChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (surveys_.empty() || ShapeOf(before) == ShapeOf(after)) return;
  for (const auto& [set, survey] : surveys_) {
    survey->Touch(key.name);
    controller_.Wake(set);
  }
}

// It only says where to look. The family wakes its owner if the change matters.
void DaemonSets::OnPodChange(const ObjectKey& key, const Value& before, const Value& after) {
  for (const Value* pod : {&before, &after}) {
    const Value& owner = ControllerOf(*pod);
    if (owner["kind"].str() != "DaemonSet") continue;
    const auto survey = surveys_.find(ObjectKey(key.ns.str(), owner["name"].str()));
    if (survey != surveys_.end()) survey->second->Touch(HomeOf(*pod));
  }
}

void DaemonSets::Reconcile(Turn& turn) {
  if (turn.view.terminating() || turn.AddAll(pods_.orphans.Adoptions(turn.object, turn.reader))) {
    return;
  }
  const Value latest = revisions_.Latest(turn);
  if (latest.is_null()) return;
  const Value& hash = ObjectView(latest).labels()[kRevisionLabel];
  const Family& family = pods_.families.Of(turn.object, turn.reader);
  std::unique_ptr<Survey>& survey = surveys_[ObjectKey::Of(turn.object)];
  if (!survey || !survey->IsFor(turn, hash)) {
    survey = std::make_unique<Survey>(turn, hash);
    for (const ObjectKey& node : nodes_->Keys()) survey->Touch(node.name);
    for (const Value& node : family.Homes()) survey->Touch(node);
  }
  survey->Run(turn, family, *nodes_);
  if (survey->rolled_out()) revisions_.Trim(turn, {latest["metadata"]["name"]});
}

}  // namespace kstage::stand_ins
