#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/executor.h"
#include "controllers/pod_probe_marker/probe_site.h"

namespace kstage::probes {

// Runs one probe round after round, and decides by its thresholds what to publish.
class Prober {
 public:
  enum class News {
    kChange,
    kRefreshDue,  // The state is as it was, but was published long ago.
  };

  // `published` is the item of `probeStates` that a predecessor left, or null. It stands while it
  // is about the present container, so that a restart of the daemon unmarks no pod.
  Prober(Executor& executor, const ProbeTarget& target, std::unique_ptr<ProbeSite> site,
         Value published, Duration first_round, std::function<void(News)> on_news);

  // Must be called before the first round, and whenever the probe or the address changes.
  void Configure(const Value& probe, std::string_view ip);
  // Dates the state by the last round that confirmed it.
  void Refresh();

  // An item of `probeStates`; null if there is nothing to say.
  const Value& state() const { return state_; }

 private:
  void StartRound();
  void OnContainer(const Result<std::optional<Container>>& found);
  void OnOutcome(const Result<Outcome>& outcome);
  void EndRound(const std::string& error = "");
  void Reset();
  void Publish(std::string_view state, std::string_view message);
  int64_t Setting(std::string_view field) const;

  Executor& executor_;
  ProbeTarget target_;
  std::unique_ptr<ProbeSite> site_;
  std::function<void(News)> on_news_;
  Value probe_;
  std::string ip_;

  Value state_;
  Time published_;
  Time confirmed_;
  std::string container_id_;
  bool last_succeeded_ = false;
  int64_t streak_ = 0;

  Time round_start_;
  bool round_outdated_ = false;
  std::string last_error_;
  Timer timer_;
};

}  // namespace kstage::probes
