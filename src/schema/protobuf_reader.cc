#include <absl/container/inlined_vector.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/protobuf_wire.h"
#include "base/time.h"
#include "schema/protobuf.h"
#include "value/json.h"

namespace kstage::schema {
namespace {

// It records the first problem, and what it returns after that is of no use.
class MessageDecoder {
 public:
  Value Object(std::string_view bytes, const Message& message) {
    Members members;
    Collect(bytes, message, members);
    return Value::Object(members);
  }

  // The last of each of the fields 1 to 3, for the small messages that have no table.
  std::array<wire::Field, 4> Numbered(std::string_view bytes) {
    std::array<wire::Field, 4> fields;
    for (const wire::Field& field : Split(bytes)) {
      if (field.tag < fields.size()) fields.at(field.tag) = field;
    }
    return fields;
  }

  const char* problem = nullptr;

 private:
  using Members = absl::InlinedVector<Value::Member, 24>;
  using Fields = absl::InlinedVector<wire::Field, 24>;
  using Form = MessageField::Form;

  static constexpr int kDeepest = 200;

  Fields Split(std::string_view bytes) {
    Fields fields;
    wire::Reader reader(bytes);
    while (const std::optional<wire::Field> field = reader.Next()) fields.push_back(*field);
    if (reader.failed()) problem = "it is cut short, or is not protobuf";
    return fields;
  }

  void Collect(std::string_view bytes, const Message& message, Members& members) {
    if (depth_ == kDeepest) problem = "it is nested too deeply";
    if (problem != nullptr) return;
    ++depth_;
    Fields given = Split(bytes);
    if (!std::ranges::is_sorted(given, {}, &wire::Field::tag))
      std::ranges::stable_sort(given, {}, &wire::Field::tag);
    const wire::Field* next = given.data();
    const wire::Field* const end = next + given.size();
    for (const MessageField& field : message.fields) {
      const auto number = static_cast<uint64_t>(field.number);
      while (next != end && next->tag < number) ++next;
      const wire::Field* const first = next;
      while (next != end && next->tag == number) ++next;
      if (first != next) Take({first, next}, field, members);
    }
    --depth_;
  }

  void Take(std::span<const wire::Field> given, const MessageField& field, Members& members) {
    if (field.form == Form::kInline) return Collect(given.back().bytes, *field.message, members);
    const Type& type = *field.field->type;
    Value value;
    if (type.kind == Type::Kind::kList) {
      absl::InlinedVector<Value, 8> items;
      for (const wire::Field& item : given) items.push_back(Item(item, field, *type.element));
      value = Value::Array(items);
    } else if (type.kind == Type::Kind::kMap) {
      Members entries;
      for (const wire::Field& entry : given) {
        auto parts = Numbered(entry.bytes);
        if (parts[2].tag == 0) parts[2].type = wire::Field::kBytes;
        entries.emplace_back(parts[1].bytes, Item(parts[2], field, *type.element));
      }
      value = Value::Object(entries);
    } else {
      // Go writes every field that is not a pointer, and JSON leaves these out.
      const wire::Field& last = given.back();
      if (field.field->presence == Field::Presence::kOmitEmpty && last.number == 0 &&
          last.bytes.empty()) {
        return;
      }
      value = Item(last, field, type);
    }
    if (!value.is_null()) members.emplace_back(field.field->name.str(), std::move(value));
  }

  Value Item(const wire::Field& given, const MessageField& field, const Type& type) {
    const bool varint = type.kind == Type::Kind::kInt || type.kind == Type::Kind::kBool;
    if (given.type != (varint                             ? wire::Field::kVarint
                       : type.kind == Type::Kind::kNumber ? wire::Field::kFixed64
                                                          : wire::Field::kBytes)) {
      problem = "a field has the wrong wire type";
      return {};
    }
    if (field.form == Form::kScalar) return Scalar(given, type.kind);
    if (field.form == Form::kMessage) return Object(given.bytes, *field.message);
    if (field.form == Form::kBytes) return absl::Base64Escape(given.bytes);
    return field.form == Form::kJson ? Json(Numbered(given.bytes)[1].bytes)
                                     : Alternative(given.bytes, field);
  }

  Value Json(std::string_view text) {
    if (text.empty()) return {};
    const Result<Value> value = ParseJson(text);
    if (!value) problem = "a field that holds JSON has something else";
    return value.value_or(Value());
  }

  Value Alternative(std::string_view bytes, const MessageField& field) {
    const uint64_t of_schema = field.form == Form::kSchemaOrBool ? 2 : 1;
    std::vector<Value> items;
    bool allows = false;
    for (const wire::Field& part : Split(bytes)) {
      if (part.tag != 1 && part.tag != 2) continue;
      if (field.form != Form::kStrings && part.tag == of_schema)
        return Object(part.bytes, *field.message);
      allows = part.number != 0;
      items.push_back(field.form == Form::kSchemaOrList ? Object(part.bytes, *field.message)
                                                        : Value(part.bytes));
    }
    return field.form == Form::kSchemaOrBool ? Value(allows) : Value::Array(items);
  }

  Value Scalar(const wire::Field& given, Type::Kind kind) {
    if (kind == Type::Kind::kString) return given.bytes;
    if (kind == Type::Kind::kInt) return static_cast<int64_t>(given.number);
    if (kind == Type::Kind::kBool) return given.number != 0;
    if (kind == Type::Kind::kNumber) {
      double number = 0;
      std::memcpy(&number, given.bytes.data(), sizeof number);
      if (!std::isfinite(number)) problem = "a number is not finite";
      const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p63;
      return whole ? Value(static_cast<int64_t>(number)) : Value(number);
    }
    const auto parts = Numbered(given.bytes);
    if (kind == Type::Kind::kQuantity) return given.bytes.empty() ? "0" : parts[1].bytes;
    if (kind == Type::Kind::kIntOrString) {
      return parts[1].number != 0 ? Value(parts[3].bytes)
                                  : Value(static_cast<int32_t>(parts[2].number));
    }
    if (given.bytes.empty()) return {};
    constexpr int64_t kMostSeconds = Duration::max() / 1s - 1;
    const int64_t seconds =
        std::clamp(static_cast<int64_t>(parts[1].number), -kMostSeconds, kMostSeconds);
    return FormatTime(Time(seconds * 1s + Duration(parts[2].number % 1'000'000'000)),
                      kind == Type::Kind::kTime ? TimePrecision::kSeconds : TimePrecision::kMicros);
  }

  int depth_ = 0;
};

}  // namespace

Result<Envelope> Envelope::Open(std::string_view bytes) {
  if (!bytes.starts_with(std::string_view("k8s\0", 4)))
    return Fail("the body lacks the prefix of Kubernetes' protobuf");
  MessageDecoder decoder;
  const auto parts = decoder.Numbered(bytes.substr(4));
  const auto type = decoder.Numbered(parts[1].bytes);
  if (decoder.problem != nullptr) return Fail("the body cannot be decoded: {}", decoder.problem);
  return Envelope{{std::string(type[1].bytes), std::string(type[2].bytes)}, parts[2].bytes};
}

Result<Value> DecodeMessage(std::string_view bytes, const Message& message) {
  MessageDecoder decoder;
  Value object = decoder.Object(bytes, message);
  if (decoder.problem != nullptr) return Fail("the body cannot be decoded: {}", decoder.problem);
  return object;
}

}  // namespace kstage::schema
