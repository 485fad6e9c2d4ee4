#include "lang/cel/datum.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "lang/cel/comparison.h"
#include "lang/cel/timestamp.h"
#include "lang/cel/to_text.h"
#include "lang/cel/typed_reading.h"

namespace kstage::cel {
namespace {

// Equal strings are the same word, so up to here a scan beats a search.
constexpr size_t kMostKeysScanned = 32;

bool IsKey(const Datum& key) {
  return key.is_string() || key.is_bool() || (key.is_number() && !key.is(Datum::Kind::kDouble));
}

bool KeyBefore(const Datum& a, const Datum& b) {
  const auto order = Compare(a, b);
  return order ? *order < 0 : a.kind() < b.kind();
}

// The integer key that a double equals, or null.
Datum WholeNumber(double number) {
  if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p64) return {};
  return number < 0 ? Datum::Int(static_cast<int64_t>(number))
                    : Datum::Uint(static_cast<uint64_t>(number));
}

std::optional<Datum> ReadMember(const schema::Type* type, const Value& key, const Value& value) {
  const schema::Field* field = AsStruct(type) != nullptr ? type->FindField(key.str()) : nullptr;
  if (field == nullptr) return Datum::Borrow(value, ElementOf(type));
  if (!IsSet(*field, &value)) return std::nullopt;
  return ReadField(*field, &value);
}

}  // namespace

// One allocation: the items follow it.
struct Datum::Contents : Box {
  // Of a map, keys and values alternate.
  std::span<Datum> items;
  // Of a map: where in `items` the keys are, in their order.
  absl::InlinedVector<uint32_t, 12> sorted_keys;
  Quantity quantity;
  // Null until it is asked for. A remembered result may be written to many objects.
  Value json;
};

Datum::Contents& Datum::contents() const { return *static_cast<Contents*>(word_.box); }

void Datum::Free(Box* box) {
  auto* contents = static_cast<Contents*>(box);
  std::ranges::destroy(contents->items);
  std::destroy_at(contents);
  ::operator delete(contents);
}

Datum Datum::Boxed(Kind kind, std::span<Datum> items) {
  auto* contents = new (::operator new(sizeof(Contents) + items.size_bytes())) Contents;
  contents->items = {reinterpret_cast<Datum*>(contents + 1), items.size()};
  for (const Datum& item : items) {
    contents->depth = std::max<uint32_t>(contents->depth, item.depth() + 1);
    contents->weight += item.weight();
  }
  std::ranges::uninitialized_move(items, contents->items);
  Datum datum(kind, 0);
  datum.word_.box = contents;
  datum.boxed_ = true;
  return datum;
}

Datum Datum::Double(double value) {
  Datum datum(Kind::kDouble, 0);
  datum.word_.real = value;
  return datum;
}

Datum Datum::String(std::string_view text) { return {Kind::kString, text, nullptr}; }
Datum Datum::Bytes(std::string_view bytes) { return {Kind::kBytes, bytes, nullptr}; }
Datum Datum::TypeNamed(std::string_view name) { return {Kind::kType, name, nullptr}; }
Datum Datum::Ip(std::string_view address) { return {Kind::kIp, address, nullptr}; }

Datum Datum::Cidr(std::string_view address, int prefix_length) {
  Datum datum(Kind::kCidr, address, nullptr);
  datum.small_ = prefix_length;
  return datum;
}

Datum Datum::Of(Timestamp timestamp) {
  Datum datum(Kind::kTimestamp, timestamp.seconds);
  datum.small_ = timestamp.nanos;
  return datum;
}

Datum Datum::Of(Time time) { return Of(*TimestampFromNanos(time.time_since_epoch().count())); }

Datum Datum::Of(const Quantity& quantity) {
  Datum datum = Boxed(Kind::kQuantity, {});
  datum.contents().quantity = quantity;
  return datum;
}

Datum Datum::Some(Datum value) { return Boxed(Kind::kOptional, {&value, 1}); }

Datum Datum::Map(std::vector<Entry> entries) {
  absl::InlinedVector<Datum, 24> items;
  absl::InlinedVector<uint32_t, 12> keys;
  for (auto& [key, value] : entries) {
    if (!IsKey(key)) return Failure({fmt::format("a {} cannot be a map key", key.type_name())});
    keys.push_back(items.size());
    items.push_back(std::move(key));
    items.push_back(std::move(value));
  }
  std::ranges::sort(keys, [&](uint32_t a, uint32_t b) { return KeyBefore(items[a], items[b]); });
  for (size_t i = 1; i < keys.size(); ++i) {
    if (items[keys[i - 1]] != items[keys[i]]) continue;
    return Failure({fmt::format("the map key {} is repeated", Describe(items[keys[i]]))});
  }
  Datum map = Boxed(Kind::kMap, items);
  map.contents().sorted_keys = std::move(keys);
  return map;
}

Datum Datum::WithValues(std::span<Datum> values) const {
  absl::InlinedVector<Datum, 24> items;
  for (size_t i = 0; i < values.size(); ++i) {
    items.push_back(contents().items[2 * i]);
    items.push_back(std::move(values[i]));
  }
  Datum map = Boxed(Kind::kMap, items);
  map.contents().sorted_keys = contents().sorted_keys;
  return map;
}

