#include "results/fate.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "results/states.h"

namespace kstage::results {
namespace {

constexpr Millis kEndless = Millis{87'600} * 3'600'000;  // Ten years.

std::string KeyForAll(std::string_view setting) {
  return fmt::format("kubelet.kstage.dev/{}", setting);
}

// A name that would be too long for an annotation gets the setting of all main containers.
std::string KeyFor(std::string_view setting, std::string_view container) {
  const bool fits = std::string_view("exit-code.").size() + container.size() <= 63;
  return fits ? fmt::format("{}.{}", KeyForAll(setting), container) : KeyForAll(setting);
}

std::string_view SettingOf(PodView pod, std::string_view setting, std::string_view container,
                           bool is_init) {
  const std::string_view own = pod.annotation(KeyFor(setting, container));
  return own.empty() && !is_init ? pod.annotation(KeyForAll(setting)) : own;
}

const Value& StatusOf(PodView pod, const Value& container) {
  const Value& status = FindBy(pod.container_statuses(), "name", container);
  return status.is_null() ? FindBy(pod.init_container_statuses(), "name", container) : status;
}

// The pack counts from the whole seconds in a pod's status, so those give the same run again. But
// a Stage may have written any times there, so they must agree with the recorder's clock.
Millis LengthOf(const Value& terminated, std::optional<Time> started_at,
                std::optional<Millis> by_clock) {
  const std::optional<Time> finished_at = ParseTime(terminated["finishedAt"].str());
  if (!by_clock) started_at = ParseTime(terminated["startedAt"].str());
  if (!started_at || !finished_at || *started_at <= Time() || *finished_at < *started_at)
    return by_clock.value_or(0);
  const Millis told = (*finished_at - *started_at) / 1ms;
  return by_clock && std::abs(told - *by_clock) >= 1500 ? *by_clock : told;
}

}  // namespace

void FateReader::See(PodView pod, Millis now, bool found) {
  if (stopped_ || PodView(latest_).ended()) return;
  if (!pod.exists() || pod.terminating() || IsEvicted(pod)) {
    stopped_ = now;
    if (latest_.is_null()) latest_ = pod.object();
    return;
  }
  if (std::exchange(latest_, pod.object()).is_null()) {
    for (const Value& item : pod.pod_spec().init_containers().items()) {
      const ContainerView container(item);
      if (!container.is_sidecar()) containers_.push_back({container.name(), true});
    }
    for (const Value& item : pod.pod_spec().containers().items())
      containers_.push_back({ContainerView(item).name()});
  }
  for (Container& container : containers_) SeeContainer(container, pod, now, found);
}

void FateReader::SeeContainer(Container& container, PodView pod, Millis now, bool found) {
  const Value& item = StatusOf(pod, container.name);
  const ContainerStatusView status(item);
  const bool running = item.is_null() ? !container.is_init && pod.phase() == PodPhase::kRunning
                                      : !status.running().is_null();
  const Value& last =
      status.terminated().is_null() ? item["lastState"]["terminated"] : status.terminated();
  const int64_t exits = status.restarts() + (!running && !last.is_null() ? 1 : 0);
  const auto by_clock =
      container.running_since.transform([&](Millis since) { return now - since; });
  if (std::exchange(container.exits, exits) < exits && !found) {
    container.runs.emplace_back(LengthOf(last, container.started_at, by_clock),
                                last["exitCode"].integer());
    container.running_since.reset();
  } else if (pod.ended() && !container.is_init && (by_clock || container.runs.empty())) {
    // The phase alone has changed.
    container.runs.emplace_back(by_clock.value_or(0), pod.phase() == PodPhase::kFailed ? 1 : 0);
    container.running_since.reset();
  }
  if (running && !pod.ended() && !container.running_since) {
    container.running_since = now;
    container.started_at = found ? std::nullopt : status.running_since();
  }
  has_run_ |= running || exits > 0 || pod.ended();
}

Value FateReader::RunsOf(const Container& container, Millis now, double speed) const {
  const PodView pod(latest_);
  const auto sped_up = [&](Millis length) {
    return std::llround(std::min<double>(static_cast<double>(length) / speed, kEndless));
  };
  std::vector<Value> runs;
  runs.reserve(container.runs.size() + 1);
  for (const auto& [length, code] : container.runs)
    runs.push_back(Value::Array({sped_up(length), code}));
  if (!container.running_since && !runs.empty()) return Value::Array(runs);

  const std::string_view name = container.name.str();
  const std::optional<Duration> told =
      ParseDuration(SettingOf(pod, "run-time", name, container.is_init));
  const std::string_view code = SettingOf(pod, "exit-code", name, container.is_init);
  const Millis so_far = stopped_.value_or(now) - container.running_since.value_or(kNever);
  const bool would_exit = container.is_init || pod.controller().is(kJob) || told || !code.empty();
  if (told && *told / 1ms >= so_far) {
    int number = 0;
    runs.push_back(
        Value::Array({sped_up(*told / 1ms), absl::SimpleAtoi(code, &number) ? number : 0}));
  } else if (container.running_since && (would_exit || !runs.empty())) {
    runs.push_back(Value::Array({kEndless, 0}));
  }
  return Value::Array(runs);
}

Value FateReader::Fate(Millis now, double speed) const {
  std::vector<Value::Member> members;
  for (const Container& container : containers_) {
    const Value runs = RunsOf(container, now, speed);
    if (!runs.empty()) members.emplace_back(container.name.str(), runs);
  }
  return Value::Object(members);
}

Value AnnotationsFor(const Value& fate, PodView pod) {
  Value lacking = Value::Object();
  for (const auto& [name, runs] : fate.members()) {
    const size_t restarts = ContainerStatusView(StatusOf(pod, name)).restarts();
    const Value& run = runs.at(std::min(restarts, runs.size() - 1));
    lacking = lacking.With(KeyFor("run-time", name), FormatDuration(run.at(0).integer() * 1ms))
                  .With(KeyFor("exit-code", name), std::to_string(run.at(1).integer()));
  }
  for (const auto& [key, value] : pod.annotations().members()) {
    if (lacking[key] == value) lacking = lacking.Without(key);
  }
  return lacking;
}

Value TypicalFate(std::vector<Value> fates) {
  const auto is_bad = [](const Value& fate) {
    return std::ranges::any_of(fate.values(), [](const Value& runs) {
      return runs.size() > 1 || runs.at(0).at(0) == kEndless || runs.at(0).at(1) != 0;
    });
  };
  if (!std::ranges::all_of(fates, is_bad)) std::erase_if(fates, is_bad);
  std::multimap<Millis, Value> by_length;
  for (const Value& fate : fates) {
    Millis length = 0;
    for (const Value& runs : fate.values()) length += runs.at(0).at(0).integer();
    by_length.emplace(length, fate);
  }
  return fates.empty() ? Value() : std::next(by_length.begin(), std::ssize(fates) / 2)->second;
}

Value FamilyOf(PodView pod) {
  const OwnerView owner = pod.controller();
  if (!owner.exists()) return Value::Array({pod.ns(), kPod.kind, pod.name()});
  const std::string suffix = fmt::format("-{}", pod.label("pod-template-hash"));
  if (owner.is(kReplicaSet) && owner.name().ends_with(suffix)) {
    return Value::Array(
        {pod.ns(), kDeployment.kind, owner.name().substr(0, owner.name().size() - suffix.size())});
  }
  return Value::Array({pod.ns(), owner.kind(), owner.name()});
}

Value CronFamilyOf(const Value& family) {
  const std::string_view name = family.at(2).str();
  const size_t dash = name.find_last_not_of("0123456789");
  if (family.at(1).str() != kJob.kind || dash == std::string_view::npos || name[dash] != '-')
    return {};
  return Value::Array({family.at(0), kCronJob.kind, name.substr(0, dash)});
}

Value PlaceInFamily(PodView pod) {
  if (pod.controller().is(kStatefulSet)) return pod.name();
  return pod.annotations()["batch.kubernetes.io/job-completion-index"];
}

}  // namespace kstage::results
