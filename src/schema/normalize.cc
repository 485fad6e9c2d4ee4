#include "schema/normalize.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "base/time.h"
#include "kube/quantity.h"

namespace kstage::schema {
namespace {

using Kind = Type::Kind;
using Presence = Field::Presence;

bool IsZero(const Value& value) {
  if (value.is_string()) return value.str().empty();
  if (value.is_array() || value.is_object()) return value.empty();
  return value.number() == 0 && !value.boolean();
}

bool IsWrittenWhenUnset(const Field& field) {
  return !field.default_value.is_null() || field.presence == Presence::kAlways ||
         field.null_when_unset;
}

// Whether the text is already as the server writes it, which spares formatting it again.
bool HasCanonicalShape(std::string_view time, TimePrecision precision) {
  const bool seconds = precision == TimePrecision::kSeconds;
  return time.size() == (seconds ? 20 : 27) && time.ends_with('Z') && (seconds || time[19] == '.');
}

// The walk does not use Result, as it runs for every write. It records the first error, and each
// level adds its part of the path on the way out.
class Normalizer {
 public:
  explicit Normalizer(UnknownFields unknown) : unknown_(unknown) {}

  Result<Value> Run(const Value& object, const Type& type, const Value& previous) {
    Value result = Visit(object, type, previous);
    if (!failed()) return result;
    if (path_.empty()) return Fail("{}", problem_);
    return Fail("{}: {}", std::string_view(path_).substr(path_.starts_with('.') ? 1 : 0), problem_);
  }

 private:
  bool failed() const { return !problem_.empty(); }

  Value Mismatch(std::string_view expected, const Value& found) {
    problem_ = fmt::format("expected {}, found {}", expected, found.type_name());
    return {};
  }

  Value Visit(const Value& value, const Type& type, const Value& previous) {
    if (value.is_null()) return type.nullable ? value : Zero(type);
    if (value == previous) return value;
    switch (type.kind) {
      case Kind::kAny:
        break;
      case Kind::kStruct:
        return value.is_object() ? VisitStruct(value, type, previous)
                                 : Mismatch("an object", value);
      case Kind::kMap:
        return value.is_object() ? VisitMap(value, type, previous) : Mismatch("an object", value);
      case Kind::kList:
        return value.is_array() ? VisitList(value, type, previous) : Mismatch("a list", value);
      case Kind::kString:
        return value.is_string() ? value : Mismatch("a string", value);
      case Kind::kInt:
        return VisitInteger(value, "an integer");
      case Kind::kNumber:
        return value.is_number() ? value : Mismatch("a number", value);
      case Kind::kBool:
        return value.is_bool() ? value : Mismatch("true or false", value);
      case Kind::kTime:
        return VisitTime(value, TimePrecision::kSeconds);
      case Kind::kMicroTime:
        return VisitTime(value, TimePrecision::kMicros);
      case Kind::kQuantity:
        return VisitQuantity(value);
      case Kind::kIntOrString:
        return value.is_string() ? value : VisitInteger(value, "an integer or a string");
    }
    return value;
  }

  Value Zero(const Type& type) {
    switch (type.kind) {
      case Kind::kStruct:
        return VisitStruct(Value::Object(), type, Value::Null());
      case Kind::kString:
        return "";
      case Kind::kQuantity:
        return "0";
      case Kind::kBool:
        return false;
      case Kind::kInt:
      case Kind::kNumber:
      case Kind::kIntOrString:
        return 0;
      default:
        return {};
    }
  }

  // A whole double is sent without its point, so the server sees an integer.
  Value VisitInteger(const Value& value, std::string_view expected) {
    if (value.is_int()) return value;
    const double number = value.number();
    if (!value.is_double() || number != std::trunc(number) || std::abs(number) >= 0x1p63) {
      return Mismatch(expected, value);
    }
    return static_cast<int64_t>(number);
  }

  Value VisitTime(const Value& value, TimePrecision precision) {
    if (!value.is_string()) return Mismatch("a time", value);
    const std::optional<Time> time = ParseTime(value.str());
    if (!time) {
      problem_ = fmt::format("{:?} is not a time, such as 2025-01-01T00:00:00Z", value.str());
      return {};
    }
    if (value.str().starts_with("0001-01-01T00:00:00")) return {};  // Go's zero time.
    const bool beyond_range = *time == Time::min() || *time == Time::max();
    if (beyond_range || HasCanonicalShape(value.str(), precision)) return value;
    // A Stage's own times are in UTC, and have only a fraction to lose.
    if (precision == TimePrecision::kSeconds && value.str().ends_with('Z'))
      return absl::StrCat(value.str().substr(0, 19), "Z");
    return FormatTime(*time, precision);
  }

