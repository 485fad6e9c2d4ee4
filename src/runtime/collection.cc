#include "runtime/collection.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

namespace kstage {
namespace {

// An API server's versions of one resource are rising integers. Other servers' may be any text.
std::optional<uint64_t> VersionAsNumber(std::string_view text) {
  uint64_t version = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), version);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return version;
}

Value WaitKey(const ObjectKey& key) { return Value::Array({key.ns, key.name}); }

}  // namespace

Collection::Listener::Listener(std::shared_ptr<Collection> collection, Callbacks callbacks)
    : collection_(std::move(collection)), callbacks_(std::move(callbacks)) {
  collection_->listeners_.push_back(this);
}

Collection::Listener::~Listener() { std::erase(collection_->listeners_, this); }

const Value& Collection::Find(const ObjectKey& key) const {
  const Value* found = objects_.Find(key);
  return found == nullptr ? Value::Null() : *found;
}

const Value& Collection::Get(const ObjectKey& key, Reader& reader) {
  readers_by_name_.Add(WaitKey(key), reader);
  return Find(key);
}

std::vector<ObjectKey> Collection::Keys() const {
  std::vector<ObjectKey> keys;
  keys.reserve(objects_.size());
  for (const auto& shard : objects_.shards()) {
    for (const auto& [key, object] : shard) keys.push_back(key);
  }
  std::sort(keys.begin(), keys.end());
  return keys;
}

void Collection::SetState(State state, std::string problem) {
  problem_ = std::move(problem);
  if (std::exchange(state_, state) == state) return;
  if (state == State::kUnavailable) {
    for (const ObjectKey& key : Keys()) Set(key, {});
    tombstones_.clear();
    source_version_ = 0;
  }
  for (const Listener* listener : listeners_) {
    if (listener->callbacks_.on_state) listener->callbacks_.on_state();
  }
}

uint64_t Collection::Ordinal(std::string_view version) const {
  return ordered_ ? VersionAsNumber(version).value_or(0) : 0;
}

uint64_t Collection::OrdinalOf(const Value& object) const {
  return Ordinal(ObjectView(object).resource_version().str());
}

void Collection::NoticeVersion(std::string_view version) {
  if (version.empty() || VersionAsNumber(version)) return;
  ordered_ = false;
  source_version_ = 0;
}

void Collection::AddPage(const Page& page) {
  NoticeVersion(page.resource_version);
  for (const Value& object : page.items) NoticeVersion(ObjectView(object).resource_version().str());
  // A list from before what we have seen means that the server's storage was replaced.
  const bool replaced = Ordinal(page.resource_version) < source_version_;
  if (replaced) tombstones_.clear();
  for (const Value& object : page.items) {
    const ObjectKey key = ObjectKey::Of(object);
    if (replaced || !IsOutdated(key, object)) Set(key, object);
  }
}

void Collection::FinishList(std::string_view resource_version,
                            const absl::flat_hash_set<ObjectKey>& listed) {
  const uint64_t version = Ordinal(resource_version);
  const bool trust_list = version == 0 || version < source_version_;
  std::vector<ObjectKey> gone;
  for (const auto& shard : objects_.shards()) {
    for (const auto& [key, object] : shard) {
      if (!listed.contains(key) && (trust_list || OrdinalOf(object) <= version))
        gone.push_back(key);
    }
  }
  std::sort(gone.begin(), gone.end());
  for (const ObjectKey& key : gone) Set(key, {});
  absl::erase_if(tombstones_, [&](const auto& entry) {
    return !listed.contains(entry.first) && (trust_list || entry.second.version <= version);
  });
  source_version_ = version;
}

void Collection::AddEvent(const WatchEvent& event) {
  NoticeVersion(ObjectView(event.object).resource_version().str());
  source_version_ = std::max(source_version_, OrdinalOf(event.object));
  if (event.type == WatchEvent::Type::kBookmark) return;
  const ObjectKey key = ObjectKey::Of(event.object);
  const bool deleted = event.type == WatchEvent::Type::kDeleted;
  if (!IsOutdated(key, event.object)) Set(key, deleted ? Value() : event.object);
  if (const auto found = tombstones_.find(key); found != tombstones_.end()) {
    const bool same = found->second.uid == ObjectView(event.object).uid();
    if (same ? deleted : source_version_ > found->second.version) tombstones_.erase(found);
  }
}

void Collection::AddReply(const Value& object) {
  if (state_ == State::kUnavailable || OrdinalOf(object) <= source_version_) return;
  if (!subset_.Contains(object)) return;
  const ObjectKey key = ObjectKey::Of(object);
  if (!IsOutdated(key, object)) Set(key, object);
}

void Collection::AddRemoval(const ObjectKey& key, const Value& uid) {
  const Value& cached = Find(key);
  if (cached.is_null() || ObjectView(cached).uid() != uid) return;
  tombstones_[key] = {.uid = uid, .version = OrdinalOf(cached)};
  Set(key, {});
}

bool Collection::IsOutdated(const ObjectKey& key, const Value& object) const {
  const uint64_t version = OrdinalOf(object);
  if (const auto found = tombstones_.find(key); found != tombstones_.end()) {
    const auto& [uid, last_version] = found->second;
    if (!uid.is_null() && ObjectView(object).uid() == uid) return true;
    if (version != 0 && version <= last_version) return true;
  }
  if (version == 0) return false;
  const Value& cached = Find(key);
  return cached != object && version < OrdinalOf(cached);
}

void Collection::Set(const ObjectKey& key, const Value& object) {
  Value before = Find(key);
  if (before == object) return;
  if (!before.is_null() &&
      (object.is_null() || ObjectView(before).uid() != ObjectView(object).uid())) {
    objects_.erase(key);
    Notify(key, std::exchange(before, {}), {});
  }
  if (object.is_null()) return;
  objects_[key] = object;
  Notify(key, before, object);
}

void Collection::Notify(const ObjectKey& key, const Value& before, const Value& after) {
  for (const Listener* listener : listeners_) {
    if (listener->callbacks_.on_change) listener->callbacks_.on_change(key, before, after);
  }
  if (!readers_by_name_.empty()) {
    readers_by_name_.Wake(WaitKey(key), after.is_null() ? before : after);
  }
}

}  // namespace kstage
