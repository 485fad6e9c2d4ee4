#pragma once

#include <absl/container/flat_hash_set.h>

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

  size_t size() const { return values_.size(); }

 private:
  // A value's identity: its children are interned, so their bits stand for them.
  struct Content {
    uintptr_t tag;
    std::string_view bytes;

    bool operator==(const Content&) const = default;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const Content& content) const {
      return absl::HashOf(content.bytes) ^ content.tag;
    }
    size_t operator()(uintptr_t bits) const { return (*this)(ContentOf(bits)); }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(uintptr_t a, uintptr_t b) const { return a == b; }
    bool operator()(uintptr_t a, const Content& b) const { return ContentOf(a) == b; }
  };

  static Value::Node* NodeOf(uintptr_t bits);
  static Content ContentOf(uintptr_t bits);
  static std::span<Value> ChildrenOf(uintptr_t bits);
  uintptr_t Intern(const Content& content, size_t size);

  absl::flat_hash_set<uintptr_t, Hash, Equal> values_;
};

}  // namespace kstage
