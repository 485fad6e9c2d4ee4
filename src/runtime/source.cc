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
      query_{.ns = options_.ns, .keep_managed_fields = options_.keep_managed_fields},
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

void Source::List() {
  listed_.clear();
  ListPage("");
}

void Source::ListPage(const std::string& continue_token) {
  cluster_.List(query_, kPageSize, continue_token,
                requests_.Guard(std::bind_front(&Source::OnPage, this)));
}

void Source::OnPage(const ApiResult<Page>& page) {
  if (!page) return Retry(page.error(), &Source::List);
  if (options_.computed && page->resource_version == kComputedVersion) {
    return Retry({.code = 404}, &Source::List);
  }
  if (std::exchange(computed_, nullptr) || collection_.state() == Collection::State::kUnavailable) {
    collection_.SetState(Collection::State::kSyncing);
  }
  collection_.set_resource(query_.resource);
  collection_.AddPage(*page);
  for (const Value& object : page->items) listed_.insert(ObjectKey::Of(object));
  if (!page->continue_token.empty()) return ListPage(page->continue_token);

  collection_.FinishList(page->resource_version, std::exchange(listed_, {}));
  collection_.SetState(Collection::State::kSynced);
  resource_version_ = page->resource_version;
  if (query_.resource->watchable) return StartWatch();
  failures_ = 0;
  timer_.After(options_.poll_interval, [this] { List(); });
}

void Source::StartWatch() {
  const auto working = [this] {
    failures_ = 0;
    collection_.SetState(Collection::State::kSynced);
  };
  watch_start_ = executor_.Now();
  watch_ = cluster_.StartWatch(
      query_, resource_version_,
      [this, working](const WatchEvent& event) {
        if (failures_ > 0) working();
        resource_version_ = ObjectView(event.object).resource_version().str();
        collection_.AddEvent(event);
      },
      std::bind_front(&Source::OnWatchEnd, this));
  if (failures_ > 0) timer_.After(kHealthyWatch, working);
}

void Source::OnWatchEnd(const ApiResult<void>& end) {
  watch_.reset();
  if (end) {
    const bool brief = executor_.Now() - watch_start_ < kHealthyWatch;
    return timer_.After(brief ? kFirstRetry : 0s, [this] { StartWatch(); });
  }
  const ApiError& error = end.error();
  if (error.code == 403 || error.code == 405) {
    if (!std::exchange(watch_refused_, true)) {
      Log(LogLevel::kWarning, "cannot watch {}, so it is polled every {}: {}",
          collection_.kind().ToString(), FormatDuration(options_.poll_interval), error.message);
    }
    return timer_.After(options_.poll_interval, [this] { List(); });
  }
  // 504 is what a server says of a version from its future, as after a restore.
  const bool resumable = error.transient() && error.code != 504;
  Retry(error, resumable ? &Source::StartWatch : &Source::List);
}

void Source::Retry(const ApiError& error, void (Source::*step)()) {
  Duration wait = Backoff(failures_++, kFirstRetry, kLongestRetry, random_);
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
  } else if (IsRefusal(error) || (!collection_.synced() && error.code >= 500 &&
                                  failures_ >= kFailuresUntilUnavailable)) {
    collection_.SetState(Collection::State::kUnavailable, error.message);
  } else if (error.code != 410 && failures_ > 1) {  // One failure in a row is routine.
    if (collection_.problem().empty()) {
      Log(LogLevel::kWarning, "cannot follow {}, will keep trying: {}",
          collection_.kind().ToString(), error.message);
    }
    collection_.SetState(collection_.state(), error.message);
  }
  timer_.After(std::max(wait, error.retry_after.value_or(0s)), [this, step] { (this->*step)(); });
}

}  // namespace kstage
