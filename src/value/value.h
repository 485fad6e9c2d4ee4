#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace kstage {

// Immutable JSON in one word. Integers are distinct from doubles, and keys are in string order.
//
// Every value is interned: equal values are the same memory, however they were made. So objects
// share all equal subtrees, and copying, comparing and hashing take constant time. Memory is
// released with its last reference. All values of a process belong to one thread; other threads
// exchange text. The hash differs from run to run, so its order must not reach any output.
//
// Reading never fails: a missing key reads as null, and a value of another type as empty or zero.
// References and views stay valid for as long as any equal value, or one that holds it, lives.
class Value {
 public:
  enum class Type { kNull, kBool, kInt, kDouble, kString, kArray, kObject };
  using Member = std::pair<std::string_view, Value>;
  using Path = std::initializer_list<std::string_view>;
  class Members;

  constexpr Value() = default;
  template <std::same_as<bool> B>
  Value(B boolean) : bits_(boolean ? kTrue : kFalse) {}
  template <std::integral I>
    requires(!std::same_as<I, bool> && !std::same_as<I, char>)
  Value(I integer) : bits_(IntBits(static_cast<int64_t>(integer))) {}
  Value(double number);
  Value(std::string_view text);
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}

  static Value Array(std::span<const Value> items);
  static Value Array(std::initializer_list<Value> items = {});
  // Members may come in any order; of a repeated key, the last counts.
  static Value Object(std::span<const Member> members);
  static Value Object(std::initializer_list<Member> members = {});
  // An object with this object's keys and the given values, one for each key.
  Value WithValues(std::span<const Value> values) const;

  Value(const Value& other) : bits_(other.bits_) {
    if (on_heap()) ++node()->references;
  }
  Value(Value&& other) noexcept : bits_(std::exchange(other.bits_, kNullBits)) {}
  Value& operator=(Value other) noexcept {
    std::swap(bits_, other.bits_);
    return *this;
  }
  ~Value() {
    if (on_heap() && --node()->references == 0) Release(bits_);
  }

  static const Value& Null();

  Type type() const;
  bool is_null() const { return bits_ == kNullBits; }
  bool is_bool() const { return bits_ == kTrue || bits_ == kFalse; }
  bool is_int() const { return tag() == kSmallInt || tag() == kBigInt; }
  bool is_double() const { return tag() == kDoubleTag; }
  bool is_number() const { return is_int() || is_double(); }
  bool is_string() const { return tag() == kStringTag; }
  bool is_array() const { return tag() == kArrayTag; }
  bool is_object() const { return tag() == kObjectTag; }
  // "null", "boolean", "integer", "number", "string", "list" or "object".
  std::string_view type_name() const;

  bool boolean() const { return bits_ == kTrue; }
  // A double reads as 0.
  int64_t integer() const;
  // An integer is converted.
  double number() const;
  std::string_view str() const {
    if (!is_string()) return {};
    return {reinterpret_cast<const char*>(node() + 1), node()->size};
  }

  // The items of an array, or the members of an object; otherwise 0.
  size_t size() const { return is_array() || is_object() ? node()->size : 0; }
  bool empty() const { return size() == 0; }

  std::span<const Value> items() const {
    return is_array() ? std::span(slots(), node()->size) : std::span<const Value>();
  }
  const Value& at(size_t index) const { return index < items().size() ? slots()[index] : Null(); }

  // An object's keys (strings) and values, in step.
  std::span<const Value> keys() const {
    return is_object() ? slots()[0].items() : std::span<const Value>();
  }
  std::span<const Value> values() const {
    return is_object() ? std::span(slots() + 1, node()->size) : std::span<const Value>();
  }
  // for (const auto& [key, value] : object.members()), where `key` is a string_view.
  Members members() const;

  const Value* Find(std::string_view key) const;
  // Faster than Find, for a key that was made into a Value beforehand.
  const Value* FindKey(const Value& key) const;
  bool has(std::string_view key) const { return Find(key) != nullptr; }
  const Value& operator[](std::string_view key) const {
    const Value* found = Find(key);
    return found != nullptr ? *found : Null();
  }

  // Changed copies. With, WithPath and Appended take any other type as an empty container.
  Value With(std::string_view key, Value value) const;
  Value Without(std::string_view key) const;
  Value WithPath(Path path, Value value) const;
  Value WithoutPath(Path path) const;
  Value Appended(const Value& item) const;

  // Exact: 1 and 1.0 differ.
  friend bool operator==(const Value& a, const Value& b) { return a.bits_ == b.bits_; }
  template <typename H>
  friend H AbslHashValue(H state, const Value& value) {
    return H::combine(std::move(state), value.bits_);
  }

  // How many distinct values are alive, for tests and benchmarks.
  static size_t InternedCount();

 private:
  friend class InternTable;

  // Followed by bytes (a string or a number), items (an array), or the array of keys and then the
  // values (an object).
  struct Node {
    uint32_t references;
    uint32_t size;
  };
  enum Tag : uintptr_t {
    kConstant,
    kSmallInt,
    kBigInt,
    kDoubleTag,
    kStringTag,
    kArrayTag,
    kObjectTag
  };
  static constexpr uintptr_t kTagMask = 7;
  static constexpr uintptr_t kNullBits = 0;
  static constexpr uintptr_t kFalse = 8;
  static constexpr uintptr_t kTrue = 16;

  static uintptr_t IntBits(int64_t integer);
  static Value FromSlots(Tag tag, std::span<const uintptr_t> slots);
  static void Release(uintptr_t bits);

  uintptr_t tag() const { return bits_ & kTagMask; }
  bool on_heap() const { return tag() > kSmallInt; }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Node* node() const { return reinterpret_cast<Node*>(bits_ & ~kTagMask); }
  const Value* slots() const { return reinterpret_cast<const Value*>(node() + 1); }

  uintptr_t bits_ = kNullBits;
};

class Value::Members {
 public:
  struct Iterator {
    const Value* key;
    const Value* value;

    std::pair<std::string_view, const Value&> operator*() const { return {key->str(), *value}; }
    void operator++() {
      ++key;
      ++value;
    }
    bool operator==(const Iterator& other) const { return key == other.key; }
  };

  explicit Members(const Value& object) : keys_(object.keys()), values_(object.values()) {}
  Iterator begin() const { return {keys_.data(), values_.data()}; }
  Iterator end() const { return {keys_.data() + keys_.size(), nullptr}; }

 private:
  std::span<const Value> keys_;
  std::span<const Value> values_;
};

inline Value::Members Value::members() const { return Members(*this); }

}  // namespace kstage
