#include "cluster/embedded/watch_stream.h"

#include <absl/strings/numbers.h>

#include <utility>

#include "cluster/embedded/refusal.h"

namespace kstage::embedded {

WatchStream::WatchStream(Executor& executor, const Faults& faults, Random& random, Query query,
                         OnEvent on_event, Reply<void> on_end)
    : executor_(executor),
      faults_(faults),
      random_(random),
      query_(std::move(query)),
      on_event_(std::move(on_event)),
      on_end_(std::move(on_end)) {}

ApiResult<void> WatchStream::Start(Store& store, const std::string& resource_version) {
  if (end_) return {};
  const Kind* kind = store.Find(*query_.resource);
  if (kind == nullptr) return NotServed(*query_.resource);
  if (!kind->resource.watchable) return NotAllowed(kind->resource.plural + " cannot be watched");
  KSTAGE_ASSIGN(filter_, ObjectFilter::For(query_, *kind));
  if (!resource_version.empty() && !absl::SimpleAtoi(resource_version, &after_version_)) {
    return BadRequest(fmt::format("{:?} is not a resource version", resource_version));
  }
  if (after_version_ == 0) {
    kind->table->Scan(filter_.ns(), {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
      OnChange({.version = store.version(), .after = stored});
      return true;
    });
    after_version_ = store.version();
  }
  if (!kind->table->Watch(after_version_, *this)) {
    return Expired(fmt::format("resource version {} is too old", after_version_));
  }
  table_ = kind->table;
  return {};
}

void WatchStream::OnChange(const Change& change) {
  if (end_ || change.version <= after_version_) return;
  const std::optional<WatchEvent::Type> type = filter_.EventFor(change);
  if (!type) return;
  if (faults_.watch_drop_rate > 0 && random_.Chance(faults_.watch_drop_rate)) {
    End(random_.Chance(0.5) ? ApiResult<void>() : Refuse(0, "", "injected fault: watch dropped"));
    return;
  }
  const bool gone = type == WatchEvent::Type::kDeleted;
  const Value object = (gone ? change.before : change.after)
                           .As(query_.resource->api_version, query_.keep_managed_fields);
  Push(*type, gone ? WithVersion(object, change.version) : object);
}

void WatchStream::Push(WatchEvent::Type type, Value object) {
  const LagRange& lag = faults_.LagFor(query_.resource->kind).watch;
  pending_.push_back({SaturatingAdd(executor_.Now(), random_.Between(lag.low, lag.high)),
                      {type, std::move(object)}});
  ScheduleDelivery();
}

void WatchStream::End(ApiResult<void> end) {
  if (end_ || stopped_) return;
  end_ = std::move(end);
  ScheduleDelivery();
}

void WatchStream::Stop() {
  stopped_ = true;
  pending_.clear();
  Detach();
}

void WatchStream::Detach() {
  if (table_ != nullptr) std::exchange(table_, nullptr)->Unwatch(*this);
}

void WatchStream::ScheduleDelivery() {
  if (std::exchange(scheduled_, true)) return;
  Task deliver = [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->Deliver();
  };
  if (pending_.empty() || pending_.front().due <= executor_.Now()) {
    executor_.Post(std::move(deliver));
  } else {
    executor_.Schedule(pending_.front().due, std::move(deliver));
  }
}

void WatchStream::Deliver() {
  while (!pending_.empty() && pending_.front().due <= executor_.Now()) {
    const WatchEvent event = std::move(pending_.front().event);
    pending_.pop_front();
    on_event_(event);
  }
  scheduled_ = false;
  if (stopped_) return;
  if (!pending_.empty()) {
    ScheduleDelivery();
  } else if (end_) {
    Stop();
    on_end_(*end_);
  }
}

}  // namespace kstage::embedded
