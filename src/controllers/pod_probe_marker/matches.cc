#include "controllers/pod_probe_marker/matches.h"

#include <algorithm>
#include <vector>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/validation.h"

namespace kstage::probes {
namespace {

using Keys = std::vector<Value>;

// Longer than any request lives.
constexpr Duration kRememberDeparted = 10min;

Value Present(const Value& /*object*/) { return true; }
Value InNamespace(const Value& ns) { return Value::Array({"namespace", ns}); }
Value OnNodeNamed(const Value& name) { return Value::Array({"node", name}); }

bool IsMatchable(const Value& pod) {
  return IsActive(pod) && ObjectView(pod).condition("Initialized")["status"].str() == "True";
}

bool HasFinalizer(const Value& marker) {
  return std::ranges::contains(ObjectView(marker).finalizers(), kFinalizer, &Value::str);
}

// A marker's core/v1 Probe with its port as a number; null if the pod has no port of that name.
Value WithNumericPort(const Value& item, const Value& pod) {
  const Value& probe = item["probe"];
  for (const std::string_view handler : {"httpGet", "tcpSocket"}) {
    const Value& name = probe[handler]["port"];
    if (!name.is_string()) continue;
    const Value& container = FindContainer(pod, item["containerName"]);
    const Value& port = FindBy(container["ports"].items(), "name", name)["containerPort"];
    return port.is_null() ? Value() : probe.WithPath({handler, "port"}, port);
  }
  return probe;
}

Value EntryFor(const Value& pod, const Value& probes) {
  std::vector<Value> listed;
  for (const auto& [name, item] : probes.members()) {
    const Value probe = WithNumericPort(item, pod);
    if (probe.is_null()) continue;
    listed.push_back(Value::Object(
        {{"name", name}, {"containerName", item["containerName"]}, {"probe", probe}}));
  }
  if (listed.empty()) return {};
  const ObjectView view(pod);
  return Value::Object({{"name", view.name()},
                        {"namespace", view.ns()},
                        {"uid", view.uid()},
                        {"IP", view.status()["podIP"].str()},
                        {"probes", Value::Array(listed)}});
}

}  // namespace

Matches::Matches(Runtime& runtime)
    : markers(runtime.cache().Open(kMarkerKind)),
      node_probes(runtime.cache().Open(kNodeProbeKind)),
      nodes(runtime.cache().Open({"v1", "Node"})),
      pods(runtime.cache().Open({"v1", "Pod"})),
      listings(runtime.executor(), node_probes),
      clock_(runtime.executor()),
      examined_(runtime.metrics().AddCounter("kstage_probe_pods_examined_total",
                                             "Pods held against the markers.")),
      prerequisites_("the controller pod-probe-marker", {markers, node_probes, nodes, pods}),
      matches_(std::make_shared<Collection>(KindRef{})),
      entries_by_node_(matches_,
                       {.keys =
                            [](const Value& match, const Index&) {
                              const MatchView view(match);
                              return view.entry().is_null() ? Keys() : Keys{view.node()};
                            },
                        .projection = [](const Value& match) { return MatchView(match).entry(); }}),
      matches_by_marker_(matches_, {.keys =
                                        [](const Value& match, const Index&) {
                                          return Keys(std::from_range, match["markers"].items());
                                        },
                                    .projection = Present}),
      markers_by_name_(markers,
                       {.keys = [](const Value& marker,
                                   const Index&) { return Keys{ObjectKey::Of(marker).ToString()}; },
                        .projection = Present}),
      pods_by_place_(pods, {.keys =
                                [](const Value& pod, const Index&) {
                                  if (!IsMatchable(pod)) return Keys();
                                  return Keys{InNamespace(pod["metadata"]["namespace"]),
                                              OnNodeNamed(pod["spec"]["nodeName"])};
                                },
                            .projection = Present}),
      on_marker_(markers, {.on_change = std::bind_front(&Matches::OnMarker, this)}),
      on_node_(nodes, {.on_change = std::bind_front(&Matches::OnNode, this)}),
      on_pod_(pods, {.on_change = [this](const ObjectKey& key, const Value&, const Value& pod) {
                Rematch(key, pod);
              }}) {
  for (const ObjectKey& key : markers->Keys()) OnMarker(key, {}, markers->Find(key));
}

const Index::Bucket& Matches::EntriesOn(const Value& node_name, Reader& reader) {
  return entries_by_node_.Lookup(node_name, reader);
}

size_t Matches::CountPods(const Value& marker, Reader& reader) {
  return matches_by_marker_.Lookup(ObjectView(marker).uid(), reader).size();
}

bool Matches::Governs(const ObjectKey& marker, Reader& reader) {
  const auto departed = departed_.find(marker);
  return !markers_by_name_.Lookup(marker.ToString(), reader).empty() ||
         (departed != departed_.end() && clock_.Now() - departed->second < kRememberDeparted);
}

void Matches::OnMarker(const ObjectKey& key, const Value& before, const Value& after) {
  const auto what_matters = [](const Value& marker) {
    return Value::Array({marker["spec"], ObjectView(marker).terminating(), HasFinalizer(marker)});
  };
  if (after.is_null()) {
    const Time now = clock_.Now();
    absl::erase_if(departed_, [&](const auto& it) { return now - it.second >= kRememberDeparted; });
    departed_[key] = now;
  }
  if (what_matters(before) == what_matters(after)) return;
  auto& live = live_by_namespace_[key.ns];
  live.erase(key);
  if (!after.is_null() && !ObjectView(after).terminating() && Validate(after).empty()) {
    live[key] = {.uid = ObjectView(after).uid(),
                 .selector = *LabelSelector::FromValue(after["spec"]["selector"]),
                 .probes = HasFinalizer(after) ? after["spec"]["probes"] : Value()};
  }
  if (live.empty()) live_by_namespace_.erase(key.ns);
  RematchAll(InNamespace(key.ns));
}

void Matches::OnNode(const ObjectKey& key, const Value& before, const Value& after) {
  if (before.is_null() || after.is_null() || IsServerless(before) != IsServerless(after)) {
    RematchAll(OnNodeNamed(key.name));
  }
}

void Matches::RematchAll(const Value& place) {
  PassingReader reader;
  for (const auto& [key, present] : pods_by_place_.Lookup(place, reader)) {
    Rematch(key, pods->Find(key));
  }
}

void Matches::Rematch(const ObjectKey& key, const Value& pod) {
  examined_.Increment();
  matches_->Set(key, Match(pod));
}

Value Matches::Match(const Value& pod) const {
  const ObjectView view(pod);
  const auto live = live_by_namespace_.find(view.metadata()["namespace"]);
  if (live == live_by_namespace_.end() || !IsMatchable(pod)) return {};
  const Value& node = nodes->Find({"", view.spec()["nodeName"].str()});
  if (node.is_null()) return {};
  std::vector<Value> selecting;
  Value probes;
  for (const auto& [key, marker] : live->second) {
    if (!marker.selector.Matches(view.labels())) continue;
    selecting.push_back(marker.uid);
    for (const Value& probe : marker.probes.items()) {
      probes = probes.With(ProbeRef{key, probe["name"].str()}.Encode(), probe);
    }
  }
  if (selecting.empty()) return {};
  return Value::Object({{"uid", view.uid()},
                        {"node", view.spec()["nodeName"]},
                        {"serverless", IsServerless(node)},
                        {"markers", Value::Array(selecting)},
                        {"probes", probes},
                        {"entry", IsServerless(node) ? Value() : EntryFor(pod, probes)}});
}

}  // namespace kstage::probes
