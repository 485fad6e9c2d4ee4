#include "controllers/pod_probe_marker/daemon.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {
namespace {

const Value& PublishedState(const Value& node_probe, const Value& uid, const Value& name) {
  return PodEntry(FindBy(ReportedPods(node_probe).items(), "uid", uid)).state(name);
}

void AddEvents(const Value& reported, const Value& node_probe, std::vector<Write>& writes) {
  const PodEntry entry(reported);
  for (const Value& item : entry.states()) {
    const ProbeState state(item);
    const ProbeState old(PublishedState(node_probe, entry.uid(), state.name()));
    const bool changed = old.state() != state.state() || old.message() != state.message();
    if (!changed || state.state() == kUnknown) continue;
    const Value pod = Value::Object(
        {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", reported.Without("probeStates")}});
    const std::string_view message = state.message();
    writes.push_back(Write::Event(
        pod, "Normal", fmt::format("KruiseProbe{}", state.state()),
        fmt::format("{}{}{}", state.name().str(), message.empty() ? "" : ": ", message),
        "kruise-daemon-podprobe"));
  }
}

}  // namespace

Daemon::Daemon(Runtime& runtime, Serves serves, ProbeSites sites)
    : runtime_(runtime),
      serves_(std::move(serves)),
      sites_(std::move(sites)),
      start_(runtime.executor().Now()),
      node_probes_(runtime.cache().Open(kNodeProbeKind)),
      controller_(runtime, "probe daemon", Priority::kNormal,
                  std::bind_front(&Daemon::Reconcile, this)),
      on_node_probe_(controller_, node_probes_) {}

Plan Daemon::Reconcile(const Visit& visit) {
  const Value& node_probe = node_probes_->Find(visit.key);
  if (node_probe.is_null() || !serves_(visit.key.name, visit.reader)) {
    nodes_.erase(visit.key);
    return {};
  }
  ProbedNode& node = nodes_[visit.key];
  if (node.list != ListedPods(node_probe)) Follow(node_probe, node);
  std::vector<Value> reported;
  for (ProbedPod& pod : node.pods) {
    if (const Value& entry = pod.Report(); !entry.is_null()) reported.push_back(entry);
  }
  const Value list = reported.empty() ? Value() : Value::Array(reported);
  if (list == ReportedPods(node_probe)) return {};
  Plan plan{.writes = {Write::StatusPatch(node_probe,
                                          Value().WithPath({"status", "podProbeStatuses"}, list))}};
  for (size_t i = 0; i < reported.size(); ++i) {
    if (reported[i] != ReportedPods(node_probe).at(i))
      AddEvents(reported[i], node_probe, plan.writes);
  }
  return plan;
}

const Value& Daemon::ProbedPod::Report() {
  if (std::ranges::equal(probers, states, {}, &Prober::state)) return reported;
  states.clear();
  Value known;
  for (const Prober* prober : probers) {
    if (!states.emplace_back(prober->state()).is_null()) known = known.Appended(states.back());
  }
  return reported = known.is_null()
                        ? Value()
                        : listed.Without("IP").Without("probes").With("probeStates", known);
}

void Daemon::Follow(const Value& node_probe, ProbedNode& node) {
  Probers old = std::exchange(node, {.list = ListedPods(node_probe)}).probers;
  for (const Value& listed : node.list.items()) {
    const PodEntry entry(listed);
    ProbedPod& pod = node.pods.emplace_back(listed);
    for (const Value& value : entry.probes()) {
      const ProbeItem item(value);
      const ProbeTarget target{entry.key(), entry.uid(), item.container(), item.name()};
      const Value key = Value::Array({target.uid, target.container, target.name});
      const auto [prober, first] = node.probers.try_emplace(key);
      if (!first) continue;
      auto kept = old.extract(key);
      prober->second =
          kept ? std::move(kept.mapped()) : Start(target, item.probe().value(), node_probe);
      prober->second->Configure(item.probe().value(), entry.ip());
      pod.probers.push_back(prober->second.get());
    }
  }
}

std::unique_ptr<Prober> Daemon::Start(const ProbeTarget& target, const Value& probe,
                                      const Value& node_probe) {
  const ObjectKey node = ObjectKey::Of(node_probe);
  const std::chrono::seconds period(
      std::clamp<int64_t>(ProbeView(probe).setting("periodSeconds"), 1, INT32_MAX));
  // Otherwise all the probes of a daemon that has just started would run in step.
  const bool just_started = runtime_.executor().Now() - start_ < period;
  Random random = runtime_.random().Fork(target.uid.str()).Fork(target.name.str());
  return std::make_unique<Prober>(runtime_.executor(), target, sites_(target),
                                  PublishedState(node_probe, target.uid, target.name),
                                  just_started ? random.Between(0s, period) : 0s,
                                  [this, node](Prober::News news) {
                                    // One write refreshes all of a node's probes.
                                    if (news == Prober::News::kRefreshDue) {
                                      for (const auto& [key, prober] : nodes_.at(node).probers)
                                        prober->Refresh();
                                    }
                                    controller_.Wake(node);
                                  });
}

}  // namespace kstage::probes
