#include "controllers/pod_probe_marker/simulated_site.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "controllers/pod_probe_marker/api.h"
#include "value/json.h"

namespace kstage::probes {
namespace {

std::optional<Container> ContainerOf(PodView pod, const Value& name) {
  for (const auto statuses : {pod.container_statuses(), pod.init_container_statuses()}) {
    const ContainerStatusView status(FindBy(statuses, "name", name));
    if (!status.has_run()) continue;
    return Container{.id = fmt::format("{}/{}", status.id(), status.restarts()),
                     .running = !status.running().is_null(),
                     .started = status.running_since().value_or(Time())};
  }
  return std::nullopt;
}

// One for each round. A mistake shows as a failure that names it.
std::vector<Outcome> ParseScript(const Value& annotation, std::string_view key) {
  if (annotation.is_null() || annotation.str() == kSucceeded) return {{.succeeded = true}};
  if (annotation.str() == kFailed) return {{.succeeded = false}};
  const Value rounds = ParseJson(annotation.str()).value_or(Value());
  std::vector<Outcome> outcomes;
  for (const Value& round : rounds.items()) {
    const Value& code = round["exitCode"];
    const Value& message = round["message"];
    if (!round.is_object() || round.size() != size_t{code.is_int()} + size_t{message.is_string()})
      break;
    outcomes.push_back({code.integer() == 0, std::string(message.str())});
  }
  if (!outcomes.empty() && outcomes.size() == rounds.size()) return outcomes;
  return {{.message = fmt::format("annotation {} is not Succeeded, Failed or a JSON list of "
                                  "{{exitCode, message}}",
                                  key)}};
}

class SimulatedSite final : public ProbeSite {
 public:
  SimulatedSite(const ProbeTarget& target, std::shared_ptr<Collection> pods,
                std::function<bool(const Value&)> ours)
      : target_(target), pods_(std::move(pods)), ours_(std::move(ours)) {
    const auto ref = ProbeRef::Decode(target.pod.ns.str(), target.name.str());
    key_ = "probe.kstage.dev/" + (ref ? fmt::format("{}.{}", ref->marker.name.str(), ref->probe)
                                      : std::string(target.name.str()));
  }

  void FindContainer(Done<std::optional<Container>> done) override {
    const Value& pod = pods_->Find(target_.pod);
    if (pod != pod_) Read(pod);
    done(container_ && ours_(pod) ? container_ : std::nullopt);
  }

  // The pod is as FindContainer has just seen it.
  void Run(const Value& /*probe*/, const Container& /*container*/, const std::string& /*ip*/,
           Duration /*timeout*/, Done<Outcome> done) override {
    if (script_.empty() || scripted_ != annotation_) {
      scripted_ = annotation_;
      script_ = ParseScript(annotation_, key_);
      round_ = 0;
    }
    done(script_[std::min(round_++, script_.size() - 1)]);
  }

 private:
  void Read(const Value& object) {
    pod_ = object;
    const PodView pod(object);
    container_ = pod.uid() == target_.uid ? ContainerOf(pod, target_.container) : std::nullopt;
    annotation_ = pod.annotations()[key_];
  }

  ProbeTarget target_;
  std::shared_ptr<Collection> pods_;
  std::function<bool(const Value&)> ours_;
  std::string key_;
  // The version that was read last, and what it says.
  Value pod_;
  std::optional<Container> container_;
  Value annotation_;
  // The annotation that is being played.
  Value scripted_;
  std::vector<Outcome> script_;
  size_t round_ = 0;
};

}  // namespace

ProbeSites SimulatedSites(std::shared_ptr<Collection> pods,
                          std::function<bool(const Value&)> ours) {
  return [pods = std::move(pods), ours = std::move(ours)](const ProbeTarget& target) {
    return std::make_unique<SimulatedSite>(target, pods, ours);
  };
}

}  // namespace kstage::probes
