#include "protobuf_cluster.h"

#include <algorithm>

#include "cluster/remote/api_requests.h"
#include "real/protobuf.h"
#include "schema/catalog.h"

namespace kstage::testing {
namespace {

bool IsBuiltin(const ResourcePtr& resource) {
  return schema::Catalog::Builtin().Find(resource->ref()) != nullptr;
}

void SetHeader(HttpRequest& request, const std::string& name, const std::string& value) {
  std::erase_if(request.headers, [&](const auto& header) { return header.first == name; });
  request.headers.emplace_back(name, value);
}

ApiResult<HttpRequest> Accepting(ApiResult<HttpRequest> request) {
  if (request) SetHeader(*request, "accept", kProtobuf);
  return request;
}

Value WithoutOwners(const Value& object) {
  return object.WithoutPath({"metadata", "managedFields"});
}

struct ProtobufWatch : Watch {
  std::shared_ptr<ApiClient::Call> call;
};

}  // namespace

void ProtobufCluster::List(const Query& query, int limit, const std::string& continue_token,
                           Reply<Page> reply) {
  if (!IsBuiltin(query.resource)) return json_.List(query, limit, continue_token, std::move(reply));
  client_.Send(Accepting(ListRequest(query, limit, continue_token)),
               [reply = std::move(reply)](const ApiResult<std::string>& bytes) mutable {
                 reply(bytes.transform(FromProtobuf).transform([](const Value& list) {
                   return Page{{std::from_range, list["items"].items()},
                               std::string(list["metadata"]["resourceVersion"].str()),
                               std::string(list["metadata"]["continue"].str())};
                 }));
               });
}

std::unique_ptr<Watch> ProtobufCluster::StartWatch(
    const Query& query, const std::string& resource_version,
    std::move_only_function<void(const WatchEvent&)> on_event, Reply<void> on_end) {
  if (!IsBuiltin(query.resource))
    return json_.StartWatch(query, resource_version, std::move(on_event), std::move(on_end));
  auto watch = std::make_unique<ProtobufWatch>();
  watch->call = client_.Stream(
      Accepting(WatchRequest(query, resource_version, 5min)), 5min,
      [on_event = std::move(on_event), unread = std::string()](std::string_view bytes) mutable {
        const std::vector<Value> types{"ADDED", "MODIFIED", "DELETED", "BOOKMARK"};
        for (const Value& event : TakeProtobufEvents(unread += bytes)) {
          const auto type = std::ranges::find(types, event["type"]) - types.begin();
          on_event({static_cast<WatchEvent::Type>(type), WithoutOwners(event["object"])});
        }
      },
      [on_end = std::move(on_end)](const ApiResult<std::string>& end) mutable {
        on_end(end.transform([](const std::string&) {}));
      });
  return watch;
}

void ProtobufCluster::Send(Request request, Reply<Value> reply) {
  if (!IsBuiltin(request.resource)) return json_.Send(std::move(request), std::move(reply));
  ApiResult<HttpRequest> http = Accepting(ObjectRequest(request));
  Value body = request.body;
  if (request.verb == Request::Verb::kDelete)
    body = body.With("apiVersion", "v1").With("kind", "DeleteOptions");
  if (const std::string bytes = ToProtobuf(body);
      http && request.verb != Request::Verb::kPatch && !bytes.empty()) {
    http->body = bytes;
    SetHeader(*http, "content-type", kProtobuf);
  }
  client_.Send(std::move(http),
               [reply = std::move(reply)](const ApiResult<std::string>& bytes) mutable {
                 reply(bytes.transform(FromProtobuf).transform(WithoutOwners));
               });
}

}  // namespace kstage::testing
