#include "scenario/blocking_client.h"

#include <memory>
#include <optional>
#include <utility>

namespace kstage {

template <typename T>
ApiResult<T> BlockingClient::Await(const std::function<void(Reply<T>)>& start) {
  constexpr Duration kPatience = 2min;
  const auto answer = std::make_shared<std::optional<ApiResult<T>>>();
  start([answer](ApiResult<T> result) { *answer = std::move(result); });
  if (!*answer)
    executor_.RunUntil([&] { return answer->has_value(); }, executor_.Now() + kPatience);
  if (!*answer) return std::unexpected(ApiError{.message = "the API server does not answer"});
  return std::move(**answer);
}

ApiResult<ResourcePtr> BlockingClient::Resolve(const KindRef& kind) {
  return Await<ResourcePtr>([&](auto reply) { discovery_.Resolve(kind, std::move(reply)); });
}

ApiResult<Value> BlockingClient::Send(const KindRef& kind, const ObjectKey& key, Request request) {
  KSTAGE_ASSIGN(request.resource, Resolve(kind));
  if (request.resource->namespaced) request.ns = key.ns.str().empty() ? "default" : key.ns.str();
  if (request.verb != Request::Verb::kCreate) request.name = key.name.str();
  request.field_manager = "kstage-user";
  return Await<Value>([&](auto reply) { cluster_.Send(std::move(request), std::move(reply)); });
}

ApiResult<Value> BlockingClient::Get(const KindRef& kind, const ObjectKey& key) {
  KSTAGE_TRY(Resolve(kind));
  ApiResult<Value> object = Send(kind, key, {});
  return !object && object.error().code == 404 ? Value() : object;
}

ApiResult<std::vector<Value>> BlockingClient::List(const KindRef& kind, const std::string& ns,
                                                   const std::string& label_selector) {
  KSTAGE_ASSIGN(const ResourcePtr resource, Resolve(kind));
  const Query query{
      .resource = resource, .ns = resource->namespaced ? ns : "", .label_selector = label_selector};
  KSTAGE_ASSIGN(Page page,
                Await<Page>([&](auto reply) { cluster_.List(query, 0, "", std::move(reply)); }));
  return std::move(page.items);
}

ApiResult<Value> BlockingClient::Apply(const Value& manifest) {
  const ObjectView view(manifest);
  const KindRef kind = KindRef::Of(view.object());
  KSTAGE_ASSIGN(const ResourcePtr resource, Resolve(kind));
  ApiResult<Value> stored =
      Send(kind, ObjectKey::Of(manifest), {.verb = Request::Verb::kCreate, .body = manifest});
  if (!stored && stored.error().reason == "AlreadyExists")
    stored = Patch(kind, ObjectKey::Of(manifest), manifest);
  if (!stored || !resource->has_status || view.status().empty()) return stored;
  return Patch(kind, ObjectKey::Of(*stored), Value::Object({{"status", view.status()}}),
               PatchType::kMerge, "status");
}

ApiResult<Value> BlockingClient::Patch(const KindRef& kind, const ObjectKey& key,
                                       const Value& patch, PatchType type,
                                       const std::string& subresource) {
  return Send(kind, key,
              {.verb = Request::Verb::kPatch,
               .subresource = subresource,
               .body = patch,
               .patch_type = type});
}

ApiResult<Value> BlockingClient::Delete(const KindRef& kind, const ObjectKey& key,
                                        const Value& options) {
  return Send(kind, key, {.verb = Request::Verb::kDelete, .body = options});
}

}  // namespace kstage
