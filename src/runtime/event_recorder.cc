#include "runtime/event_recorder.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace kstage {
namespace {

constexpr double kBurst = 25;
constexpr Duration kRefill = 5min;
constexpr size_t kSubjectsRemembered = 4096;
constexpr size_t kSeriesPerSubject = 32;
constexpr int kMostTries = 6;

Value InvolvedObject(const Write& write) {
  const Value object = Value::Object({{"apiVersion", write.kind.api_version},
                                      {"kind", write.kind.kind},
                                      {"name", write.key.name},
                                      {"uid", write.uid}});
  return write.key.ns.str().empty() ? object : object.With("namespace", write.key.ns);
}

Value NewEvent(const Write& write, const Value& now, uint64_t suffix) {
  constexpr size_t kLongestPrefix = 200;
  std::string_view prefix = write.key.name.str().substr(0, kLongestPrefix);
  prefix = prefix.substr(0, prefix.find_last_not_of(".-") + 1);
  return Value::Object({
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata",
       Value::Object({{"name", fmt::format("{}.{:016x}", prefix, suffix)},
                      {"namespace", write.key.ns.str().empty() ? "default" : write.key.ns}})},
      {"involvedObject", InvolvedObject(write)},
      {"type", write.body["type"]},
      {"reason", write.body["reason"]},
      {"message", write.body["message"]},
      {"source", Value::Object({{"component", write.body["component"]}})},
      {"reportingComponent", write.body["component"]},
      {"firstTimestamp", now},
  });
}

}  // namespace

EventRecorder::EventRecorder(Executor& executor, Cluster& cluster, Random random,
                             std::function<void()> on_reply)
    : executor_(executor),
      cluster_(cluster),
      random_(random),
      on_reply_(std::move(on_reply)),
      events_(std::make_shared<const Resource>(Resource{
          .api_version = "v1", .kind = "Event", .plural = "events", .namespaced = true})) {}

void EventRecorder::Record(const Write& write) {
  Subject& subject = Remember(InvolvedObject(write));
  if (subject.allowance < 1) return;
  --subject.allowance;

  const Value now = FormatTime(executor_.Now());
  if (subject.series.size() > kSeriesPerSubject) subject.series.clear();
  std::shared_ptr<Series>& series = subject.series[write.body];
  if (!series) series = std::make_shared<Series>(NewEvent(write, now, random_.Next()));
  series->event =
      series->event.With("count", series->event["count"].integer() + 1).With("lastTimestamp", now);
  if (!series->sending) Send(series);
}

EventRecorder::Subject& EventRecorder::Remember(const Value& involved_object) {
  const Time now = executor_.Now();
  if (const auto found = subjects_.find(involved_object); found != subjects_.end()) {
    recent_.splice(recent_.begin(), recent_, found->second);
  } else {
    recent_.push_front({.id = involved_object, .allowance = kBurst, .last_seen = now});
    subjects_[involved_object] = recent_.begin();
  }
  if (recent_.size() > kSubjectsRemembered) {
    subjects_.erase(recent_.back().id);
    recent_.pop_back();
  }
  Subject& subject = recent_.front();
  const std::chrono::duration<double> elapsed = now - std::exchange(subject.last_seen, now);
  subject.allowance = std::min(kBurst, subject.allowance + elapsed / kRefill);
  return subject;
}

void EventRecorder::Send(const std::shared_ptr<Series>& series) {
  const Value& event = series->event;
  Request request{.verb = Request::Verb::kCreate,
                  .resource = events_,
                  .ns = std::string(ObjectView(event).ns()),
                  .body = event};
  if (series->created) {
    request.verb = Request::Verb::kPatch;
    request.name = ObjectView(event).name();
    request.body =
        Value::Object({{"count", event["count"]}, {"lastTimestamp", event["lastTimestamp"]}});
  }
  series->sending = true;
  ++in_flight_;
  cluster_.Send(std::move(request),
                lifetime_.Guard(std::bind_front(&EventRecorder::OnReply, this, series, event)));
}

void EventRecorder::OnReply(const std::shared_ptr<Series>& series, const Value& sent,
                            const ApiResult<Value>& reply) {
  --in_flight_;
  series->sending = false;
  if (reply) {
    series->created = true;
    series->failures = 0;
    if (series->event != sent) Send(series);
  } else if (const ApiError& error = reply.error(); ++series->failures > kMostTries) {
    Log(LogLevel::kDebug, "dropped an Event: {}", error.message);
  } else if (error.code == (series->created ? 404 : 409)) {  // It has expired, or had landed.
    series->created = !series->created;
    Send(series);
  } else if (error.transient()) {
    series->sending = true;
    executor_.Schedule(executor_.Now() + Backoff(series->failures, 250ms, 30s, random_),
                       lifetime_.Guard([this, series] { Send(series); }));
  } else if (error.code != 404 && !error.message.contains("being terminated") &&
             !std::exchange(warned_, true)) {
    Log(LogLevel::kWarning, "cannot record Events: {}", error.message);
  }
  on_reply_();
}

}  // namespace kstage
