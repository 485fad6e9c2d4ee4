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

size_t Index::CountObjects(const Value& key) const {
  const auto found = buckets_.find(key);
  return found == buckets_.end() ? 0 : found->second.size();
}

void Index::Refile(const ObjectKey& name, const Value& before, const Value& after) {
  const std::vector<Value> keys =
      after.is_null() ? std::vector<Value>() : definition_.keys(after, *this);
  Value old_keys;
  if (!keys.empty()) {
    old_keys = std::exchange(keys_of_[name], Value::Array(keys));
  } else if (auto filed = keys_of_.extract(name)) {
    old_keys = std::move(filed.mapped());
  }
  for (const Value& key : old_keys.items()) {
    const auto bucket = buckets_.find(key);
    if (bucket == buckets_.end() || std::ranges::contains(keys, key)) continue;
    bucket->second.erase(name);
    if (bucket->second.empty()) buckets_.erase(bucket);
    readers_.Wake(key, after.is_null() ? before : after);
  }
  if (keys.empty()) return;
  const Value held = definition_.projection ? definition_.projection(after) : after;
  for (const Value& key : keys) {
    const auto [entry, entered] = buckets_[key].try_emplace(name, held);
    if (entered || std::exchange(entry->second, held) != held) readers_.Wake(key, after);
  }
}

}  // namespace kstage
