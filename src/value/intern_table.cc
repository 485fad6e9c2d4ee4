#include "value/intern_table.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

namespace kstage {

InternTable& InternTable::Instance() {
  // Never destroyed, because static Values may be released after any other static.
  static auto* const table = new InternTable;
  return *table;
}

void InternTable::Group::SplitIfLarge() {
  constexpr size_t kLarge = 57'000;  // Just before the table would double.
  if (split || shards[0].size() < kLarge) return;
  split = true;
  for (const uintptr_t bits : std::exchange(shards[0], {}))
    ShardOf(Probe(ContentOf(bits))).insert(bits);
}

uintptr_t InternTable::Intern(const Content& content, size_t size) {
  const Probe probe(content);
  Recent& recent = RecentAt(probe);
  if (recent.hash == probe.hash && recent.bits != 0 && ContentOf(recent.bits) == content) {
    ++NodeOf(recent.bits)->references;
    return recent.bits;
  }
  Group& group = GroupOf(probe);
  group.SplitIfLarge();
  const uintptr_t bits = *group.ShardOf(probe).lazy_emplace(probe, [&](const auto& construct) {
    // Value::Find reads the first four bytes of a key, however short it is.
    constexpr size_t kLeastBytes = 4;
    auto* node =
        new (operator new(sizeof(Value::Node) + std::max(content.bytes.size(), kLeastBytes)))
            Value::Node{.references = 0, .size = static_cast<uint32_t>(size)};
    std::memset(node + 1, 0, kLeastBytes);
    if (!content.bytes.empty()) std::memcpy(node + 1, content.bytes.data(), content.bytes.size());
    const uintptr_t created = reinterpret_cast<uintptr_t>(node) | content.tag;
    for (const Value& child : ChildrenOf(created)) {
      if (child.on_heap()) ++child.node()->references;
    }
    construct(created);
  });
  if (NodeOf(bits)->references++ > 0) recent = {probe.hash, bits};
  return bits;
}

size_t InternTable::size() const {
  size_t size = 0;
  for (const Group& group : groups_) {
    for (const Shard& shard : group.shards) size += shard.size();
  }
  return size;
}

uintptr_t InternTable::Bytes(uintptr_t tag, std::string_view bytes) {
  return Intern({tag, bytes}, bytes.size());
}

uintptr_t InternTable::Slots(uintptr_t tag, std::span<const uintptr_t> slots) {
  return Intern({tag, {reinterpret_cast<const char*>(slots.data()), slots.size_bytes()}},
                slots.size() - (tag == Value::kObjectTag ? 1 : 0));
}

void InternTable::Release(uintptr_t bits) {
  // A work list rather than recursion, so that no depth of nesting overflows the stack.
  absl::InlinedVector<uintptr_t, 32> unused{bits};
  while (!unused.empty()) {
    const uintptr_t next = unused.back();
    unused.pop_back();
    const Probe probe(ContentOf(next), next);
    GroupOf(probe).ShardOf(probe).erase(probe);
    if (Recent& recent = RecentAt(probe); recent.bits == next) recent = {};
    for (const Value& child : ChildrenOf(next)) {
      if (child.on_heap() && --child.node()->references == 0) unused.push_back(child.bits_);
    }
    operator delete(NodeOf(next));
  }
}

}  // namespace kstage
