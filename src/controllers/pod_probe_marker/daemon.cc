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
    probers_by_node_.erase(visit.key);
    return {};
  }
  Probers& probers = probers_by_node_[visit.key];
  Probers old = std::exchange(probers, {});
  std::vector<Value> reported;
  for (const Value& listed : ListedPods(node_probe).items()) {
    const Value states = Probe(listed, node_probe, old, probers);
    if (states.empty()) continue;
    reported.push_back(listed.Without("IP").Without("probes").With("probeStates", states));
  }
  const Value list = reported.empty() ? Value() : Value::Array(reported);
  if (list == ReportedPods(node_probe)) return {};
  Plan plan{.writes = {Write::StatusPatch(node_probe,
                                          Value().WithPath({"status", "podProbeStatuses"}, list))}};
  for (const Value& entry : reported) AddEvents(entry, node_probe, plan.writes);
  return plan;
}

Value Daemon::Probe(const Value& listed, const Value& node_probe, Probers& old, Probers& probers) {
  const PodEntry entry(listed);
  std::vector<Value> states;
  for (const Value& value : entry.probes()) {
    const ProbeItem item(value);
    const ProbeTarget target{entry.key(), entry.uid(), item.container(), item.name()};
    const Value key = Value::Array({target.uid, target.container, target.name});
    const auto [prober, first] = probers.try_emplace(key);
    if (!first) continue;
    auto kept = old.extract(key);
    prober->second =
        kept ? std::move(kept.mapped()) : Start(target, item.probe().value(), node_probe);
    prober->second->Configure(item.probe().value(), entry.ip());
    if (!prober->second->state().is_null()) states.push_back(prober->second->state());
  }
  return Value::Array(states);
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
                                      for (const auto& [key, prober] : probers_by_node_.at(node))
                                        prober->Refresh();
                                    }
                                    controller_.Wake(node);
                                  });
}

}  // namespace kstage::probes
