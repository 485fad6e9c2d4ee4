#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>

#include "base/executor.h"
#include "base/random.h"
#include "cluster/client/discovery.h"

namespace kstage::results {

// Sends requests in order, a limited number at a time, while the executor runs for someone else.
// It tries again for half a minute after a passing failure.
class Outbox {
 public:
  struct Letter {
    KindRef kind;
    Request request;  // Without its resource.
    // For how long another refusal is worth trying again. It may be empty.
    std::function<Duration(const ApiError&)> patience;
    std::function<void(const ApiResult<Value>&)> on_answer;
    bool urgent = false;
  };

  Outbox(Executor& executor, Cluster& cluster)
      : executor_(executor), cluster_(cluster), discovery_(cluster) {}

  void Send(Letter letter);
  // Those that have had no final answer.
  size_t open() const { return open_; }

 private:
  struct Delivery {
    Letter letter;
    int attempts = 0;
    Duration waited{};
    bool may_have_landed = false;
  };
  using DeliveryPtr = std::shared_ptr<Delivery>;

  void Dispatch();
  void OnAnswer(const DeliveryPtr& delivery, ApiResult<Value> answer);

  Executor& executor_;
  Cluster& cluster_;
  Discovery discovery_;
  Random random_{0};
  std::deque<DeliveryPtr> waiting_;
  size_t in_flight_ = 0;
  size_t open_ = 0;
  Lifetime lifetime_;
};

}  // namespace kstage::results
