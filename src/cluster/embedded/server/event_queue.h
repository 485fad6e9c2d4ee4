#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "cluster/embedded/object_filter.h"
#include "cluster/embedded/server/converter.h"

namespace kstage::embedded {

// The events of one watch of a served cluster, from when they happen until its reader takes them.
class EventQueue final : public Table::Watcher {
 public:
  struct Event {
    WatchEvent::Type type = WatchEvent::Type::kAdded;
    Stored stored;  // In the version that the watch asks for.
  };

  // `on_news` says that there may be something to take. It runs inside writes, so it must only
  // schedule work. With more than `most_waiting` events, the watch ends.
  EventQueue(Store& store, Converter& converter, size_t most_waiting, std::function<void()> on_news)
      : store_(store),
        converter_(converter),
        most_waiting_(most_waiting),
        on_news_(std::move(on_news)) {}
  ~EventQueue() override { Detach(); }

  // Follows the changes after `version`.
  ApiResult<void> Start(const Query& query, uint64_t version);
  std::optional<Event> Take();
  // Whether every change up to the store's version has been taken.
  bool empty() const { return events_.empty() && !end_; }
  // Set once there will be no more to take.
  std::optional<ApiResult<void>> end() const { return events_.empty() ? end_ : std::nullopt; }

  void OnChange(const Change& change) override;
  void OnClosed() override;

 private:
  void ConvertFront();
  void Fail(ApiError error);
  void Detach();

  Store& store_;
  Converter& converter_;
  size_t most_waiting_;
  std::function<void()> on_news_;
  ResourcePtr resource_;
  ObjectFilter filter_;
  Table* table_ = nullptr;
  uint64_t after_version_ = 0;
  std::deque<Event> events_;
  bool converting_ = false;
  std::optional<ApiResult<void>> end_;
  Lifetime lifetime_;
};

}  // namespace kstage::embedded
