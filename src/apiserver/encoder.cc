#include "apiserver/encoder.h"

#include <absl/strings/str_replace.h>

#include <ranges>

#include "base/protobuf_wire.h"
#include "base/text.h"
#include "cluster/embedded/editing.h"
#include "net/big_endian.h"
#include "schema/builtin_table.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::apiserver {

const schema::Message& MessageFor(const KindRef& kind) {
  const schema::Type* type = schema::Catalog::Builtin().FindType(kind);
  if (type == nullptr) type = schema::BuiltinTable::Get().FindBody(kind);
  const schema::Message* message = schema::MessageOf(type);
  // That leaves PartialObjectMetadata, whose one field lies where a ConfigMap has it.
  return *(message != nullptr ? message
                              : schema::MessageOf(schema::Catalog::Builtin().FindType(kConfigMap)));
}

void Encoder::AppendMessage(const Value& object, std::string& out) {
  const auto [known, is_new] = by_kind_.try_emplace({object["apiVersion"], object["kind"]});
  if (is_new) known->second = &MessageFor(KindRef::Of(object));
  messages_.Append(object, *known->second, out);
}

std::string_view Encoder::Document(const Value& object, Encoding encoding) {
  constexpr size_t kMostBytes = 4 << 20;
  if (recent_size_ > kMostBytes) {
    recent_.clear();
    recent_size_ = 0;
  }
  const auto [entry, is_new] = recent_.try_emplace({object, encoding});
  std::string& bytes = entry->second;
  if (!is_new) return bytes;
  scratch_.clear();
  if (encoding == Encoding::kProtobuf) {
    AppendMessage(object, scratch_);
    bytes =
        schema::Envelope::Head(object["apiVersion"].str(), object["kind"].str(), scratch_.size());
  } else if (encoding == Encoding::kJson) {
    AppendJson(object, scratch_);
  } else {
    scratch_ = ToYaml(object);
  }
  bytes += scratch_;
  recent_size_ += bytes.size();
  return bytes;
}

void Encoder::AppendItem(const Value& object, Encoding encoding, bool bare, std::string& out) {
  if (encoding == Encoding::kProtobuf) {
    const size_t start = wire::Open(2, out);
    AppendMessage(object, out);
    return wire::Close(start, out);
  }
  char separator = '{';
  for (const auto& [key, value] : object.members()) {
    if (bare && (key == "apiVersion" || key == "kind")) continue;
    out += std::exchange(separator, ',');
    AppendJsonString(key, out);
    out += ':';
    AppendJson(value, out);
  }
  out += '}';
}

void Encoder::AppendEvent(std::string_view type, const Value& object, Encoding encoding,
                          std::string& out) {
  const std::string_view document = Document(object, encoding);
  if (encoding != Encoding::kProtobuf) {
    out.append(R"({"type":")").append(type).append(R"(","object":)").append(document).append("}\n");
    return;
  }
  // The type is field 1. Field 2 is a RawExtension, which has the document as its field 1.
  std::string raw;
  wire::AppendHead(1, document.size(), raw);
  std::string head;
  wire::AppendBytes(1, type, head);
  wire::AppendHead(2, raw.size() + document.size(), head);
  head += raw;
  out.append(ToBigEndian(head.size() + document.size(), 4)).append(head).append(document);
}

Value StatusOf(const ApiError& error) {
  Value details = error.details;
  if (error.retry_after) details = details.With("retryAfterSeconds", *error.retry_after / 1s);
  return embedded::WithDefaults({},
                                {{"apiVersion", "v1"},
                                 {"code", error.code},
                                 {"details", details},
                                 {"kind", "Status"},
                                 {"message", error.message},
                                 {"metadata", Value::Object()},
                                 {"reason", error.reason.empty() ? Value() : Value(error.reason)},
                                 {"status", "Failure"}});
}

HttpResponse JsonResponse(const Value& document) {
  return HttpResponse::Text(200, ToJson(document) + "\n", "application/json");
}

HttpResponse ResponseFor(const ApiError& error) {
  HttpResponse response = JsonResponse(StatusOf(error));
  response.status = error.code;
  if (error.retry_after)
    response.headers.emplace_back("retry-after", std::to_string(*error.retry_after / 1s));
  return response;
}

void AddWarnings(std::span<const std::string> warnings, HttpHeaders& headers) {
  // Clients bound the size of a head.
  constexpr size_t kMost = 50;
  constexpr size_t kLongest = 1024;
  for (const std::string& warning : warnings | std::views::take(kMost)) {
    const std::string text = absl::StrReplaceAll(Printable(Abridged(warning, kLongest)),
                                                 {{"\\", "\\\\"}, {"\"", "\\\""}});
    headers.emplace_back("warning", fmt::format("299 - \"{}\"", text));
  }
}

}  // namespace kstage::apiserver