  Value VisitQuantity(const Value& value) {
    const Result<Quantity> quantity = Quantity::FromValue(value);
    if (quantity) return quantity->ToString();
    problem_ = quantity.error().message;
    return {};
  }

  Value VisitList(const Value& list, const Type& type, const Value& previous) {
    absl::InlinedVector<Value, 8> items;
    bool changed = false;
    for (size_t i = 0; i < list.size(); ++i) {
      items.push_back(Visit(list.at(i), *type.element, previous.at(i)));
      if (failed()) {
        path_.insert(0, fmt::format("[{}]", i));
        return {};
      }
      changed |= items.back() != list.at(i);
    }
    return changed ? Value::Array(items) : list;
  }

  Value VisitMap(const Value& map, const Type& type, const Value& previous) {
    absl::InlinedVector<Value::Member, 8> members;
    bool changed = false;
    for (const auto& [key, value] : map.members()) {
      if (value.is_null() && type.drops_null_entries) {
        changed = true;
        continue;
      }
      Value result = Visit(value, *type.element, previous[key]);
      if (failed()) return FailedAt(key);
      changed |= result != value;
      members.emplace_back(key, std::move(result));
    }
    return changed ? Value::Object(members) : map;
  }

  // Fields and members are both in the order of their names, so one pass pairs them.
  Value VisitStruct(const Value& object, const Type& type, const Value& previous) {
    const bool keep_unknown = type.keeps_unknown_fields || unknown_ == UnknownFields::kKeep;
    absl::InlinedVector<Value::Member, 24> members;
    bool changed = false;
    const auto take = [&](const Field& field, const Value* given) {
      std::optional<Value> result = VisitField(field, given, previous);
      if (failed()) FailedAt(field.name.str());
      changed |= given != nullptr ? !result || *result != *given : result.has_value();
      if (result) members.emplace_back(field.name.str(), *std::move(result));
    };
    auto next = type.fields.begin();
    const auto take_unset_before = [&](auto end) {
      for (; next != end && !failed(); ++next) {
        if (IsWrittenWhenUnset(*next)) take(*next, nullptr);
      }
    };
    for (size_t i = 0; i < object.size() && !failed(); ++i) {
      const Value& key = object.keys()[i];
      const Value& value = object.values()[i];
      const auto field = std::ranges::find(next, type.fields.end(), key, &Field::name);
      if (field != type.fields.end()) {
        take_unset_before(field);
        if (!failed()) take(*next++, &value);
      } else if (keep_unknown || (!value.is_null() && previous[key.str()] == value)) {
        members.emplace_back(key.str(), value);
      } else {
        changed = true;
      }
    }
    take_unset_before(type.fields.end());
    if (failed()) return {};
    return changed ? Value::Object(members) : object;
  }

  // Nothing if the field is left out.
  std::optional<Value> VisitField(const Field& field, const Value* given, const Value& parent) {
    const Type& type = *field.type;
    Value value;
    if (given != nullptr && given->is_null() && type.nullable) return value;
    if (given != nullptr && !given->is_null()) {
      const Value* previous = parent.FindKey(field.name);
      value = Visit(*given, type, previous != nullptr ? *previous : Value::Null());
      if (failed()) return std::nullopt;
    }
    if (!value.is_null() && (field.presence == Presence::kOptional || !IsZero(value))) return value;
    if (!field.default_value.is_null()) return Visit(field.default_value, type, Value::Null());
    if (field.presence == Presence::kAlways) return Zero(type);
    if (field.null_when_unset) return Value();
    return std::nullopt;
  }

  Value FailedAt(std::string_view key) {
    path_.insert(0, fmt::format(".{}", key));
    return {};
  }

  UnknownFields unknown_;
  std::string path_;
  std::string problem_;
};

}  // namespace

Result<Value> Normalize(const Value& object, const Type* type, const Value& previous,
                        UnknownFields unknown) {
  if (type == nullptr) return object;
  return Normalizer(unknown).Run(object, *type, previous);
}

}  // namespace kstage::schema
