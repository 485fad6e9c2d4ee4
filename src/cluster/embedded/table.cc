#include "cluster/embedded/table.h"

#include <algorithm>
#include <utility>

namespace kstage::embedded {
namespace {

constexpr Duration kSnapshotLifetime = 5min;
constexpr size_t kMaxSnapshots = 64;

}  // namespace

Value Stored::As(std::string_view api_version, bool keep_managed_fields) const {
  if (object.is_null()) return object;
  Value result =
      object["apiVersion"].str() == api_version ? object : object.With("apiVersion", api_version);
  if (!keep_managed_fields || managed_fields.empty()) return result;
  return result.WithPath({"metadata", "managedFields"}, managed_fields);
}

const Stored& Table::Find(const ObjectKey& key) const {
  const auto found = objects_.find(key);
  return found != objects_.end() ? found->second : none_;
}

Change Table::Write(const ObjectKey& key, Stored after, uint64_t version, Time now) {
  const auto [place, added] = objects_.try_emplace(key);
  Change change{.version = version, .before = std::move(place->second), .after = std::move(after)};
  if (change.after.object.is_null()) {
    order_.erase(key);
    objects_.erase(place);
  } else {
    if (added) order_.insert(key);
    place->second = change.after;
  }

  std::erase_if(snapshots_, [&](const auto& entry) { return entry.second.expiry < now; });
  for (auto& [id, snapshot] : snapshots_) snapshot.overwritten.try_emplace(key, change.before);

  history_.push_back(change);
  if (history_.size() > history_size_) {
    forgotten_up_to_ = history_.front().version;
    history_.pop_front();
  }
  for (Watcher* watcher : watchers_) watcher->OnChange(change);
  return change;
}

void Table::Scan(std::string_view ns, const ObjectKey& after, const Snapshot* snapshot,
                 absl::FunctionRef<bool(const ObjectKey&, const Stored&)> visit) const {
  const Snapshot present;
  const auto& overwritten = (snapshot != nullptr ? *snapshot : present).overwritten;
  const ObjectKey first(ns, "");
  const ObjectKey& start = after.name.is_null() ? first : std::max(first, after);
  auto live = order_.upper_bound(start);
  auto old = overwritten.upper_bound(start);
  while (live != order_.end() || old != overwritten.end()) {
    const bool take_old =
        old != overwritten.end() && (live == order_.end() || !(*live < old->first));
    const ObjectKey& key = take_old ? old->first : *live;
    if (!ns.empty() && key.ns.str() != ns) return;
    const Stored& stored = take_old ? old->second : Find(key);
    if (!stored.object.is_null() && !visit(key, stored)) return;
    if (live != order_.end() && *live == key) ++live;
    if (take_old) ++old;
  }
}

std::vector<ObjectKey> Table::Keys(std::string_view ns) const {
  std::vector<ObjectKey> keys;
  Scan(ns, {}, nullptr, [&](const ObjectKey& key, const Stored&) {
    keys.push_back(key);
    return true;
  });
  return keys;
}

uint64_t Table::OpenSnapshot(uint64_t version, Time now) {
  if (snapshots_.size() == kMaxSnapshots) snapshots_.erase(snapshots_.begin());
  snapshots_[++last_snapshot_] = {.version = version,
                                  .expiry = SaturatingAdd(now, kSnapshotLifetime)};
  return last_snapshot_;
}

const Table::Snapshot* Table::FindSnapshot(uint64_t id, Time now) const {
  const auto found = snapshots_.find(id);
  return found != snapshots_.end() && found->second.expiry >= now ? &found->second : nullptr;
}

bool Table::Watch(uint64_t version, Watcher& watcher) {
  if (version < forgotten_up_to_) return false;
  auto next = std::ranges::upper_bound(history_, version, {}, &Change::version);
  for (; next != history_.end(); ++next) watcher.OnChange(*next);
  watchers_.push_back(&watcher);
  return true;
}

void Table::CloseWatches() {
  for (Watcher* watcher : std::exchange(watchers_, {})) watcher->OnClosed();
}

void Table::Compact(uint64_t version) {
  history_.clear();
  snapshots_.clear();
  forgotten_up_to_ = version;
}

}  // namespace kstage::embedded
