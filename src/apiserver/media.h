#pragma once

#include <string_view>

#include "cluster/cluster.h"
#include "net/http_message.h"

// The media types of requests and replies.
namespace kstage::apiserver {

enum class Encoding { kJson, kYaml, kProtobuf };

std::string_view MediaType(Encoding encoding);

// How a client wants its answer.
struct Form {
  enum class Shape { kWhole, kTable, kMetadata };

  // The first in the Accept header that can be had. Only built-in kinds have protobuf.
  static ApiResult<Form> AcceptedBy(const HttpHeaders& headers, bool builtin, bool is_list);

  Encoding encoding = Encoding::kJson;
  Shape shape = Shape::kWhole;
  // Of a Table, or of an object that has only metadata.
  std::string_view meta_version = "meta.k8s.io/v1";
};

// Whether the client would rather have all of discovery in one answer, in this media type.
bool AcceptsAggregatedDiscovery(const HttpHeaders& headers);
inline constexpr std::string_view kAggregatedDiscovery =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

// The object in a request's body. Protobuf is taken only if there is a built-in `type` to read it
// as.
ApiResult<Value> ObjectIn(const HttpRequest& request, const schema::Type* type);
// The same, made normal, for a kind that is sent and never stored, such as Eviction.
ApiResult<Value> BodyIn(const HttpRequest& http, const KindRef& kind);
// Sets the request's patch type and its body.
ApiResult<void> ReadPatch(const HttpRequest& http, Request& request);

}  // namespace kstage::apiserver
