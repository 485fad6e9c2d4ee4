#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "value/value.h"

namespace kstage::gotemplate {

// A time.Time.
struct Moment {
  int64_t seconds = 0;  // Since 1970.
  int32_t nanos = 0;
  int32_t offset = 0;  // Of its zone, in seconds east of UTC.
  std::string_view zone = "UTC";
};

class Datum;
using Dict = std::pmr::map<std::string_view, Datum>;

// A value in a template. It owns nothing: it points into the Values that the rendering was given,
// into the compiled template, or into the rendering's Context.
// An accessor for another kind than the datum's gives zero or empty.
class Datum {
 public:
  enum class Kind : uint8_t {
    kMissing,
    kNil,
    kBool,
    kInt,
    kFloat,
    kNumber,  // From an object. Like Go's json.Number, it is text to most functions.
    kString,
    kList,
    kDict,
    kTime,
    kVersion,  // Its text is what it was parsed from.
    kSpare,    // A slot after a list, into which the list may grow.
  };
  // Which of Go's types of that kind it is.
  enum class Flavor : uint8_t {
    kPlain,
    kInt64,
    kByte,
    kDuration,
    kMonth,
    kWeekday,
    kStrings,  // Of a list or a dict.
    kInts,
    kLists,
    kNilList,  // Empty, and null in JSON.
  };
  using Entry = std::pair<std::string_view, Datum>;

  constexpr Datum() = default;
  static Datum Borrow(const Value& value);
  static Datum Nil() { return Datum(Kind::kNil); }
  static Datum Spare() { return Datum(Kind::kSpare); }
  static Datum Bool(bool value) { return Datum(Kind::kBool, {.integer = value ? 1 : 0}); }
  static Datum Int(int64_t value) { return Datum(Kind::kInt, {.integer = value}); }
  static Datum Int64(int64_t value) { return Int(value).As(Flavor::kInt64); }
  static Datum Float(double value) { return Datum(Kind::kFloat, {.real = value}); }
  static Datum View(std::string_view text) {
    return Datum(Kind::kString, {.text = std::to_address(text.begin())}, text.size());
  }
  static Datum Version(std::string_view text);
  // A slot must follow the items.
  static Datum ListAt(Datum* items, size_t size) {
    return Datum(Kind::kList, {.items = items}, size);
  }
  static Datum Of(Dict* dict) { return Datum(Kind::kDict, {.dict = dict}); }
  static Datum Of(const Moment* moment) { return Datum(Kind::kTime, {.moment = moment}); }
  Datum As(Flavor flavor) const {
    Datum copy = *this;
    copy.flavor_ = flavor;
    return copy;
  }

  Kind kind() const { return kind_; }
  Flavor flavor() const { return flavor_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_absent() const { return kind_ <= Kind::kNil; }
  bool is_numeric() const { return kind_ >= Kind::kInt && kind_ <= Kind::kNumber; }
  bool is_string() const { return is(Kind::kString); }
  bool is_list() const { return is(Kind::kList); }
  bool is_dict() const { return is(Kind::kDict); }
  // As Go's %T prints it.
  std::string_view type_name() const;
  // What `if` makes of it.
  bool truth() const;

  bool boolean() const { return is(Kind::kBool) && word_.integer != 0; }
  // Whether it is an int, or a number from an object that has no fraction.
  bool is_integer() const { return is(Kind::kInt) || (is(Kind::kNumber) && word_.json->is_int()); }
  int64_t integer() const;
  // Of any numeric kind.
  double number() const;
  std::string_view str() const {
    return is_string() || is(Kind::kVersion) ? std::string_view(word_.text, size_) : "";
  }
  Moment moment() const { return is(Kind::kTime) ? *word_.moment : Moment(); }

  // The items of a list, or the entries of a dict.
  size_t size() const;
  // `index` must be below size().
  Datum item(size_t index) const {
    return borrowed_ ? Borrow(word_.json->at(index)) : word_.items[index];
  }
  std::vector<Datum> Items() const;
  // In key order.
  std::vector<Entry> Entries() const;
  std::optional<Datum> Find(std::string_view key) const;

  // The Value behind a number, a list or a dict that was borrowed; otherwise null.
  const Value* json() const { return borrowed_ ? word_.json : nullptr; }
  // Null unless it was made in this rendering.
  Dict* dict() const { return is_dict() && !borrowed_ ? word_.dict : nullptr; }
  Datum* slots() const { return is_list() && !borrowed_ ? word_.items : nullptr; }

 private:
  union Word {
    int64_t integer;
    double real;
    const char* text;
    const Value* json;
    Datum* items;
    Dict* dict;
    const Moment* moment;
  };

  explicit Datum(Kind kind, Word word = {}, size_t size = 0)
      : kind_(kind), size_(static_cast<uint32_t>(size)), word_(word) {}

  Kind kind_ = Kind::kMissing;
  Flavor flavor_ = Flavor::kPlain;
  bool borrowed_ = false;
  uint32_t size_ = 0;
  Word word_{};
};

}  // namespace kstage::gotemplate
