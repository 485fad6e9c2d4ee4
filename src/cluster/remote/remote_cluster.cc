#include "cluster/remote/remote_cluster.h"

#include "cluster/remote/api_requests.h"
#include "cluster/remote/api_responses.h"
#include "cluster/remote/remote_watch.h"
#include "value/json.h"

namespace kstage {

using Body = ApiResult<std::string>;

RemoteCluster::RemoteCluster(EventLoop& loop, ClientConfig config)
    : client_(loop, std::move(config)), parser_(std::make_shared<EchoParser>()) {}

// The kind is checked so that a stranger's `{}` is not taken for an empty list.
ApiResult<Value> RemoteCluster::ParseAnswer(const Body& body, std::string_view kind_suffix,
                                            bool keep_managed_fields) const {
  if (!body) return std::unexpected(body.error());
  Result<Value> value = parser_->Parse(*body, {.drop_managed_fields = !keep_managed_fields});
  if (!value) return std::unexpected(UnreadableAnswer(server(), value.error().message));
  if (const Value& kind = (*value)["kind"];
      !kind.is_string() || !kind.str().ends_with(kind_suffix)) {
    return std::unexpected(UnreadableAnswer(server(), "the answer has the kind " + ToJson(kind)));
  }
  return *std::move(value);
}

void RemoteCluster::ListApiVersions(Reply<std::vector<std::string>> reply) {
  client_.Send(HttpRequest{.target = "/apis"},
               [this, reply = std::move(reply)](const Body& body) mutable {
                 reply(ParseAnswer(body, "APIGroupList").transform(ApiVersionsOf));
               });
}

void RemoteCluster::Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) {
  ApiResult<HttpRequest> request = DiscoveryRequest(api_version);
  const bool malformed = !request;
  client_.Send(std::move(request), [this, api_version, malformed,
                                    reply = std::move(reply)](const Body& body) mutable {
    const ApiResult<Value> list = ParseAnswer(body, "APIResourceList");
    if (list) return reply(ResourcesOf(*list, api_version));
    ApiError error = list.error();
    // Every API server has v1, so its absence means that the address is wrong.
    if (malformed || (error.code == 404 && api_version != "v1")) return reply({});
    if (error.code != 0) {
      error.message = fmt::format("cannot discover {}: {}", api_version, error.message);
    }
    reply(std::unexpected(std::move(error)));
  });
}

void RemoteCluster::List(const Query& query, int limit, const std::string& continue_token,
                         Reply<Page> reply) {
  client_.Send(ListRequest(query, limit, continue_token),
               [this, query, reply = std::move(reply)](const Body& body) mutable {
                 // A CRD is free to name its list kind, and an empty list may lack `items`.
                 ApiResult<Value> list = ParseAnswer(body, "", query.keep_managed_fields);
                 if (list && !list->has("items") && !(*list)["kind"].str().ends_with("List")) {
                   list = std::unexpected(UnreadableAnswer(server(), "a list has no items"));
                 }
                 reply(list.transform(std::bind_back(PageOf, std::cref(*query.resource))));
               });
}

std::unique_ptr<Watch> RemoteCluster::StartWatch(
    const Query& query, const std::string& resource_version,
    std::move_only_function<void(const WatchEvent&)> on_event, Reply<void> on_end) {
  // Watches that began together should not all end together.
  const Duration timeout = random_.Between(5min, 10min);
  return std::make_unique<RemoteWatch>(client_, parser_, lifetime_, query, resource_version,
                                       timeout, std::move(on_event), std::move(on_end));
}

void RemoteCluster::Send(Request request, Reply<Value> reply) {
  client_.Send(ObjectRequest(request),
               [this, keep = request.keep_managed_fields, reply = std::move(reply)](
                   const Body& body) mutable { reply(ParseAnswer(body, "", keep)); });
}

}  // namespace kstage
