#include "runtime/index.h"

#include <algorithm>
#include <utility>

namespace kstage {

Index::Index(std::shared_ptr<Collection> collection, Definition definition)
    : definition_(std::move(definition)),
      collection_(std::move(collection), {.on_change = std::bind_front(&Index::Refile, this)}) {
  for (const ObjectKey& name : collection_->Keys()) Refile(name, {}, collection_->Find(name));
}

const Index::Bucket& Index::Lookup(const Value& key, Reader& reader) {
  static const Bucket kNone;
  readers_.Add(key, reader);
  const auto found = buckets_.find(key);
  return found == buckets_.end() ? kNone : found->second;
}

bool Index::Has(const Value& key, Reader& reader) {
  readers_of_presence_.Add(key, reader);
  return buckets_.contains(key);
}

size_t Index::CountObjects(const Value& key) const {
  const auto found = buckets_.find(key);
  return found == buckets_.end() ? 0 : found->second.size();
}

void Index::Refile(const ObjectKey& name, const Value& before, const Value& after) {
  if (definition_.input && !before.is_null() && !after.is_null() &&
      definition_.input(before) == definition_.input(after)) {
    return;
  }
  std::vector<Value> keys;
  std::vector<std::pair<Value, Value>> parts;
  std::vector<std::pair<Value, Value>> old_parts;
  if (!after.is_null() && definition_.parts) {
    parts = definition_.parts(after);
    if (!before.is_null()) old_parts = definition_.parts(before);
    for (const auto& [key, part] : parts) keys.push_back(key);
  } else if (!after.is_null()) {
    keys = definition_.keys(after, *this);
  }
  Value old_keys;
  if (!keys.empty()) {
    old_keys = std::exchange(keys_of_[name], Value::Array(keys));
  } else if (auto filed = keys_of_.For(name).extract(name)) {
    old_keys = std::move(filed.mapped());
  }
  for (size_t i = 0; i < old_keys.size(); ++i) {
    const Value& key = old_keys.at(i);
    if ((i < keys.size() && keys[i] == key) || std::ranges::contains(keys, key)) continue;
    const auto bucket = buckets_.find(key);
    if (bucket == buckets_.end()) continue;
    bucket->second.erase(name);
    const Value& cause = after.is_null() ? before : after;
    if (bucket->second.empty()) {
      buckets_.erase(bucket);
      readers_of_presence_.Wake(key, cause);
    }
    readers_.Wake(key, cause);
  }
  if (keys.empty()) return;
  const Value whole = definition_.projection ? definition_.projection(after) : after;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i < old_parts.size() && old_parts[i] == parts[i]) continue;
    const Value& held = parts.empty() ? whole : parts[i].second;
    Bucket& bucket = buckets_[keys[i]];
    if (bucket.empty()) readers_of_presence_.Wake(keys[i], after);
    const auto [entry, entered] = bucket.try_emplace(name, held);
    if (entered || std::exchange(entry->second, held) != held) readers_.Wake(keys[i], after);
  }
}

}  // namespace kstage
