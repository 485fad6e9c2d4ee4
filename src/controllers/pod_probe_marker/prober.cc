#include "controllers/pod_probe_marker/prober.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/unicode.h"
#include "controllers/pod_probe_marker/api.h"
#include "net/url.h"
#include "value/json.h"

namespace kstage::probes {
namespace {

constexpr Duration kRefreshPeriod = 600s;
constexpr size_t kLongestMessage = 1024;

// The message as the API server will store it, or it would seem to differ for ever.
Value Storable(std::string_view message) {
  if (message.empty()) return {};
  const Value text = ParseJson(ToJson(message.substr(0, kLongestMessage + 3))).value_or(Value(""));
  return Truncated(text.str(), kLongestMessage);
}

// Why a probe cannot be run; empty if it can.
std::string Obstacle(ProbeView probe, const std::string& ip) {
  if (probe.runs_command()) return "";
  const NetworkActionView action = probe.network_action();
  if (!action.exists()) return "it has no exec, httpGet or tcpSocket";
  if (!action.host().empty()) return "it names a host";
  if (!action.has_port_number()) return "it has no port number";
  return ParseIpAddress(ip) ? "" : "its pod has no IP address";
}

}  // namespace

Prober::Prober(Executor& executor, const ProbeTarget& target, std::unique_ptr<ProbeSite> site,
               Value published, Duration first_round, std::function<void(News)> on_news)
    : executor_(executor),
      target_(target),
      site_(std::move(site)),
      on_news_(std::move(on_news)),
      state_(std::move(published)),
      published_(ParseTime(ProbeState(state_).probed().str()).value_or(Time())),
      confirmed_(published_),
      timer_(executor) {
  timer_.After(first_round, [this] { StartRound(); });
}

int64_t Prober::Setting(std::string_view field) const {
  return std::clamp<int64_t>(ProbeView(probe_).setting(field), 1, INT32_MAX);
}

void Prober::Configure(const Value& probe, std::string_view ip) {
  round_outdated_ |= ip != ip_ && !ProbeView(probe).runs_command();
  ip_ = ip;
  const Value old = std::exchange(probe_, probe);
  if (old.is_null() || ProbeView(old).action() == ProbeView(probe).action()) return;
  round_outdated_ = true;
  if (!state_.is_null()) Reset();
}

void Prober::StartRound() {
  round_start_ = executor_.Now();
  site_->FindContainer(
      [this](const Result<std::optional<Container>>& found) { OnContainer(found); });
}

void Prober::OnContainer(const Result<std::optional<Container>>& found) {
  if (!found) return EndRound(found.error().message);
  if (!*found) return EndRound();
  const Container& container = **found;
  if (container.id != container_id_) {
    // The published time has lost its fraction of a second.
    const bool inherited = container_id_.empty() && container.started < published_ + 1s;
    container_id_ = container.id;
    if (!inherited || state_.is_null()) Reset();
  }
  if (!container.running) {
    streak_ = 0;
    Publish(kFailed, fmt::format("container {} is not running", target_.container.str()));
    return EndRound();
  }
  const std::chrono::seconds delay(Setting("initialDelaySeconds"));
  if (executor_.Now() < SaturatingAdd(container.started, delay)) return EndRound();
  if (const std::string obstacle = Obstacle(ProbeView(probe_), ip_); !obstacle.empty()) {
    return EndRound(ip_.empty() ? "" : obstacle);
  }
  round_outdated_ = false;
  site_->Run(probe_, container, ip_, std::chrono::seconds(Setting("timeoutSeconds")),
             [this](const Result<Outcome>& outcome) { OnOutcome(outcome); });
}

void Prober::OnOutcome(const Result<Outcome>& outcome) {
  if (!outcome) return EndRound(outcome.error().message);
  if (round_outdated_) return EndRound();
  streak_ =
      std::exchange(last_succeeded_, outcome->succeeded) == outcome->succeeded ? streak_ + 1 : 1;
  if (streak_ >= Setting(outcome->succeeded ? "successThreshold" : "failureThreshold")) {
    Publish(outcome->succeeded ? kSucceeded : kFailed, outcome->message);
  }
  EndRound();
}

void Prober::EndRound(const std::string& error) {
  if (!error.empty() && error != last_error_) {
    Log(LogLevel::kWarning, "cannot run probe {} of pod {}: {}", target_.name.str(),
        target_.pod.ToString(), error);
  }
  last_error_ = error;
  timer_.At(SaturatingAdd(round_start_, std::chrono::seconds(Setting("periodSeconds"))),
            [this] { StartRound(); });
}

void Prober::Reset() {
  streak_ = 0;
  Publish(kUnknown, "");
}

void Prober::Publish(std::string_view state, std::string_view message) {
  confirmed_ = executor_.Now();
  const bool same_state = ProbeState(state_).state() == state;
  const std::string_view old_message = ProbeState(state_).message();
  const Value text = message == old_message && !message.empty() ? message : Storable(message);
  if (same_state && text.str() == old_message) {
    if (confirmed_ - published_ >= kRefreshPeriod) on_news_(News::kRefreshDue);
    return;
  }
  if (!same_state) {
    state_ = Value::Object(
        {{"name", target_.name}, {"state", state}, {"lastTransitionTime", FormatTime(confirmed_)}});
  }
  state_ = text.is_null() ? state_.Without("message") : state_.With("message", text);
  Refresh();
  on_news_(News::kChange);
}

void Prober::Refresh() {
  if (state_.is_null()) return;
  published_ = confirmed_;
  state_ = state_.With("lastProbeTime", FormatTime(published_));
}

}  // namespace kstage::probes
