#include "value/value.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <vector>

#include "value/intern_table.h"

namespace kstage {
namespace {

using Words = absl::InlinedVector<uintptr_t, 32>;

template <typename T>
std::string_view BytesOf(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::span<const uintptr_t> WordsOf(std::span<const Value> values) {
  return {reinterpret_cast<const uintptr_t*>(values.data()), values.size()};
}

Words CopyWords(std::span<const Value> values) {
  return {WordsOf(values).begin(), WordsOf(values).end()};
}

template <typename Word>
Word Load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// A comparison of a fixed size is a single instruction, and one of any other size a call.
template <typename Word>
bool SameWords(std::string_view a, std::string_view b) {
  const size_t last = a.size() - sizeof(Word);
  for (size_t i = 0; i < last; i += sizeof(Word)) {
    if (Load<Word>(&a[i]) != Load<Word>(&b[i])) return false;
  }
  return Load<Word>(&a[last]) == Load<Word>(&b[last]);
}

[[gnu::always_inline]] inline bool SameKey(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size >= 8) return SameWords<uint64_t>(a, b);
  if (size >= 4) return SameWords<uint32_t>(a, b);
  return size == 0 || SameWords<uint8_t>(a, b);
}

// The keys of an object, and where among them each of its members, as given, belongs.
struct Shape {
  Value keys;
  std::vector<uint32_t> slots;

  static Shape Of(std::span<const Value::Member> members) {
    std::vector<uint32_t> order(members.size());
    std::ranges::iota(order, 0);
    std::ranges::sort(order, {}, [&](uint32_t i) { return members[i].first; });
    std::vector<Value> keys;
    std::vector<uint32_t> slots(members.size());
    for (const uint32_t i : order) {
      if (keys.empty() || keys.back().str() != members[i].first)
        keys.emplace_back(members[i].first);
      slots[i] = keys.size() - 1;
    }
    return {Value::Array(keys), std::move(slots)};
  }

