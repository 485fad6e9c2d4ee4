#include "real/protobuf.h"

#include "base/protobuf_wire.h"
#include "net/big_endian.h"
#include "schema/builtin_table.h"
#include "schema/normalize.h"
#include "schema/protobuf.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

const schema::Type* TypeOf(const KindRef& kind) {
  const schema::Catalog& catalog = schema::Catalog::Builtin();
  if (kind.kind == "PartialObjectMetadata") return catalog.FindType(kConfigMap);
  const schema::Type* type = catalog.FindType(kind);
  return type != nullptr ? type : schema::BuiltinTable::Get().FindBody(kind);
}

std::vector<std::string_view> FieldsOf(std::string_view message, uint64_t tag) {
  std::vector<std::string_view> found;
  wire::Reader reader(message);
  while (const auto field = reader.Next()) {
    if (field->tag == tag) found.push_back(field->bytes);
  }
  if (reader.failed()) throw std::runtime_error("a message is malformed");
  return found;
}

Value Typed(const Value& object, const KindRef& kind) {
  return object.With("apiVersion", kind.api_version).With("kind", kind.kind);
}

Value Decoded(std::string_view message, const KindRef& kind) {
  const schema::Type* type = TypeOf(kind);
  if (type == nullptr) throw std::runtime_error("there is no message for " + kind.ToString());
  return Typed(
      Must(schema::Normalize(Must(schema::DecodeMessage(message, *schema::MessageOf(type))), type)),
      kind);
}

}  // namespace

std::string ToProtobuf(const Value& object) {
  const KindRef kind = KindRef::Of(object);
  const schema::Type* type = TypeOf(kind);
  const Result<Value> normal = schema::Normalize(object, type);
  if (type == nullptr || !normal) return "";
  std::string message;
  schema::MessageEncoder().Append(*normal, *schema::MessageOf(type), message);
  return schema::Envelope::Head(kind.api_version, kind.kind, message.size()) + message;
}

Value FromProtobuf(std::string_view bytes) {
  const auto [kind, message] = Must(schema::Envelope::Open(bytes));
  if (!kind.kind.ends_with("List")) return Decoded(message, kind);
  std::vector<Value> items;
  for (const std::string_view item : FieldsOf(message, 2))
    items.push_back(Decoded(item, {kind.api_version, kind.kind.substr(0, kind.kind.size() - 4)}));
  const std::string_view head = FieldsOf(message, 1).at(0);
  Value metadata = Value::Object({{"resourceVersion", FieldsOf(head, 2).at(0)}});
  if (const std::string_view token = FieldsOf(head, 3).at(0); !token.empty())
    metadata = metadata.With("continue", token);
  return Typed(Value::Object({{"metadata", metadata}, {"items", Value::Array(items)}}), kind);
}

Value AsProtobufHasIt(const Value& object) {
  Value claims;
  for (const Value& claim : object["spec"]["volumeClaimTemplates"].items())
    claims = claims.Appended(claim.Without("apiVersion").Without("kind"));
  return claims.is_null() ? object : object.WithPath({"spec", "volumeClaimTemplates"}, claims);
}

std::vector<Value> TakeProtobufEvents(std::string& bytes) {
  std::vector<Value> events;
  while (bytes.size() >= 4 && bytes.size() - 4 >= FromBigEndian(bytes.substr(0, 4))) {
    const std::string frame = bytes.substr(4, FromBigEndian(bytes.substr(0, 4)));
    bytes.erase(0, 4 + frame.size());
    events.push_back(
        Value::Object({{"type", FieldsOf(frame, 1).at(0)},
                       {"object", FromProtobuf(FieldsOf(FieldsOf(frame, 2).at(0), 1).at(0))}}));
  }
  return events;
}

}  // namespace kstage::testing
