#include "cluster/embedded/table.h"

#include <algorithm>
#include <utility>

#include "kube/pod.h"

namespace kstage::embedded {
namespace {

constexpr Duration kSnapshotLifetime = 5min;
constexpr size_t kMaxSnapshots = 64;
constexpr size_t kLongestHistory = 200'000;

}  // namespace

Value Stored::As(std::string_view api_version, bool keep_managed_fields) const {
  if (object.is_null()) return object;
  Value result =
      object["apiVersion"].str() == api_version ? object : object.With("apiVersion", api_version);
  if (!keep_managed_fields || managed_fields.empty()) return result;
  return result.WithPath({"metadata", "managedFields"}, managed_fields);
}

const Stored& Table::Find(const ObjectKey& key) const {
  const Stored* found = objects_.Find(key);
  return found != nullptr ? *found : none_;
}

Change Table::Write(const ObjectKey& key, Stored after, uint64_t version, Time now) {
  const auto [place, added] = objects_.For(key).try_emplace(key);
  Change change{.version = version,
                .time = now,
                .before = std::move(place->second),
                .after = std::move(after)};
  if (change.after.object.is_null()) {
    order_.erase(key);
    objects_.For(key).erase(place);
  } else {
    if (added) order_.insert(key);
    place->second = change.after;
  }

  TidySnapshots(now);
  for (auto& [id, snapshot] : snapshots_) snapshot.overwritten.try_emplace(key, change.before);

  history_.push_back(change);
  while (
      history_.size() > options_.history_size &&
      (history_.size() > kLongestHistory || history_.front().time + options_.history_time <= now)) {
    forgotten_up_to_ = history_.front().version;
    history_.pop_front();
  }
  Tell(Interest::In::kAll, {}, change);
  Tell(Interest::In::kNamespace, key.ns, change);
  Tell(Interest::In::kName, key.name, change);
  if (!options_.by_node) return change;
  const Value& from = PodView(change.before.object).node_name();
  const Value& to = PodView(change.after.object).node_name();
  Tell(Interest::In::kNode, to, change);
  if (from == to) return change;
  Tell(Interest::In::kNode, from, change);
  Refile(key, from, to);
  return change;
}

void Table::Discard(std::map<uint64_t, Snapshot>::iterator snapshot) {
  litter_.push_back(std::move(snapshot->second.overwritten));
  snapshots_.erase(snapshot);
}

// It frees more than the write can add to all open snapshots.
void Table::TidySnapshots(Time now) {
  for (auto next = snapshots_.begin(); next != snapshots_.end();) {
    const auto snapshot = next++;
    if (snapshot->second.expiry < now) Discard(snapshot);
  }
  for (size_t freed = 0; freed <= kMaxSnapshots && !litter_.empty(); ++freed) {
    auto& last = litter_.back();
    if (last.empty()) {
      litter_.pop_back();
    } else {
      last.erase(std::prev(last.end()));
    }
  }
}

void Table::Refile(const ObjectKey& key, const Value& from, const Value& to) {
  if (!to.is_null()) by_node_[to].insert(key);
  if (from.is_null()) return;
  by_node_[from].erase(key);
  if (by_node_[from].empty()) by_node_.erase(from);
}

void Table::Tell(Interest::In in, const Value& value, const Change& change) {
  const auto& by_value = watchers_.at(static_cast<size_t>(in));
  if (by_value.empty()) return;
  if (const auto found = by_value.find(value); found != by_value.end()) {
    for (Watcher* watcher : found->second) watcher->OnChange(change);
  }
}

void Table::Scan(std::string_view ns, const ObjectKey& after, const Snapshot* snapshot,
                 absl::FunctionRef<bool(const ObjectKey&, const Stored&)> visit,
                 const Value& node) const {
  const Snapshot present;
  const absl::btree_set<ObjectKey> nothing;
  const auto filed = by_node_.find(node);
  const auto& order = node.is_null() || !options_.by_node ? order_
                      : filed != by_node_.end()           ? filed->second
                                                          : nothing;
  const auto& overwritten = (snapshot != nullptr ? *snapshot : present).overwritten;
  const ObjectKey first(ns, "");
  const ObjectKey& start = after.name.is_null() ? first : std::max(first, after);
  auto live = order.upper_bound(start);
  auto old = overwritten.upper_bound(start);
  while (live != order.end() || old != overwritten.end()) {
    const bool take_old =
        old != overwritten.end() && (live == order.end() || !(*live < old->first));
    const ObjectKey& key = take_old ? old->first : *live;
    if (!ns.empty() && key.ns.str() != ns) return;
    const Stored& stored = take_old ? old->second : Find(key);
    if (!stored.object.is_null() && !visit(key, stored)) return;
    if (live != order.end() && *live == key) ++live;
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
  if (version < forgotten_up_to_) return 0;
  if (snapshots_.size() == kMaxSnapshots) Discard(snapshots_.begin());
  Snapshot& snapshot = snapshots_[++last_snapshot_] = {
      .version = version, .expiry = SaturatingAdd(now, kSnapshotLifetime)};
  auto next = std::ranges::upper_bound(history_, version, {}, &Change::version);
  for (; next != history_.end(); ++next) {
    const Value& object = (next->before.object.is_null() ? next->after : next->before).object;
    snapshot.overwritten.try_emplace(ObjectKey::Of(object), next->before);
  }
  return last_snapshot_;
}

void Table::CloseSnapshot(uint64_t id, Time expiry) {
  const auto found = snapshots_.find(id);
  if (found != snapshots_.end()) found->second.expiry = std::min(found->second.expiry, expiry);
}

const Table::Snapshot* Table::FindSnapshot(uint64_t id, Time now) const {
  const auto found = snapshots_.find(id);
  return found != snapshots_.end() && found->second.expiry >= now ? &found->second : nullptr;
}

bool Table::Watch(uint64_t version, Watcher& watcher) {
  if (version < forgotten_up_to_) return false;
  auto next = std::ranges::upper_bound(history_, version, {}, &Change::version);
  for (; next != history_.end(); ++next) watcher.OnChange(*next);
  if (watcher.interest.in == Interest::In::kNode && !options_.by_node) watcher.interest = {};
  watchers_.at(static_cast<size_t>(watcher.interest.in))[watcher.interest.value].push_back(
      &watcher);
  return true;
}

void Table::Unwatch(Watcher& watcher) {
  auto& by_value = watchers_.at(static_cast<size_t>(watcher.interest.in));
  std::vector<Watcher*>& alike = by_value[watcher.interest.value];
  std::erase(alike, &watcher);
  if (alike.empty()) by_value.erase(watcher.interest.value);
}

void Table::CloseWatches() {
  for (const auto& by_value : std::exchange(watchers_, {})) {
    for (const auto& [value, alike] : by_value) std::ranges::for_each(alike, &Watcher::OnClosed);
  }
}

void Table::Compact(uint64_t version) {
  history_.clear();
  snapshots_.clear();
  forgotten_up_to_ = version;
}

}  // namespace kstage::embedded