Datum Datum::Failure(const Error& error) {
  Datum datum(Kind::kError, error.offset ? static_cast<int64_t>(*error.offset) : -1);
  datum.value_ = error.message;
  return datum;
}

Error Datum::error() const {
  if (!is_error()) return {};
  Error error{std::string(value_.str())};
  if (word_.integer >= 0) error.offset = word_.integer;
  return error;
}

std::string_view Datum::type_name() const {
  constexpr std::string_view kNames[] = {"null_type",
                                         "bool",
                                         "int",
                                         "uint",
                                         "double",
                                         "string",
                                         "bytes",
                                         "google.protobuf.Duration",
                                         "google.protobuf.Timestamp",
                                         "Quantity",
                                         "list",
                                         "map",
                                         "optional_type",
                                         "type",
                                         "net.IP",
                                         "net.CIDR",
                                         "error"};
  return kNames[std::to_underlying(kind_)];
}

double Datum::number() const {
  if (is(Kind::kDouble)) return word_.real;
  return is(Kind::kUint) ? static_cast<double>(unsigned_integer()) : static_cast<double>(integer());
}

Timestamp Datum::timestamp() const {
  return is(Kind::kTimestamp) ? Timestamp{word_.integer, small_} : Timestamp();
}

Time Datum::time() const {
  const __int128 nanos = std::clamp<__int128>(NanosSinceEpoch(timestamp()), INT64_MIN, INT64_MAX);
  return Time(Duration(static_cast<int64_t>(nanos)));
}

Quantity Datum::quantity() const { return is(Kind::kQuantity) ? contents().quantity : Quantity(); }

const Datum* Datum::held() const {
  return is(Kind::kOptional) && boxed_ ? contents().items.data() : nullptr;
}

size_t Datum::size() const {
  if (is_list()) return boxed_ ? contents().items.size() : value_.size();
  if (!is_map()) return 0;
  if (boxed_) return contents().sorted_keys.size();
  return AsStruct(word_.type) != nullptr ? Entries().size() : value_.size();
}

Datum Datum::item(size_t index) const {
  if (!is_list()) return {};
  return boxed_ ? contents().items[index] : Borrow(value_.at(index), ElementOf(word_.type));
}

std::vector<Datum> Datum::Elements() const {
  std::vector<Datum> elements;
  if (is_list()) {
    elements.reserve(size());
    for (size_t i = 0, count = size(); i < count; ++i) elements.push_back(item(i));
  } else {
    for (Entry& entry : Entries()) elements.push_back(std::move(entry.first));
  }
  return elements;
}

std::vector<Datum::Entry> Datum::Entries() const {
  std::vector<Entry> entries;
  if (!is_map()) return entries;
  if (boxed_) {
    const std::span<const Datum> items = contents().items;
    entries.reserve(items.size() / 2);
    for (size_t i = 0; i < items.size(); i += 2) entries.emplace_back(items[i], items[i + 1]);
    return entries;
  }
  for (size_t i = 0; i < value_.size(); ++i) {
    const Value& key = value_.keys()[i];
    if (auto member = ReadMember(word_.type, key, value_.values()[i])) {
      entries.emplace_back(Borrow(key), *std::move(member));
    }
  }
  return entries;
}

const Value& Datum::BuiltToValue() const {
  Contents& built = contents();
  if (!built.json.is_null()) return built.json;
  absl::InlinedVector<Value, 24> parts;
  for (const Datum& item : built.items) {
    const bool is_key = is_map() && parts.size() % 2 == 0;
    parts.push_back(is_key && !item.is_string() ? ToText(item).value_or("") : item.ToValue());
  }
  if (is_list()) return built.json = Value::Array(parts);
  absl::InlinedVector<Value::Member, 12> members;
  for (size_t i = 0; i < parts.size(); i += 2)
    members.emplace_back(parts[i].str(), std::move(parts[i + 1]));
  return built.json = Value::Object(members);
}

std::optional<Datum> Datum::Find(const Datum& key) const {
  if (!is_map()) return std::nullopt;
  if (!boxed_) {
    const Value* found = key.is_string() ? value_.FindKey(key.value_) : nullptr;
    return found == nullptr ? std::nullopt : ReadMember(word_.type, key.value_, *found);
  }
  const Contents& map = contents();
  if (key.is_string() && map.sorted_keys.size() <= kMostKeysScanned) {
    for (size_t i = 0; i < map.items.size(); i += 2) {
      if (map.items[i].value_ == key.value_) return map.items[i + 1];
    }
    return std::nullopt;
  }
  if (key.is(Kind::kDouble)) return Find(WholeNumber(key.number()));
  if (!IsKey(key)) return std::nullopt;
  const auto found = std::ranges::partition_point(
      map.sorted_keys, [&](uint32_t at) { return KeyBefore(map.items[at], key); });
  if (found == map.sorted_keys.end() || map.items[*found] != key) return std::nullopt;
  return map.items[*found + 1];
}

bool Datum::Contains(const Datum& element) const {
  if (!is_list()) return Find(element).has_value();
  if (boxed_) return std::ranges::contains(contents().items, element);
  for (size_t i = 0; i < value_.size(); ++i) {
    if (item(i) == element) return true;
  }
  return false;
}

}  // namespace kstage::cel
