#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "base/executor.h"
#include "base/random.h"
#include "cluster/cluster.h"
#include "runtime/write.h"

namespace kstage {

// Sends core/v1 Events in the background, as Kubernetes components do. A repeat raises `count`, and
// from the tenth message with one reason on, messages share one Event. An object gets 25 of each
// type from each component in a burst, then one in five minutes.
class EventRecorder {
 public:
  // `on_reply` is called whenever in_flight() has dropped.
  EventRecorder(Executor& executor, Cluster& cluster, Random random,
                std::function<void()> on_reply);

  // Takes a Write::Action::kEvent.
  void Record(const Write& write);

  int in_flight() const { return in_flight_; }

 private:
  // One Event object.
  struct Series {
    Value event;
    bool created = false;
    bool sending = false;
    int failures = 0;
  };
  // The latest distinct messages with one reason.
  struct Similar {
    std::vector<Value> messages;
    Time last_seen;
  };
  // An object, a type and a component.
  struct Subject {
    Value id;
    double allowance = 0;
    Time last_seen;
    absl::flat_hash_map<Value, std::shared_ptr<Series>> series;
    absl::flat_hash_map<Value, Similar> by_reason;
  };

  Subject& Remember(const Value& id);
  static bool HasManyLike(const Value& event, Subject& subject);
  void Send(const std::shared_ptr<Series>& series);
  void OnReply(const std::shared_ptr<Series>& series, const Value& sent,
               const ApiResult<Value>& reply);

  Executor& executor_;
  Cluster& cluster_;
  Random random_;
  std::function<void()> on_reply_;
  ResourcePtr events_;
  std::list<Subject> recent_;  // The latest first.
  absl::flat_hash_map<Value, std::list<Subject>::iterator> subjects_;
  int in_flight_ = 0;
  bool warned_ = false;
  Lifetime lifetime_;
};

}  // namespace kstage
