#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "kube/quantity.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage::cel {

// An instant in the years 1 to 9999, which is more than Time covers.
struct Timestamp {
  int64_t seconds = 0;  // Since 1970.
  int32_t nanos = 0;    // Never negative.

  auto operator<=>(const Timestamp&) const = default;
};

// An immutable CEL value. Copies are cheap, and keep what they borrow alive.
// An accessor for another kind than the datum's gives zero or empty.
class Datum {
 public:
  enum class Kind : uint8_t {
    kNull,
    kBool,
    kInt,
    kUint,
    kDouble,
    kString,
    kBytes,
    kDuration,
    kTimestamp,
    kQuantity,
    kList,
    kMap,  // Also a typed struct, whose entries are the fields that are set.
    kOptional,
    kType,
    kIp,
    kCidr,
    kError,  // Only during an evaluation: Program::Evaluate never returns one.
  };
  using Entry = std::pair<Datum, Datum>;

  Datum() = default;

  // Reads JSON without copying it. With a type, an unset field is its zero value (null for an
  // optional scalar), times are timestamps and quantities are quantities. Without, it is plain.
  static Datum Borrow(Value value, const schema::Type* type = nullptr);
  // A list of objects that all have this type.
  static Datum BorrowAll(std::span<const Value> objects, const schema::Type* type = nullptr);

  static Datum Bool(bool value) { return {Kind::kBool, value ? 1 : 0}; }
  static Datum Int(int64_t value) { return {Kind::kInt, value}; }
  static Datum Uint(uint64_t value) { return {Kind::kUint, static_cast<int64_t>(value)}; }
  static Datum Double(double value);
  static Datum String(std::string_view text);
  static Datum Bytes(std::string_view bytes);
  static Datum Of(Duration duration) { return {Kind::kDuration, duration.count()}; }
  static Datum Of(Timestamp timestamp);
  static Datum Of(Time time);
  static Datum Of(const Quantity& quantity);
  static Datum List(std::vector<Datum> items) { return ListFrom(items); }
  // The items are moved from.
  static Datum ListFrom(std::span<Datum> items) { return Boxed(Kind::kList, items); }
  // Keeps the order. An error if a key repeats, or is no bool, int, uint or string.
  static Datum Map(std::vector<Entry> entries);
  // A map with this one's keys, which Map made, and these values. They are moved from.
  Datum WithValues(std::span<Datum> values) const;
  static Datum Some(Datum value);
  static Datum None() { return {Kind::kOptional, 0}; }
  static Datum TypeNamed(std::string_view name);
  // An address has 4 or 16 bytes.
  static Datum Ip(std::string_view address);
  static Datum Cidr(std::string_view address, int prefix_length);
  static Datum Failure(const Error& error);

  Datum(const Datum& other)
      : kind_(other.kind_),
        boxed_(other.boxed_),
        small_(other.small_),
        word_(other.word_),
        value_(other.value_) {
    if (boxed_) ++word_.box->references;
  }
  Datum(Datum&& other) noexcept
      : kind_(std::exchange(other.kind_, Kind::kNull)),
        boxed_(std::exchange(other.boxed_, false)),
        small_(other.small_),
        word_(other.word_),
        value_(std::move(other.value_)) {}
  Datum& operator=(Datum other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(boxed_, other.boxed_);
    std::swap(word_, other.word_);
    small_ = other.small_;
    value_ = std::move(other.value_);
    return *this;
  }
  ~Datum() {
    if (boxed_ && --word_.box->references == 0) Free(word_.box);
  }

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_null() const { return is(Kind::kNull); }
  bool is_bool() const { return is(Kind::kBool); }
  bool is_number() const { return kind_ >= Kind::kInt && kind_ <= Kind::kDouble; }
  bool is_string() const { return is(Kind::kString); }
  bool is_list() const { return is(Kind::kList); }
  bool is_map() const { return is(Kind::kMap); }
  bool is_error() const { return is(Kind::kError); }
  // As `type()` gives it: "int", "list", "google.protobuf.Duration".
  std::string_view type_name() const;

  bool boolean() const { return is_bool() && word_.integer != 0; }
  int64_t integer() const { return is(Kind::kInt) ? word_.integer : 0; }
  uint64_t unsigned_integer() const { return is(Kind::kUint) ? word_.integer : 0; }
  // An int or a uint is converted.
  double number() const;
  // Of a string or bytes; the name of a type; the bytes of an address.
  std::string_view str() const { return value_.str(); }
  Duration duration() const { return Duration(is(Kind::kDuration) ? word_.integer : 0); }
  Timestamp timestamp() const;
  // The timestamp, or the nearest end of the range of Time.
  Time time() const;
  Quantity quantity() const;
  // What an optional holds, or null.
  const Datum* held() const;
  int prefix_length() const { return is(Kind::kCidr) ? small_ : 0; }
  Error error() const;

  // The items of a list, or the entries of a map.
  size_t size() const;
  // `index` must be below size().
  Datum item(size_t index) const;
  // The items of a list, or the keys of a map: what `in` looks through.
  std::vector<Datum> Elements() const;
  std::vector<Entry> Entries() const;
  // The value of a map's entry.
  std::optional<Datum> Find(const Datum& key) const;
  // Whether an item of a list, or a key of a map, equals `element`.
  bool Contains(const Datum& element) const;

  // The JSON behind a string, or behind a borrowed list or map; otherwise null.
  const Value& json() const { return value_; }
  // The type with which a list or a map was borrowed, if any.
  const schema::Type* schema() const {
    return (is_list() || is_map()) && !boxed_ ? word_.type : nullptr;
  }

  // As JSON. What was borrowed comes back as it was. Times, durations, quantities and addresses
  // become their usual text, bytes base64, map keys strings, and an empty optional null.
  Value ToValue() const;
  // Equal data have equal keys. Unequal data may have too.
  Value IndexKey() const;

  // CEL's `==`: 1, 1u and 1.0 are equal, and NaN equals nothing.
  friend bool operator==(const Datum& a, const Datum& b);

  // How many lists, maps and optionals were built around one another here, and how many values a
  // walk through all of them visits. They let an evaluation bound what it builds.
  size_t depth() const { return boxed_ ? word_.box->depth : 0; }
  size_t weight() const {
    return boxed_ ? word_.box->weight : 1 + value_.size() + value_.str().size() / kBytesPerWeight;
  }
  static constexpr size_t kBytesPerWeight = 8;

 private:
  struct Box {
    uint32_t references = 1;
    uint32_t depth = 1;
    size_t weight = 1;
  };
  struct Contents;
  union Word {
    int64_t integer;
    double real;
    const schema::Type* type;
    Box* box;
  };

  Datum(Kind kind, int64_t integer) : kind_(kind), word_{.integer = integer} {}
  Datum(Kind kind, Value value, const schema::Type* type)
      : kind_(kind), word_{.type = type}, value_(std::move(value)) {}
  // The items are moved from.
  static Datum Boxed(Kind kind, std::span<Datum> items);
  static void Free(Box* box);
  Contents& contents() const;
  // Of a list or a map that is boxed.
  const Value& BuiltToValue() const;

  Kind kind_ = Kind::kNull;
  bool boxed_ = false;
  int32_t small_ = 0;
  Word word_{};
  Value value_;
};

}  // namespace kstage::cel
