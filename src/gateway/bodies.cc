#include "gateway/bodies.h"

#include "apiserver/encoder.h"
#include "base/protobuf_wire.h"
#include "net/big_endian.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::gateway {
namespace {

using apiserver::Encoding;

// In protobuf, each event has its size before it.
constexpr size_t kSizeBytes = 4;

std::string_view FieldOf(std::string_view message, uint64_t tag) {
  wire::Reader reader(message);
  while (const std::optional<wire::Field> field = reader.Next()) {
    if (field->tag == tag) return field->bytes;
  }
  return {};
}

bool IsChange(std::string_view type) {
  return type == "ADDED" || type == "MODIFIED" || type == "DELETED";
}

}  // namespace

std::optional<Encoding> EncodingOf(const HttpHeaders& headers) {
  if (!FindHeader(headers, "content-encoding").empty()) return std::nullopt;
  const std::string_view type = FindHeader(headers, "content-type");
  if (type.contains("protobuf")) return Encoding::kProtobuf;
  if (type.contains("yaml")) return Encoding::kYaml;
  return type.empty() || type.contains("json") ? std::optional(Encoding::kJson) : std::nullopt;
}

Value ReadBody(std::string_view bytes, std::optional<Encoding> encoding) {
  if (!encoding || bytes.empty()) return {};
  if (encoding != Encoding::kProtobuf)
    return (encoding == Encoding::kYaml ? ParseYaml(bytes) : ParseJson(bytes)).value_or(Value());
  const Result<schema::Envelope> envelope = schema::Envelope::Open(bytes);
  if (!envelope) return {};
  const KindRef& kind = envelope->kind;
  const Result<Value> object =
      schema::DecodeMessage(envelope->message, apiserver::MessageFor(kind));
  return object ? object->With("apiVersion", kind.api_version).With("kind", kind.kind) : Value();
}

size_t SizeOfEvent(std::string_view bytes, Encoding encoding) {
  if (encoding != Encoding::kProtobuf) return bytes.find('\n') + 1;
  const size_t size = kSizeBytes + FromBigEndian(bytes.substr(0, kSizeBytes));
  return size <= bytes.size() ? size : 0;
}

Value ObjectOfEvent(std::string_view event, Encoding encoding) {
  if (encoding != Encoding::kProtobuf) {
    const Value read = ReadBody(event, encoding);
    return IsChange(read["type"].str()) ? read["object"] : Value();
  }
  event.remove_prefix(kSizeBytes);
  return IsChange(FieldOf(event, 1)) ? ReadBody(FieldOf(FieldOf(event, 2), 1), encoding) : Value();
}

}  // namespace kstage::gateway
