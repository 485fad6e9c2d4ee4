#include "results/watch_feed.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/log.h"

namespace kstage::results {

WatchFeed::WatchFeed(Executor& executor, Cluster& cluster, std::span<const KindRef> more_kinds,
                     Sink sink)
    : executor_(executor),
      sink_(std::move(sink)),
      lookout_(executor, cluster,
               [this](bool blind) {
                 Tell({.type = blind ? Entry::Type::kBlind : Entry::Type::kSighted});
               }),
      discovery_(lookout_),
      cache_(executor, lookout_, discovery_, Random(0), /*poll_interval=*/5s),
      timer_(executor) {
  for (const KindRef& kind : RecordedKinds()) Follow(kind, kind == kNode || kind == kPod);
  for (const KindRef& kind : more_kinds) Follow(kind, true);
}

WatchFeed::~WatchFeed() { Tell({}); }

void WatchFeed::Follow(const KindRef& kind, bool required) {
  for (Followed& known : kinds_) {
    if (!(*known.collection)->kind().IsSameAs(kind)) continue;
    known.required = true;
    return;
  }
  Followed& followed = kinds_.emplace_back();
  followed.required = required;
  Cache::Need need;
  if (kind == kCoreEvent) need.subset = {.field = "type", .value = "Warning"};
  followed.collection.emplace(
      cache_.Open(kind, need),
      Collection::Callbacks{
          .on_change = std::bind_front(&WatchFeed::OnChange, this, std::ref(followed)),
          .on_state = [this, &followed] { OnState(followed); }});
}

Result<> WatchFeed::Begin(const std::function<bool()>& cancelled) {
  const auto is_listing = [](const Followed& followed) {
    return (*followed.collection)->state() == Collection::State::kSyncing;
  };
  executor_.RunUntil([&] { return cancelled() || std::ranges::none_of(kinds_, is_listing); },
                     executor_.Now() + 10min);
  if (cancelled()) return Fail("interrupted before the cluster was listed");
  for (const Followed& followed : kinds_) {
    const Collection& collection = **followed.collection;
    if (is_listing(followed) || (followed.required && !collection.synced()))
      return Fail("cannot list {}: {}", collection.kind().ToString(), collection.problem());
  }
  start_ = executor_.SteadyNow();
  sink_({.type = Entry::Type::kBegin, .start = executor_.Now()});
  for (const Followed& followed : kinds_) {
    const Collection& collection = **followed.collection;
    for (const ObjectKey& key : collection.Keys())
      sink_({.type = Entry::Type::kFound, .after = collection.Find(key)});
    if (collection.synced()) continue;
    const std::string note = collection.kind().ToString() + ": " + collection.problem();
    Log(LogLevel::kWarning, "the recording leaves out {}", note);
    sink_({.type = Entry::Type::kUnread, .note = note});
  }
  if (lookout_.blind()) sink_({.type = Entry::Type::kBlind});
  Tick();
  return {};
}

void WatchFeed::Settle() {
  constexpr Duration kQuiet = 250ms;
  const Time end = executor_.SteadyNow() + 2s;
  do {
    executor_.RunFor(kQuiet);
  } while (executor_.SteadyNow() < std::min(end, last_change_ + kQuiet));
}

void WatchFeed::OnChange(Followed& followed, const ObjectKey& key, Value before,
                         const Value& after) {
  if (!start_) return;
  if ((*followed.collection)->state() == Collection::State::kUnavailable) {
    followed.unseen[key] = std::move(before);
    return;
  }
  if (const auto unseen = followed.unseen.extract(key)) {
    before = unseen.mapped();
    if (ObjectView(before).uid() != ObjectView(after).uid())
      Tell({.type = Entry::Type::kChange, .before = std::exchange(before, {})});
  }
  if (before != after) Tell({.type = Entry::Type::kChange, .before = before, .after = after});
}

void WatchFeed::OnState(Followed& followed) {
  if (!(*followed.collection)->synced()) return;
  std::vector<std::pair<ObjectKey, Value>> gone(followed.unseen.begin(), followed.unseen.end());
  followed.unseen.clear();
  std::ranges::sort(gone, [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& [key, object] : gone) Tell({.type = Entry::Type::kChange, .before = object});
}

void WatchFeed::Tell(Entry entry) {
  if (!start_) return;
  const Time now = executor_.SteadyNow();
  if (entry.type == Entry::Type::kChange) last_change_ = now;
  entry.time = (now - *start_) / 1ms;
  sink_(entry);
}

void WatchFeed::Tick() {
  Tell({});
  lookout_.Probe();
  timer_.After(1s, [this] { Tick(); });
}

}  // namespace kstage::results
