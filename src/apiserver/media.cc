#include "apiserver/media.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cluster/embedded/refusal.h"
#include "schema/builtin_table.h"
#include "schema/normalize.h"
#include "schema/protobuf.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::apiserver {
namespace {

// One item of an Accept header, or a Content-Type.
struct MediaRange {
  explicit MediaRange(std::string_view text) {
    type = absl::StripAsciiWhitespace(text.substr(0, text.find(';')));
    for (const std::string_view parameter : absl::StrSplit(text, ';')) {
      const auto [name, value] = std::pair<std::string_view, std::string_view>(
          absl::StrSplit(absl::StripAsciiWhitespace(parameter), '='));
      if (name == "as") as = value;
      if (name == "g") group = value;
      if (name == "v") version = value;
      if (name == "q" && !absl::SimpleAtod(value, &quality)) quality = 0;
    }
  }

  std::optional<Encoding> encoding() const {
    if (type.empty() || type == "*/*" || type == "application/*") return Encoding::kJson;
    for (const Encoding known : {Encoding::kJson, Encoding::kYaml, Encoding::kProtobuf}) {
      if (type == MediaType(known)) return known;
    }
    return std::nullopt;
  }

  std::string_view type, as, group, version;
  double quality = 1;
};

std::vector<MediaRange> AcceptedRanges(const HttpHeaders& headers) {
  std::vector<MediaRange> ranges;
  const std::string_view accept = FindHeader(headers, "accept");
  for (const std::string_view item : absl::StrSplit(accept.empty() ? "*/*" : accept, ','))
    ranges.emplace_back(item);
  // A wildcard yields to a type that is named.
  std::ranges::stable_sort(ranges, std::greater(), [](const MediaRange& range) {
    return std::pair(range.quality > 0 ? range.quality : 0, !range.type.ends_with('*'));
  });
  return ranges;
}

std::optional<Form> FormOf(const MediaRange& range, bool builtin, bool is_list) {
  const std::optional<Encoding> encoding = range.encoding();
  if (!encoding) return std::nullopt;
  const bool binary = encoding == Encoding::kProtobuf;
  if (range.as.empty()) return binary && !builtin ? std::nullopt : std::optional(Form{*encoding});
  if (range.group != "meta.k8s.io" || (range.version != "v1" && range.version != "v1beta1"))
    return std::nullopt;
  Form form{.encoding = *encoding, .shape = Form::Shape::kMetadata};
  if (range.version != "v1") form.meta_version = "meta.k8s.io/v1beta1";
  if (range.as == (is_list ? "PartialObjectMetadataList" : "PartialObjectMetadata")) return form;
  form.shape = Form::Shape::kTable;
  return range.as == "Table" && !binary ? std::optional(form) : std::nullopt;
}

embedded::Refusal UnknownFormat(std::string_view accepted) {
  return embedded::Refuse(
      415, "UnsupportedMediaType",
      fmt::format("the body of the request was in an unknown format; it may be {}", accepted));
}

Result<Value> FromProtobuf(std::string_view bytes, const schema::Message& message) {
  KSTAGE_ASSIGN(const schema::Envelope envelope, schema::Envelope::Open(bytes));
  KSTAGE_ASSIGN(const Value object, schema::DecodeMessage(envelope.message, message));
  return object.With("apiVersion", envelope.kind.api_version).With("kind", envelope.kind.kind);
}

ApiResult<Value> Readable(Result<Value> parsed) {
  if (parsed) return *std::move(parsed);
  return embedded::BadRequest("the body cannot be read: " + parsed.error().message);
}

}  // namespace

std::string_view MediaType(Encoding encoding) {
  if (encoding == Encoding::kProtobuf) return "application/vnd.kubernetes.protobuf";
  return encoding == Encoding::kYaml ? "application/yaml" : "application/json";
}

ApiResult<Form> Form::AcceptedBy(const HttpHeaders& headers, bool builtin, bool is_list) {
  for (const MediaRange& range : AcceptedRanges(headers)) {
    if (const std::optional<Form> form = FormOf(range, builtin, is_list)) return *form;
  }
  return embedded::Refuse(
      406, "NotAcceptable",
      "the answer can be had in JSON or YAML, and for a built-in kind in protobuf");
}

bool AcceptsAggregatedDiscovery(const HttpHeaders& headers) {
  for (const MediaRange& range : AcceptedRanges(headers)) {
    if (range.encoding() != Encoding::kJson) continue;
    if (range.as.empty()) return false;
    if (range.as == "APIGroupDiscoveryList" && range.version == "v2") return true;
  }
  return false;
}

ApiResult<Value> ObjectIn(const HttpRequest& request, const schema::Type* type) {
  const std::optional<Encoding> encoding =
      MediaRange(FindHeader(request.headers, "content-type")).encoding();
  const schema::Message* message =
      encoding == Encoding::kProtobuf ? schema::MessageOf(type) : nullptr;
  if (!encoding || (encoding == Encoding::kProtobuf && message == nullptr))
    return UnknownFormat("JSON or YAML, or for a built-in kind protobuf");
  if (message != nullptr) return Readable(FromProtobuf(request.body, *message));
  KSTAGE_ASSIGN(Value object, Readable(encoding == Encoding::kYaml ? ParseYaml(request.body)
                                                                   : ParseJson(request.body)));
  if (!object.is_object()) return embedded::BadRequest("the body is no object");
  return object;
}

ApiResult<Value> BodyIn(const HttpRequest& http, const KindRef& kind) {
  const schema::Type* type = schema::BuiltinTable::Get().FindBody(kind);
  KSTAGE_ASSIGN(const Value given, ObjectIn(http, type));
  const std::string_view named = given["kind"].str();
  if (!named.empty() && named != kind.kind)
    return embedded::BadRequest("the body is no " + kind.kind);
  const Result<Value> body = schema::Normalize(given, type);
  if (!body) return embedded::BadRequest(body.error().message);
  return body->With("apiVersion", kind.api_version).With("kind", kind.kind);
}

ApiResult<void> ReadPatch(const HttpRequest& http, Request& request) {
  constexpr std::pair<std::string_view, PatchType> kTypes[] = {
      {"application/json-patch+json", PatchType::kJson},
      {"application/merge-patch+json", PatchType::kMerge},
      {"application/strategic-merge-patch+json", PatchType::kStrategic},
      {"application/apply-patch+yaml", PatchType::kApply}};
  const MediaRange given(FindHeader(http.headers, "content-type"));
  for (const auto& [name, type] : kTypes) {
    if (name != given.type) continue;
    request.patch_type = type;
    KSTAGE_ASSIGN(request.body, Readable(type == PatchType::kApply ? ParseYaml(http.body)
                                                                   : ParseJson(http.body)));
    return {};
  }
  return UnknownFormat("a JSON patch, a merge patch, a strategic merge patch or an apply patch");
}

}  // namespace kstage::apiserver