  bool Fits(std::span<const Value::Member> members) const {
    return keys.is_array() &&
           std::ranges::equal(slots, members, [&](uint32_t slot, const Value::Member& member) {
             return SameKey(keys.items()[slot].str(), member.first);
           });
  }
};

// Objects of a kind repeat the same keys in the same order, so recent shapes spare most of the
// sorting and interning of keys.
const Shape& ShapeOf(std::span<const Value::Member> members, Shape& storage) {
  constexpr size_t kMostKeysRemembered = 64;
  static auto* const recent = new std::array<Shape, 1024>;
  if (members.size() > kMostKeysRemembered) return storage = Shape::Of(members);
  uint64_t hash = 0;
  for (const auto& [key, value] : members) {
    const uint64_t ends = key.empty() ? 0 : key.front() * 257 + key.back() * 65537;
    hash = (hash + key.size() + ends) * 0x9e3779b97f4a7c15;
  }
  Shape& shape = (*recent)[(hash >> 32) % recent->size()];
  if (!shape.Fits(members)) shape = Shape::Of(members);
  return shape;
}

size_t LowerBound(std::span<const Value> keys, std::string_view key) {
  return std::ranges::lower_bound(keys, key, {}, &Value::str) - keys.begin();
}

// A string's length and its first four bytes, as they lie in its node. They tell nearly all keys
// apart.
uint64_t HeadOf(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t first = 0;
  if (text.size() >= sizeof first) {
    first = Load<uint32_t>(&text.front());
  } else {
    for (size_t i = 0; i < text.size(); ++i) first |= static_cast<uint8_t>(text[i]) << 8 * i;
  }
  return uint64_t{first} << 32 | static_cast<uint32_t>(text.size());
}

[[gnu::noinline]] const Value* FindAmongMany(const Value& object, std::string_view key) {
  const size_t i = LowerBound(object.keys(), key);
  return i < object.size() && object.keys()[i].str() == key ? &object.values()[i] : nullptr;
}

Value SetAt(const Value& object, std::span<const std::string_view> path, Value value) {
  if (path.empty()) return value;
  return object.With(path[0], SetAt(object[path[0]], path.subspan(1), std::move(value)));
}

Value RemoveAt(const Value& object, std::span<const std::string_view> path) {
  if (path.empty() || !object.has(path[0])) return object;
  if (path.size() == 1) return object.Without(path[0]);
  return object.With(path[0], RemoveAt(object[path[0]], path.subspan(1)));
}

}  // namespace

Value::Value(double number) : bits_(InternTable::Instance().Bytes(kDoubleTag, BytesOf(number))) {}

Value::Value(std::string_view text) : bits_(InternTable::Instance().Bytes(kStringTag, text)) {}

uintptr_t Value::IntBits(int64_t integer) {
  if (integer << 3 >> 3 == integer) return static_cast<uintptr_t>(integer) << 3 | kSmallInt;
  return InternTable::Instance().Bytes(kBigInt, BytesOf(integer));
}

Value Value::FromSlots(Tag tag, std::span<const uintptr_t> slots) {
  Value value;
  value.bits_ = InternTable::Instance().Slots(tag, slots);
  return value;
}

void Value::Release(uintptr_t bits) { InternTable::Instance().Release(bits); }

size_t Value::InternedCount() { return InternTable::Instance().size(); }

const Value& Value::Null() {
  static const Value kNull;
  return kNull;
}

Value Value::Array(std::span<const Value> items) { return FromSlots(kArrayTag, WordsOf(items)); }

Value Value::Array(std::initializer_list<Value> items) { return Array(std::span(items)); }

Value Value::Object(std::span<const Member> members) {
  Shape storage;
  const Shape& shape = ShapeOf(members, storage);
  Words slots(shape.keys.size() + 1);
  slots[0] = shape.keys.bits_;
  for (size_t i = 0; i < members.size(); ++i) slots[shape.slots[i] + 1] = members[i].second.bits_;
  return FromSlots(kObjectTag, slots);
}

Value Value::Object(std::initializer_list<Member> members) { return Object(std::span(members)); }

Value Value::WithValues(std::span<const Value> values) const {
  if (!is_object()) return Object();
  Words words{slots()[0].bits_};
  for (size_t i = 0; i < size(); ++i) words.push_back(i < values.size() ? values[i].bits_ : 0);
  return FromSlots(kObjectTag, words);
}

Value::Type Value::type() const {
  switch (tag()) {
    case kConstant:
      return is_null() ? Type::kNull : Type::kBool;
    case kDoubleTag:
      return Type::kDouble;
    case kStringTag:
      return Type::kString;
    case kArrayTag:
      return Type::kArray;
    case kObjectTag:
      return Type::kObject;
    default:
      return Type::kInt;
  }
}

std::string_view Value::type_name() const {
  static constexpr std::array<std::string_view, 7> kNames{"null",   "boolean", "integer", "number",
                                                          "string", "list",    "object"};
  return kNames[static_cast<size_t>(type())];
}

int64_t Value::integer() const {
  if (tag() == kSmallInt) return static_cast<int64_t>(bits_) >> 3;
  int64_t integer = 0;
  if (tag() == kBigInt) std::memcpy(&integer, node() + 1, sizeof integer);
  return integer;
}

double Value::number() const {
  if (!is_double()) return static_cast<double>(integer());
  double number = 0;
  std::memcpy(&number, node() + 1, sizeof number);
  return number;
}

const Value* Value::Find(std::string_view key) const {
  constexpr size_t kMostKeysScanned = 32;
  if (!is_object()) return nullptr;
  const size_t count = node()->size;
  if (count > kMostKeysScanned) return FindAmongMany(*this, key);
  const Value* names = slots()[0].slots();
  const uint64_t head = HeadOf(key);
  for (size_t i = 0; i < count; ++i) {
    const Node* name = names[i].node();
    const char* bytes = reinterpret_cast<const char*>(name);
    if (Load<uint64_t>(bytes + offsetof(Node, size)) == head &&
        SameKey({bytes + sizeof(Node), name->size}, key)) {
      return &slots()[i + 1];
    }
  }
  return nullptr;
}

const Value* Value::FindKey(const Value& key) const {
  constexpr size_t kMostKeysScanned = 128;
  const std::span<const Value> all = keys();
  if (all.size() > kMostKeysScanned) return key.is_string() ? Find(key.str()) : nullptr;
  const auto found = std::ranges::find(all, key);
  return found == all.end() ? nullptr : &slots()[found - all.begin() + 1];
}

Value Value::With(std::string_view key, Value value) const {
  if (!is_object()) return Object({{key, std::move(value)}});
  Words words = CopyWords({slots(), size() + 1});
  Value new_keys;
  if (const Value* old = Find(key)) {
    if (*old == value) return *this;
    words[old - slots()] = value.bits_;
  } else {
    const size_t i = LowerBound(keys(), key);
    const Value new_key(key);
    Words key_words = CopyWords(keys());
    key_words.insert(key_words.begin() + i, new_key.bits_);
    new_keys = FromSlots(kArrayTag, key_words);
    words[0] = new_keys.bits_;
    words.insert(words.begin() + i + 1, value.bits_);
  }
  return FromSlots(kObjectTag, words);
}

Value Value::Without(std::string_view key) const {
  if (!has(key)) return *this;
  absl::InlinedVector<Member, 16> kept;
  for (const auto& [name, value] : members()) {
    if (name != key) kept.emplace_back(name, value);
  }
  return Object(std::span(kept));
}

Value Value::WithPath(Path path, Value value) const { return SetAt(*this, path, std::move(value)); }

Value Value::WithoutPath(Path path) const { return RemoveAt(*this, path); }

Value Value::Appended(const Value& item) const {
  Words words = CopyWords(items());
  words.push_back(item.bits_);
  return FromSlots(kArrayTag, words);
}

}  // namespace kstage
