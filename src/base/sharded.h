#pragma once

#include <absl/hash/hash.h>

#include <array>
#include <cstddef>

namespace kstage {

// A hash table in parts, for one that may hold an entry for every pod. In one piece it would stop
// the loop for as long as a second each time that it doubles.
template <typename Table>
class Sharded {
 public:
  using Key = Table::key_type;

  // The part that has the key, or would have it.
  Table& For(const Key& key) { return shards_[IndexOf(key)]; }
  const Table& For(const Key& key) const { return shards_[IndexOf(key)]; }

  auto& operator[](const Key& key) { return For(key)[key]; }
  bool contains(const Key& key) const { return For(key).contains(key); }
  void erase(const Key& key) { For(key).erase(key); }
  // Null if it is absent.
  auto* Find(this auto& self, const Key& key) {
    auto& shard = self.For(key);
    const auto found = shard.find(key);
    return found == shard.end() ? nullptr : &found->second;
  }

  const auto& shards() const { return shards_; }
  size_t size() const {
    size_t size = 0;
    for (const Table& shard : shards_) size += shard.size();
    return size;
  }

 private:
  static constexpr size_t kShards = 32;

  // By bits that the shard itself does not use.
  static size_t IndexOf(const Key& key) { return (absl::HashOf(key) >> 40) % kShards; }

  std::array<Table, kShards> shards_;
};

}  // namespace kstage
