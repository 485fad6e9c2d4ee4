#include "runtime/event_recorder.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "value/json.h"

namespace kstage {
namespace {

constexpr double kBurst = 25;
constexpr Duration kRefill = 5min;
constexpr size_t kSubjectsRemembered = 4096;
constexpr size_t kSeriesPerSubject = 32;
constexpr size_t kSimilarUntilCombined = 10;
constexpr Duration kSimilarFor = 10min;
constexpr int kMostTries = 12;

Value InvolvedObject(const Write& write) {
  const Value object = Value::Object({{"apiVersion", write.kind.api_version},
                                      {"kind", write.kind.kind},
                                      {"name", write.key.name},
                                      {"uid", write.uid}});
  return write.key.ns.str().empty() ? object : object.With("namespace", write.key.ns);
}

// A standing Event tells of a state, which each new instance finds and reports again. Its name
// follows from what it says, so that they all write to the same one.
uint64_t EventSuffix(const Write& write, Random& random) {
  if (!write.body["standing"].boolean()) return random.Next();
  return Random(0).Fork(ToJson(Value::Array({write.uid, write.body}))).Next();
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
  Subject& subject =
      Remember(Value::Array({InvolvedObject(write), write.body["type"], write.body["component"]}));
  if (subject.allowance < 1) return;
  --subject.allowance;

  const Value now = FormatTime(executor_.Now());
  if (subject.series.size() > kSeriesPerSubject) subject.series.clear();
  const bool combined = HasManyLike(write.body, subject);
  std::shared_ptr<Series>& series = subject.series[combined ? write.body["reason"] : write.body];
  if (!series) series = std::make_shared<Series>(NewEvent(write, now, EventSuffix(write, random_)));
  if (combined) {
    series->event = series->event.With(
        "message", fmt::format("(combined from similar events): {}", write.body["message"].str()));
  }
  series->event =
      series->event.With("count", series->event["count"].integer() + 1).With("lastTimestamp", now);
  if (!series->sending) Send(series);
}

bool EventRecorder::HasManyLike(const Value& event, Subject& subject) {
  if (subject.by_reason.size() > kSeriesPerSubject) subject.by_reason.clear();
  auto& [messages, last_seen] = subject.by_reason[event["reason"]];
  if (subject.last_seen - std::exchange(last_seen, subject.last_seen) > kSimilarFor) {
    messages.clear();
  }
  if (!std::ranges::contains(messages, event["message"])) messages.push_back(event["message"]);
  if (messages.size() < kSimilarUntilCombined) return false;
  messages.erase(messages.begin());
  return true;
}

EventRecorder::Subject& EventRecorder::Remember(const Value& id) {
  const Time now = executor_.SteadyNow();
  if (const auto found = subjects_.find(id); found != subjects_.end()) {
    recent_.splice(recent_.begin(), recent_, found->second);
  } else {
    recent_.push_front({.id = id, .allowance = kBurst, .last_seen = now});
    subjects_[id] = recent_.begin();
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
    request.body = Value::Object({{"count", event["count"]},
                                  {"lastTimestamp", event["lastTimestamp"]},
                                  {"message", event["message"]}});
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
    series->failures = 0;
    Log(LogLevel::kDebug, "dropped an Event: {}", error.message);
  } else if (error.code == (series->created ? 404 : 409)) {  // It has expired, or had landed.
    series->created = !series->created;
    Send(series);
  } else if (error.transient()) {
    series->sending = true;
    const Duration wait = Backoff(series->failures, 250ms, 15s, random_);
    executor_.Schedule(executor_.Now() + std::max(wait, error.retry_after.value_or(0s)),
                       lifetime_.Guard([this, series] { Send(series); }));
  } else if (error.code != 404 && !error.message.contains("being terminated") &&
             !std::exchange(warned_, true)) {
    Log(LogLevel::kWarning, "cannot record Events: {}", error.message);
  }
  on_reply_();
}

}  // namespace kstage
