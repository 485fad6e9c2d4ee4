#include "cluster/embedded/server/event_queue.h"

#include <utility>
#include <vector>

namespace kstage::embedded {
ApiResult<void> EventQueue::Start(const Query& query, uint64_t version) {
  const Kind* kind = store_.Find(*query.resource);
  if (kind == nullptr) return NotServed(*query.resource);
  resource_ = query.resource;
  after_version_ = version;
  KSTAGE_ASSIGN(filter_, ObjectFilter::For(query, *kind));
  interest = filter_.interest();
  if (!kind->table->Watch(version, *this))
    return Expired(fmt::format("too old resource version: {}", version));
  table_ = kind->table;
  return {};
}

void EventQueue::OnChange(const Change& change) {
  if (end_ || change.version <= after_version_) return;
  const std::optional<WatchEvent::Type> type = filter_.EventFor(change);
  if (!type) return;
  if (events_.size() == most_waiting_)
    return Fail(Expired("the watch has fallen too far behind; list again").error());
  Stored stored = change.after;
  if (type == WatchEvent::Type::kDeleted)
    stored = {WithVersion(change.before.object, change.version), change.before.managed_fields};
  events_.push_back({*type, std::move(stored)});
  if (events_.size() == 1) on_news_();
}

void EventQueue::OnClosed() {
  table_ = nullptr;
  if (!end_) end_.emplace();
  on_news_();
}

void EventQueue::Fail(ApiError error) {
  lifetime_.Renew();
  events_.clear();
  end_ = Refusal(std::move(error));
  on_news_();
}

void EventQueue::Detach() {
  if (table_ != nullptr) std::exchange(table_, nullptr)->Unwatch(*this);
}

std::optional<EventQueue::Event> EventQueue::Take() {
  const auto ready = [&] {
    return !events_.empty() && IsInVersion(events_.front().stored.object, resource_->api_version);
  };
  if (!events_.empty() && !ready() && !converting_) ConvertFront();
  if (!ready()) return std::nullopt;
  Event event = std::move(events_.front());
  events_.pop_front();
  return event;
}

void EventQueue::ConvertFront() {
  constexpr size_t kBatch = 100;
  std::vector<Stored> batch;
  for (size_t i = 0; i < std::min(events_.size(), kBatch); ++i) batch.push_back(events_[i].stored);
  converting_ = true;
  converter_.ConvertAll(resource_, std::move(batch),
                        lifetime_.Guard([this](ApiResult<std::vector<Stored>> converted) {
                          converting_ = false;
                          if (!converted) return Fail(std::move(converted).error());
                          for (size_t i = 0; i < converted->size(); ++i)
                            events_[i].stored = (*converted)[i];
                          on_news_();
                        }));
}

}  // namespace kstage::embedded
