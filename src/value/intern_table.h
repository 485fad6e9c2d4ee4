#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "value/value.h"

namespace kstage {

// Holds each distinct Value once, for as long as it has references. Only value.cc uses it.
class InternTable {
 public:
  static InternTable& Instance();

  // Each returns the bits of a Value, and a reference that the caller now owns.
  uintptr_t Bytes(uintptr_t tag, std::string_view bytes);
  // An object's slots are its array of keys, then its values.
  uintptr_t Slots(uintptr_t tag, std::span<const uintptr_t> slots);

  // Frees a value whose last reference has gone.
  void Release(uintptr_t bits);

  size_t size() const;

 private:
  // A value's identity: its children are interned, so their bits stand for them.
  struct Content {
    uintptr_t tag;
    std::string_view bytes;

    bool operator==(const Content&) const = default;
  };
  // What is looked for, with its hash: that picks the shard too, and is worked out once.
  struct Probe {
    explicit Probe(const Content& content, uintptr_t bits = 0)
        : content(content), bits(bits), hash(absl::HashOf(content.bytes) ^ content.tag) {}

    Content content;
    uintptr_t bits;  // If the value itself is known.
    size_t hash;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const Probe& probe) const { return probe.hash; }
    size_t operator()(uintptr_t bits) const { return Probe(ContentOf(bits)).hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(uintptr_t a, uintptr_t b) const { return a == b; }
    bool operator()(uintptr_t a, const Probe& b) const {
      return b.bits != 0 ? a == b.bits : ContentOf(a) == b.content;
    }
  };
  using Shard = absl::flat_hash_set<uintptr_t, Hash, Equal>;
  // One table of ten million values would stop everything for seconds when it grows, and many small
  // ones waste memory. So a group uses only its first shard until that is large.
  struct Group {
    Shard& ShardOf(const Probe& probe) {
      return shards[split ? (probe.hash >> 48) % shards.size() : 0];
    }
    void SplitIfLarge();

    bool split = false;
    std::array<Shard, 32> shards;
  };

  static Value::Node* NodeOf(uintptr_t bits);
  static Content ContentOf(uintptr_t bits);
  static std::span<Value> ChildrenOf(uintptr_t bits);
  uintptr_t Intern(const Content& content, size_t size);
  // By bits that the shard itself does not use.
  Group& GroupOf(const Probe& probe) { return groups_[(probe.hash >> 40) % groups_.size()]; }

  // Most look-ups are for a few values, such as "True", whose places in the large table do not stay
  // in the processor's cache. These are the latest that were found, by their hash.
  struct Recent {
    size_t hash = 0;
    uintptr_t bits = 0;
  };
  Recent& RecentAt(const Probe& probe) { return recent_[(probe.hash >> 20) % recent_.size()]; }

  std::array<Recent, 2048> recent_;
  std::array<Group, 8> groups_;
};

inline Value::Node* InternTable::NodeOf(uintptr_t bits) {
  return reinterpret_cast<Value::Node*>(bits & ~Value::kTagMask);  // NOLINT(*-int-to-ptr)
}

inline std::span<Value> InternTable::ChildrenOf(uintptr_t bits) {
  const uintptr_t tag = bits & Value::kTagMask;
  if (tag < Value::kArrayTag) return {};
  Value::Node* node = NodeOf(bits);
  return {reinterpret_cast<Value*>(node + 1), node->size + (tag == Value::kObjectTag ? 1U : 0U)};
}

inline InternTable::Content InternTable::ContentOf(uintptr_t bits) {
  const uintptr_t tag = bits & Value::kTagMask;
  const Value::Node* node = NodeOf(bits);
  const size_t length = tag < Value::kArrayTag ? node->size : ChildrenOf(bits).size_bytes();
  return {tag, {reinterpret_cast<const char*>(node + 1), length}};
}

}  // namespace kstage
