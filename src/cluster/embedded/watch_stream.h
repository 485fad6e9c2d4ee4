#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/executor.h"
#include "base/random.h"
#include "cluster/cluster.h"
#include "cluster/embedded/faults.h"
#include "cluster/embedded/object_filter.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// One watch: turns a table's changes into events, and delivers them late but in order. The faults
// and the generator must last until Stop.
class WatchStream final : public Table::Watcher, public std::enable_shared_from_this<WatchStream> {
 public:
  using OnEvent = std::move_only_function<void(const WatchEvent&)>;

  WatchStream(Executor& executor, const Faults& faults, Random& random, Query query,
              OnEvent on_event, Reply<void> on_end);
  ~WatchStream() override { Detach(); }

  const Query& query() const { return query_; }
  bool stopped() const { return stopped_; }

  // Without a version, or with "0", it starts with an event for each object.
  ApiResult<void> Start(Store& store, const std::string& resource_version);
  // Reports `end` after the events that are on their way.
  void End(ApiResult<void> end);
  // No callback runs after this, which may be called from one.
  void Stop();

  void OnChange(const Change& change) override;
  void OnClosed() override { End({}); }

 private:
  struct Pending {
    Time due;
    WatchEvent event;
  };

  void Push(WatchEvent::Type type, Value object);
  void ScheduleDelivery();
  void Deliver();
  void Detach();

  Executor& executor_;
  const Faults& faults_;
  Random& random_;
  Query query_;
  OnEvent on_event_;
  Reply<void> on_end_;
  ObjectFilter filter_;
  Table* table_ = nullptr;
  uint64_t after_version_ = 0;
  std::deque<Pending> pending_;
  std::optional<ApiResult<void>> end_;
  bool scheduled_ = false;
  bool stopped_ = false;
};

}  // namespace kstage::embedded
