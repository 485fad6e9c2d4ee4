#include "runtime/source.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "runtime/computed_version.h"

namespace kstage {
namespace {

constexpr int kPageSize = 250;
constexpr Duration kFirstRetry = 100ms;
constexpr Duration kLongestRetry = 5s;
// How long a server that is starting may refuse what it will allow. While it may be starting, or
// does not answer, it is asked often, so that work goes on as soon as it is back.
constexpr Duration kLongestStart = 30s;
constexpr Duration kLongestRetryAtStart = 800ms;
constexpr int kRefusedWatchesUntilPolling = 3;
// A server that keeps failing for one kind, as for an aggregated API that is down, must not keep
// everything that waits for the kind's first list waiting for good.
constexpr int kFailuresUntilUnavailable = 8;
// A watch that lasts this long has worked, even if it brought no event.
constexpr Duration kHealthyWatch = 1s;

bool IsRefusal(const ApiError& error) {
  return error.code == 403 || error.code == 404 || error.code == 405;
}

}  // namespace

Source::Source(Executor& executor, Cluster& cluster, Discovery& discovery, Random random,
               Collection& collection, Options options)
    : executor_(executor),
      cluster_(cluster),
      discovery_(discovery),
      random_(random),
      collection_(collection),
      options_(std::move(options)),
      query_{.ns = options_.ns,
             .label_selector = collection.subset().label,
             .field_selector = collection.subset().FieldSelector(),
             .keep_managed_fields = options_.keep_managed_fields},
      timer_(executor) {
  executor_.Post(requests_.Guard([this] { Discover(); }));
}

void Source::KeepManagedFields() {
  if (std::exchange(query_.keep_managed_fields, true) || !query_.resource || computed_) return;
  requests_.Renew();
  watch_.reset();
  if (collection_.synced()) collection_.SetState(Collection::State::kSyncing);
  timer_.After(0s, [this] { Discover(); });
}

void Source::Discover() {
  discovery_.Resolve(collection_.kind(),
                     requests_.Guard(std::bind_front(&Source::OnDiscovered, this)));
}

void Source::OnDiscovered(const ApiResult<ResourcePtr>& resource) {
  if (!resource) return Retry(resource.error(), &Source::Discover);
  if (!(*resource)->listable) {
    return Retry({.code = 405, .message = collection_.kind().ToString() + " cannot be listed"},
                 &Source::Discover);
  }
  query_.resource = *resource;
  List();
}

void Source::List() { ListPage(kPageSize, ""); }

void Source::ListPage(int limit, const std::string& continue_token) {
  const bool continued = !continue_token.empty();
  if (!continued) listed_.clear();
  cluster_.List(query_, limit, continue_token,
                requests_.Guard(std::bind_front(&Source::OnPage, this, continued)));
}

void Source::OnPage(bool continued, const ApiResult<Page>& page) {
  if (!page) {
    // Pages that took longer than their token lasts would do so again, so all is asked for at once.
    if (continued && page.error().code == 410) return ListPage(0, "");
    trouble_.refused_watches = 0;
    return Retry(page.error(), &Source::List);
  }
  if (options_.computed && page->resource_version == kComputedVersion) {
    return Retry({.code = 404}, &Source::List);
  }
  if (std::exchange(computed_, nullptr) || collection_.state() == Collection::State::kUnavailable) {
    collection_.SetState(Collection::State::kSyncing);
  }
  collection_.set_resource(query_.resource);
  collection_.AddPage(*page);
  for (const Value& object : page->items) listed_.insert(ObjectKey::Of(object));
  if (!page->continue_token.empty()) return ListPage(kPageSize, page->continue_token);

  collection_.FinishList(page->resource_version, std::exchange(listed_, {}));
  collection_.SetState(Collection::State::kSynced);
  resource_version_ = page->resource_version;
  if (query_.resource->watchable) return StartWatch();
  trouble_ = {};
  timer_.After(options_.poll_interval, [this] { List(); });
}

void Source::StartWatch() {
  watch_start_ = executor_.SteadyNow();
  watch_had_events_ = false;
  watch_ = cluster_.StartWatch(query_, resource_version_, std::bind_front(&Source::OnEvent, this),
                               std::bind_front(&Source::OnWatchEnd, this));
  if (trouble_.failures() > 0) timer_.After(kHealthyWatch, [this] { NoteSuccess(); });
}

void Source::NoteSuccess() {
  trouble_ = {};
  collection_.SetState(Collection::State::kSynced);
}

void Source::OnEvent(const WatchEvent& event) {
  const ObjectView object(event.object);
  if (!object.kind().empty() && object.kind() != collection_.kind().kind) return;
  watch_had_events_ = true;
  if (trouble_.failures() > 0) NoteSuccess();
  const std::string_view version = object.resource_version().str();
  if (!version.empty()) resource_version_ = version;
  collection_.AddEvent(event);
}

void Source::OnWatchEnd(const ApiResult<void>& end) {
  watch_.reset();
  if (!end) {
    const ApiError& error = end.error();
    if (error.code == 403 || error.code == 405) return OnWatchRefused(error);
    // Any other error may lie in the version, or in the event after it, and so come every time.
    const bool resumable = error.code == 429 || (error.code == 0 && error.reason.empty());
    return Retry(error, resumable ? &Source::StartWatch : &Source::List);
  }
  const bool brief = executor_.SteadyNow() - watch_start_ < kHealthyWatch;
  if (!brief || watch_had_events_) {
    return timer_.After(brief ? kFirstRetry : 0s, [this] { StartWatch(); });
  }
  Retry({.code = 503, .message = "the server closes each watch at once"},
        ++trouble_.brief_watches == 1 ? &Source::StartWatch : &Source::List);
}

// The list that follows tells whether it is only watching that is not allowed.
void Source::OnWatchRefused(const ApiError& error) {
  const Duration wait = NoteFailure(error);
  if (++trouble_.refused_watches < kRefusedWatchesUntilPolling) {
    return timer_.After(wait, [this] { List(); });
  }
  if (!std::exchange(polling_announced_, true)) {
    Log(LogLevel::kWarning, "cannot watch {}, so it is polled every {}: {}",
        collection_.kind().ToString(), FormatDuration(options_.poll_interval), error.message);
  }
  trouble_ = {.errors = 1, .refused_watches = kRefusedWatchesUntilPolling};
  timer_.After(options_.poll_interval, [this] { List(); });
}

Duration Source::NoteFailure(const ApiError& error) {
  const Time now = executor_.SteadyNow();
  if (error.code == 0) {
    trouble_.erring_since.reset();
  } else if (!trouble_.erring_since) {
    trouble_.erring_since = now;
  }
  const bool may_be_starting =
      collection_.synced() && now - trouble_.erring_since.value_or(now) < kLongestStart;
  int& attempts = error.code == 0 ? trouble_.unanswered : trouble_.errors;
  const Duration wait = Backoff(attempts++, kFirstRetry,
                                may_be_starting ? kLongestRetryAtStart : kLongestRetry, random_);
  return std::max(wait, error.retry_after.value_or(0s));
}

bool Source::MakesUnavailable(const ApiError& error) const {
  if (!collection_.synced()) {
    return IsRefusal(error) ||
           (error.code >= 500 && trouble_.failures() >= kFailuresUntilUnavailable);
  }
  if (!IsRefusal(error)) return false;
  // The objects of a kind that is removed go before it does.
  if (error.code != 403 && collection_.size() == 0) return true;
  const Time now = executor_.SteadyNow();
  return now - trouble_.erring_since.value_or(now) >= kLongestStart;
}

void Source::Retry(const ApiError& error, void (Source::*step)()) {
  Duration wait = NoteFailure(error);
  if (IsRefusal(error)) {
    discovery_.Forget(collection_.kind());
    step = &Source::Discover;
  }
  if (options_.computed && (error.code == 404 || error.code == 405)) {
    if (!computed_) {
      collection_.SetState(Collection::State::kSyncing);
      collection_.FinishList("", {});
      computed_ = options_.computed(collection_);
    }
    wait = std::max<Duration>(options_.poll_interval, 1min);
  } else if (computed_) {
    Log(LogLevel::kDebug, "cannot tell whether {} is served: {}", collection_.kind().ToString(),
        error.message);
    wait = std::max(wait, kLongestRetry);
  } else if (MakesUnavailable(error)) {
    trouble_.announced = true;
    collection_.SetState(Collection::State::kUnavailable, error.message);
  } else if (error.code != 410 && trouble_.failures() > 1) {  // One failure in a row is routine.
    if (!std::exchange(trouble_.announced, true)) {
      Log(LogLevel::kWarning, "cannot follow {}, will keep trying: {}",
          collection_.kind().ToString(), error.message);
    }
    collection_.SetState(collection_.state(), error.message);
  }
  timer_.After(wait, [this, step] { (this->*step)(); });
}

}  // namespace kstage
