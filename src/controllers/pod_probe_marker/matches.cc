#include "controllers/pod_probe_marker/matches.h"

#include <algorithm>
#include <vector>

#include "controllers/pod_probe_marker/validation.h"
#include "kube/label_selector.h"

namespace kstage::probes {
namespace {

using Keys = std::vector<Value>;

// Longer than any request lives.
constexpr Duration kRememberDeparted = 10min;

bool IsMatchable(PodView pod) { return pod.active() && pod.condition("Initialized").is_true(); }

// All that a match reads of a pod.
Value MatchInputs(const Value& object) {
  const PodView pod(object);
  return IsMatchable(pod) ? Value::Array({pod.labels(), pod.spec(), pod.ip()}) : Value();
}

// Its probes count only once it has our finalizer.
Derived::Entry LivePartOf(const Value& object, const Visit& visit) {
  const MarkerView marker(object);
  if (!marker.exists() || marker.terminating() || !Validate(object).empty()) return {};
  const Value metadata = Value::Object({{"namespace", visit.key.ns}, {"uid", marker.uid()}});
  const Value spec =
      marker.has_finalizer(kFinalizer) ? marker.spec() : marker.spec().Without("probes");
  return {Value::Object({{"metadata", metadata}, {"spec", spec}})};
}

// Each marker is filed under its namespace. It is also filed under the least crowded of the labels
// that it requires and does not mark, or else under no label.
Value LabelKey(const Value& ns, const Value& label = {}, const Value& value = {}) {
  return Value::Array({ns, label, value});
}

Keys KeysOfMarker(const Value& object, const Index& index) {
  const MarkerView marker(object);
  const Value ns = marker.key().ns;
  Keys best{LabelKey(ns)};
  size_t least = SIZE_MAX;
  for (const auto& requirement : LabelSelector::FromValue(marker.selector())->requirements()) {
    if (requirement.op != LabelSelector::Operator::kIn || marker.Marks(requirement.key)) continue;
    Keys keys;
    size_t crowd = 0;
    for (const std::string& value : requirement.values) {
      crowd += index.CountObjects(keys.emplace_back(LabelKey(ns, requirement.key, value)));
    }
    if (crowd >= least) continue;
    least = crowd;
    best = std::move(keys);
  }
  best.push_back(ns);
  return best;
}

// The probe with its port as a number; null if the pod has no port of that name.
Value WithNumericPort(ProbeItem item, PodView pod) {
  const ProbeView probe = item.probe();
  const Value& name = probe.network_action().port();
  if (!name.is_string()) return probe.value();
  const Value& port = pod.pod_spec().running_container(item.container()).port(name);
  return port.is_null() ? Value() : probe.value().WithPath({probe.network_field(), "port"}, port);
}

Value EntryFor(PodView pod, const Value& probes) {
  std::vector<Value> listed;
  for (const auto& [name, value] : probes.members()) {
    const ProbeItem item(value);
    const Value probe = WithNumericPort(item, pod);
    if (probe.is_null()) continue;
    listed.push_back(
        Value::Object({{"name", name}, {"containerName", item.container()}, {"probe", probe}}));
  }
  if (listed.empty()) return {};
  return Value::Object({{"name", pod.name()},
                        {"namespace", pod.ns()},
                        {"uid", pod.uid()},
                        {"IP", pod.ip()},
                        {"probes", Value::Array(listed)}});
}

Keys NodeOfEntry(const Value& match, const Index& /*index*/) {
  const MatchView view(match);
  return view.entry().is_null() ? Keys() : Keys{view.node()};
}

Keys MarkersOfMatch(const Value& match, const Index& /*index*/) {
  return {std::from_range, MatchView(match).markers().items()};
}

}  // namespace

Matches::Matches(Runtime& runtime)
    : markers(runtime.cache().Open(kMarkerKind)),
      node_probes(runtime.cache().Open(kNodeProbeKind)),
      nodes(runtime.cache().Open(kNode)),
      pods(runtime.cache().Open(kPod)),
      listings(runtime.executor(), node_probes),
      examined_(runtime.metrics().AddCounter("kstage_probe_pods_examined_total",
                                             "Pods held against the markers.")),
      prerequisites_("the controller pod-probe-marker", {markers, node_probes, nodes, pods}),
      governing_(
          runtime, "governing markers", markers,
          [this, &clock = runtime.executor()](const Value& marker,
                                              const Visit& visit) -> Derived::Entry {
            if (!marker.is_null()) return {true};
            if (governing_->Find(visit.key) == false) return {};
            return {false, clock.Now() + kRememberDeparted};
          },
          Presence),
      live_(runtime, "live markers", markers, LivePartOf),
      live_by_label_(live_.collection(), {.keys = KeysOfMarker}),
      serverless_by_node_(
          nodes,
          {.keys = [](const Value& node, const Index&) { return Keys{ObjectKey::Of(node).name}; },
           .projection = [](const Value& node) { return IsServerless(NodeView(node)); }}),
      listed_(node_probes, ListedPods),
      matches_(runtime, "probe matches", pods, std::bind_front(&Matches::Match, this), MatchInputs),
      entries_by_node_(collection(),
                       {.keys = NodeOfEntry,
                        .projection = [](const Value& match) { return MatchView(match).entry(); }}),
      matches_by_marker_(collection(), {.keys = MarkersOfMatch, .projection = Presence}) {}

const Index::Bucket& Matches::EntriesOn(const Value& node_name, Reader& reader) {
  return entries_by_node_.Lookup(node_name, reader);
}

size_t Matches::CountPods(const Value& marker, Reader& reader) {
  return matches_by_marker_.Lookup(ObjectView(marker).uid(), reader).size();
}

bool Matches::Governs(const ObjectKey& marker, Reader& reader) {
  return !governing_->Get(marker, reader).is_null();
}

// A pod that the marker probes already stays selected whatever becomes of the labels that the
// marker itself sets. Otherwise the first result that removed one would be the last.
bool Matches::Selects(const ObjectKey& name, MarkerView marker, PodView pod, bool serverless,
                      Reader& reader) {
  const LabelSelector selector = *LabelSelector::FromValue(marker.selector());
  if (selector.Matches(pod.labels())) return true;
  const auto holds = [&](const LabelSelector::Requirement& requirement) {
    return marker.Marks(requirement.key) || requirement.Matches(pod.labels());
  };
  if (!std::ranges::all_of(selector.requirements(), holds)) return false;
  const PodEntry entry = listed_.Find(pod.node_name(), pod.uid(), reader);
  return std::ranges::any_of(marker.probes().items(), [&](const Value& item) {
    const ProbeItem probe(item);
    if (serverless) return pod.condition(probe.condition_type()).exists();
    return !FindBy(entry.probes(), "name", ProbeRef{name, probe.name().str()}.Encode()).is_null();
  });
}

Derived::Entry Matches::Match(const Value& object, const Visit& visit) {
  examined_.Increment();
  const PodView pod(object);
  const Value& ns = visit.key.ns;
  if (!IsMatchable(pod) || !live_by_label_.Has(ns, visit.reader)) return {};
  const Index::Bucket& node = serverless_by_node_.Lookup(pod.node_name(), visit.reader);
  if (node.empty()) return {};

  const bool serverless = node.begin()->second.boolean();

  Keys keys{LabelKey(ns)};
  for (const auto& [label, value] : pod.labels().members())
    keys.push_back(LabelKey(ns, label, value));
  std::vector<Value> selecting;
  Value probes;
  for (const Value& key : keys) {
    for (const auto& [name, live] : live_by_label_.Lookup(key, visit.reader)) {
      const MarkerView marker(live);
      if (!Selects(name, marker, pod, serverless, visit.reader)) continue;
      selecting.push_back(marker.uid());
      for (const Value& probe : marker.probes().items()) {
        probes = probes.With(ProbeRef{name, ProbeItem(probe).name().str()}.Encode(), probe);
      }
    }
  }
  if (selecting.empty()) return {};
  return {Value::Object({{"uid", pod.uid()},
                         {"node", pod.node_name()},
                         {"serverless", serverless},
                         {"markers", Value::Array(selecting)},
                         {"probes", probes},
                         {"entry", serverless ? Value() : EntryFor(pod, probes)}})};
}

}  // namespace kstage::probes
