#include "controllers/pod_probe_marker/node_controller.h"

#include <absl/container/flat_hash_set.h>

namespace kstage::probes {
namespace {

bool MayHaveNodeProbe(NodeView node) {
  return node.exists() && !node.terminating() && !IsServerless(node);
}

Value NodeInputs(const Value& object) {
  const NodeView node(object);
  return Value::Array({MayHaveNodeProbe(node), node.ready()});
}

}  // namespace

NodeController::NodeController(Runtime& runtime, Matches& matches)
    : matches_(matches),
      entries_read_(runtime.metrics().AddCounter("kstage_probe_entries_read_total",
                                                 "Pods looked at to list a node's probes.")),
      controller_(runtime, "NodePodProbes", Priority::kNormal,
                  std::bind_front(&NodeController::Reconcile, this)),
      on_node_(controller_, matches.nodes, NodeInputs),
      on_node_probe_(controller_, matches.node_probes, ListedPods) {}

Plan NodeController::Reconcile(const Visit& visit) {
  if (!matches_.Complete(visit.reader)) return {};
  matches_.listings.Settle(visit.key);
  const NodeView node(matches_.nodes->Find(visit.key));
  const Value& node_probe = matches_.node_probes->Find(visit.key);
  if (!MayHaveNodeProbe(node)) {
    if (node_probe.is_null()) return {};
    return {.writes = {Write::To(node_probe, Write::Action::kDelete)}};
  }
  if (node_probe.is_null() && !node.ready()) return {};

  const std::vector<Value> entries = WantedEntries(node_probe, visit);
  const Value list = entries.empty() ? Value() : Value::Array(entries);
  if (!node_probe.is_null() && list == ListedPods(node_probe)) return {};
  matches_.listings.Propose(visit.key, list);
  if (node_probe.is_null()) {
    const Value spec = entries.empty() ? Value::Object() : Value::Object({{"podProbes", list}});
    return {.writes = {{.action = Write::Action::kCreate,
                        .kind = kNodeProbeKind,
                        .key = visit.key,
                        .body = Value::Object({{"apiVersion", kNodeProbeKind.api_version},
                                               {"kind", kNodeProbeKind.kind},
                                               {"spec", spec}})}}};
  }
  return {
      .writes = {Write::GuardedPatch(node_probe, Value().WithPath({"spec", "podProbes"}, list))}};
}

// The pods that are listed keep their order, and new ones follow.
std::vector<Value> NodeController::WantedEntries(const Value& node_probe, const Visit& visit) {
  const Index::Bucket& wanted = matches_.EntriesOn(visit.key.name, visit.reader);
  std::vector<Value> entries;
  absl::flat_hash_set<Value> listed;
  for (const Value& item : ListedPods(node_probe).items()) {
    entries_read_.Increment();
    const PodEntry entry(item);
    const auto match = wanted.find(entry.key());
    const bool matched = match != wanted.end() && PodEntry(match->second).uid() == entry.uid();
    const bool first = listed.insert(entry.uid()).second;
    const Value revised = Revise(item, matched && first ? match->second : Value(), visit.reader);
    if (!revised.is_null()) entries.push_back(revised);
  }
  for (const auto& [key, entry] : wanted) {
    entries_read_.Increment();
    if (!listed.contains(PodEntry(entry).uid())) entries.push_back(entry);
  }
  return entries;
}

// A listed pod with the markers' probes as in `wanted`, which may be null, and with all others as
// they are. Null if it has no place in the list.
Value NodeController::Revise(const Value& listed, const Value& wanted, Reader& reader) {
  const PodEntry entry(listed);
  std::vector<Value> probes;
  for (const Value& probe : entry.probes()) {
    const Value& replacement = FindBy(PodEntry(wanted).probes(), "name", ProbeItem(probe).name());
    const auto ref = ProbeRef::Decode(entry.ns(), ProbeItem(probe).name().str());
    if (replacement.is_null() && (!ref || !matches_.Governs(ref->marker, reader))) {
      probes.push_back(probe);
    } else if (!replacement.is_null() &&
               FindBy(probes, "name", ProbeItem(probe).name()).is_null()) {
      probes.push_back(replacement);
    }
  }
  for (const Value& probe : PodEntry(wanted).probes()) {
    if (FindBy(probes, "name", ProbeItem(probe).name()).is_null()) probes.push_back(probe);
  }
  if (probes.empty()) return {};
  if (!wanted.is_null()) return wanted.With("probes", Value::Array(probes));
  const PodView pod(matches_.pods->Get(entry.key(), reader));
  if (!pod.active() || pod.uid() != entry.uid()) return {};
  return listed.With("probes", Value::Array(probes)).With("IP", pod.ip());
}

}  // namespace kstage::probes
