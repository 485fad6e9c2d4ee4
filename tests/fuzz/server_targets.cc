#include <absl/strings/str_split.h>

#include <array>

#include "apiserver/json_path.h"
#include "apiserver/resources.h"
#include "base/virtual_executor.h"
#include "fuzz/targets.h"
#include "schema/normalize.h"
#include "schema/protobuf.h"
#include "support/recorded_outlet.h"
#include "value/json.h"

namespace kstage::fuzz {
namespace {

// The first byte picks a kind, and the rest is its message.
void Protobuf(std::string_view input) {
  std::ignore = schema::Envelope::Open(input);
  if (input.empty()) return;
  const auto& kinds = schema::Catalog::Builtin().kinds();
  const schema::Type* type =
      std::next(kinds.begin(), static_cast<uint8_t>(input[0]) % kinds.size())->second.type;
  const auto decode = [&](std::string_view bytes) {
    return schema::DecodeMessage(bytes, *schema::MessageOf(type))
        .and_then([&](const Value& object) { return schema::Normalize(object, type); });
  };
  const Result<Value> object = decode(input.substr(1));
  if (!object) return;
  std::string bytes;
  schema::MessageEncoder().Append(*object, *schema::MessageOf(type), bytes);
  Require(decode(bytes).has_value());
}

// Lines of a method, a target, an Accept and a Content-Type, and then the body.
void ApiRequest(std::string_view input) {
  std::vector<std::string> lines = absl::StrSplit(input, absl::MaxSplits('\n', 4));
  lines.resize(5);
  const ServerRequest http{
      {lines[0], lines[1], {{"accept", lines[2]}, {"content-type", lines[3]}}, lines[4]}};
  std::ignore = apiserver::FirstAt(ParseJson(http.body).value_or(Value()), lines[2]);
  const Result<apiserver::RequestInfo> info =
      apiserver::RequestInfo::Parse(http.method, http.target);
  if (!info || !info->is_resource()) return;

  VirtualExecutor executor;
  EmbeddedCluster cluster(executor, {.served = true});
  Require(
      cluster
          .Load(ParseJson(
                    R"({"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"default"}})")
                    .value())
          .has_value());
  apiserver::Context context{executor, cluster.store(), cluster.server()};
  const embedded::Kind* kind =
      apiserver::FindKind(cluster.store(), info->api_version, info->resource);
  if (kind == nullptr) return;
  apiserver::Inquiry inquiry{http, *info, embedded::User::Administrator("fuzzer")};
  ApiResult<HttpReply> reply = ServeResource(context, inquiry, *kind);
  if (!reply) return Require(reply.error().code >= 400);
  if (const auto* response = std::get_if<HttpResponse>(&*reply))
    return Require(CheckHeaders(response->headers).has_value());
  testing::RecordedOutlet outlet;
  const auto feed = std::get<HttpFeed::Start>(*reply)(outlet);
  executor.RunFor(2min);
  Require(outlet.status >= 200 && (outlet.ended || info->verb == "watch"));
}

constexpr Target kServerTargets[] = {{"request", ApiRequest}, {"protobuf", Protobuf}};

}  // namespace

std::span<const Target> ServerTargets() { return kServerTargets; }

}  // namespace kstage::fuzz
