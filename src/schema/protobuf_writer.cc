#include <absl/strings/escaping.h>

#include <bit>

#include "base/protobuf_wire.h"
#include "base/time.h"
#include "schema/protobuf.h"
#include "value/json.h"

namespace kstage::schema {
namespace {

void AppendTime(const Value& value, std::string& out) {
  const Duration since = ParseTime(value.str()).value_or(Time()).time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since);
  wire::AppendNumber(1, seconds.count(), out);
  wire::AppendNumber(2, (since - seconds).count(), out);
}

void AppendScalar(int number, const Value& value, Type::Kind kind, std::string& out) {
  if (kind == Type::Kind::kString) return wire::AppendBytes(number, value.str(), out);
  if (kind == Type::Kind::kInt) return wire::AppendNumber(number, value.integer(), out);
  if (kind == Type::Kind::kBool) return wire::AppendNumber(number, value.boolean() ? 1 : 0, out);
  if (kind == Type::Kind::kNumber) {
    wire::AppendVarint(number << 3 | wire::Field::kFixed64, out);
    out.append_range(std::bit_cast<std::array<char, 8>>(value.number()));
    return;
  }
  const size_t start = wire::Open(number, out);
  if (kind == Type::Kind::kQuantity) {
    wire::AppendBytes(1, value.str(), out);
  } else if (kind == Type::Kind::kIntOrString) {
    wire::AppendNumber(1, value.is_string() ? 1 : 0, out);
    wire::AppendNumber(2, value.integer(), out);
    wire::AppendBytes(3, value.str(), out);
  } else {
    AppendTime(value, out);
  }
  wire::Close(start, out);
}

}  // namespace

std::string Envelope::Head(std::string_view api_version, std::string_view kind, size_t size) {
  std::string head("k8s\0", 4);
  const size_t start = wire::Open(1, head);
  wire::AppendBytes(1, api_version, head);
  wire::AppendBytes(2, kind, head);
  wire::Close(start, head);
  wire::AppendHead(2, size, head);
  return head;
}

void MessageEncoder::Append(const Value& object, const Message& message, std::string& out) {
  for (const MessageField& field : message.fields) {
    if (field.form == MessageField::Form::kInline) {
      const size_t start = wire::Open(field.number, out);
      Append(object, *field.message, out);
      wire::Close(start, out);
    } else if (const Value* value = object.FindKey(field.field->name)) {
      if (!value->is_null()) AppendField(*value, field, out);
    }
  }
}

void MessageEncoder::AppendField(const Value& value, const MessageField& field, std::string& out) {
  const Type& type = *field.field->type;
  if (type.kind == Type::Kind::kList) {
    for (const Value& item : value.items())
      AppendItem(field.number, item, field, *type.element, out);
  } else if (type.kind == Type::Kind::kMap) {
    for (const auto& [key, item] : value.members()) {
      const size_t start = wire::Open(field.number, out);
      wire::AppendBytes(1, key, out);
      AppendItem(2, item, field, *type.element, out);
      wire::Close(start, out);
    }
  } else {
    AppendItem(field.number, value, field, type, out);
  }
}

void MessageEncoder::AppendItem(int number, const Value& value, const MessageField& field,
                                const Type& type, std::string& out) {
  if (field.form == MessageField::Form::kScalar) return AppendScalar(number, value, type.kind, out);
  const size_t start = wire::Open(number, out);
  if (type.name == "Container" || type.name == "Volume" || type.name == "ManagedFieldsEntry") {
    AppendRemembered(value, field, out);
  } else {
    AppendContents(value, field, out);
  }
  wire::Close(start, out);
}

void MessageEncoder::AppendRemembered(const Value& value, const MessageField& field,
                                      std::string& out) {
  constexpr size_t kMostBytes = 2 << 20;
  if (const auto found = remembered_.find(std::pair(value, field.message));
      found != remembered_.end()) {
    out += found->second;
    return;
  }
  const size_t start = out.size();
  AppendContents(value, field, out);
  remembered_size_ += out.size() - start + sizeof(std::string);
  if (remembered_size_ > kMostBytes) {
    remembered_.clear();
    remembered_size_ = 0;
  }
  remembered_.try_emplace({value, field.message}, out, start);
}

void MessageEncoder::AppendContents(const Value& value, const MessageField& field,
                                    std::string& out) {
  using enum MessageField::Form;
  const auto schema = [&](int number, const Value& nested) {
    const size_t start = wire::Open(number, out);
    Append(nested, *field.message, out);
    wire::Close(start, out);
  };
  if (field.form == kMessage) return Append(value, *field.message, out);
  if (field.form == kJson) return wire::AppendBytes(1, ToJson(value), out);
  if (field.form == kBytes) {
    std::string bytes;
    if (absl::Base64Unescape(value.str(), &bytes)) out += bytes;
    return;
  }
  if (field.form == kSchemaOrBool) wire::AppendNumber(1, value != false ? 1 : 0, out);
  if (value.is_object()) return schema(field.form == kSchemaOrBool ? 2 : 1, value);
  for (const Value& item : value.items()) {
    if (field.form == kSchemaOrList) {
      schema(2, item);
    } else {
      wire::AppendBytes(field.form == kStrings ? 1 : 2, item.str(), out);
    }
  }
}

}  // namespace kstage::schema
