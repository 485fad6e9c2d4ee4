#include "cluster/client/session.h"

#include <algorithm>

namespace kstage {
namespace {

constexpr size_t kWindow = 32;
// Somebody is waiting for a lone answer, while the queue has other work meanwhile.
constexpr int kAwaitedAttempts = 3;
constexpr int kQueuedAttempts = 5;
// When the server names a delay. It is client-go's number.
constexpr int kAskedRetries = 10;
constexpr Duration kFirstDelay = 100ms;

}  // namespace

Result<> Session::Pause(Duration time) {
  executor_.RunUntil([&] { return !Check(); }, SaturatingAdd(Now(), time));
  return Check();
}

Result<> Session::WaitUntil(const std::function<bool()>& done) {
  last_answer_ = Now();
  const auto deadline = [&] { return SaturatingAdd(last_answer_, options_.patience); };
  Result<> result = Check();
  while (result && !done()) {
    const bool woken = executor_.RunUntil([&] { return done() || !Check(); }, deadline());
    result = Check();
    if (!woken && Now() >= deadline()) result = Fail("the API server does not answer");
  }
  if (!result) {
    lifetime_.Renew();
    queue_.clear();
    in_flight_ = 0;
  }
  return result;
}

std::optional<Duration> Session::RetryDelay(const ApiError& error, int attempt,
                                            int most_attempts) const {
  if (options_.retries == Retries::kNone || !error.transient()) return std::nullopt;
  if (error.retry_after) {
    if (attempt > kAskedRetries || *error.retry_after >= options_.patience) return std::nullopt;
    return error.retry_after;
  }
  if (options_.retries != Retries::kWhenTransient || attempt >= most_attempts || unreachable_)
    return std::nullopt;
  return kFirstDelay * (1 << attempt);
}

template <typename T>
void Session::Attempt(const Call<T>& call, Reply<T> reply, int most_attempts, int attempt) {
  call(lifetime_.Guard([=, this, reply = std::move(reply)](ApiResult<T> answer) mutable {
    last_answer_ = Now();
    const std::optional<Duration> delay =
        answer ? std::nullopt : RetryDelay(answer.error(), attempt, most_attempts);
    if (!delay) {
      unreachable_ = !answer && answer.error().code == 0;
      return reply(std::move(answer));
    }
    executor_.Schedule(SaturatingAdd(Now(), *delay),
                       lifetime_.Guard([=, this, reply = std::move(reply)]() mutable {
                         Attempt<T>(call, std::move(reply), most_attempts, attempt + 1);
                       }));
  }));
}

template <typename T>
ApiResult<T> Session::Await(const Call<T>& call) {
  std::optional<ApiResult<T>> answer;
  Attempt<T>(call, [&](ApiResult<T> result) { answer = std::move(result); }, kAwaitedAttempts);
  if (const Result<> waited = WaitUntil([&] { return answer.has_value(); }); !waited)
    return std::unexpected(ApiError{.message = waited.error().message});
  return *std::move(answer);
}

template <typename T>
void Session::Enqueue(Call<T> call, Reply<T> reply) {
  Reply<T> finish = [this, reply = std::move(reply)](ApiResult<T> answer) mutable {
    replying_ = true;
    reply(std::move(answer));
    replying_ = false;
    --in_flight_;
    Dispatch();
  };
  Task start = [this, call = std::move(call), finish = std::move(finish)]() mutable {
    Attempt<T>(call, std::move(finish), kQueuedAttempts);
  };
  // What a reply sends finishes an object, and so goes before those not yet begun.
  queue_.insert(replying_ ? queue_.begin() : queue_.end(), std::move(start));
  Dispatch();
}

void Session::Dispatch() {
  for (; in_flight_ < kWindow && !queue_.empty(); queue_.pop_front()) {
    ++in_flight_;
    queue_.front()();
  }
}

void Session::Queue(Request request, Reply<Value> reply) {
  Enqueue<Value>([this, request = std::move(request)](
                     Reply<Value> answer) { cluster_.Send(request, std::move(answer)); },
                 std::move(reply));
}

void Session::QueueList(Query query, Reply<Page> reply) {
  Enqueue<Page>([this, query = std::move(query)](
                    Reply<Page> answer) { cluster_.List(query, 0, "", std::move(answer)); },
                std::move(reply));
}

Result<> Session::Drain() {
  return WaitUntil([&] { return in_flight_ == 0; });
}

ApiResult<std::vector<std::string>> Session::ApiVersions() {
  if (api_versions_.empty()) {
    KSTAGE_ASSIGN(api_versions_, Await<std::vector<std::string>>([&](auto reply) {
                    cluster_.ListApiVersions(std::move(reply));
                  }));
  }
  return api_versions_;
}

ApiResult<std::vector<ResourcePtr>> Session::Discover(const std::string& api_version) {
  KSTAGE_ASSIGN(std::vector<Resource> found, Await<std::vector<Resource>>([&](auto reply) {
                  cluster_.Discover(api_version, std::move(reply));
                }));
  std::vector<ResourcePtr> resources;
  resources.reserve(found.size());
  for (Resource& resource : found)
    resources.push_back(std::make_shared<const Resource>(std::move(resource)));
  return resources;
}

ApiResult<ResourcePtr> Session::Resolve(const KindRef& kind) {
  return Await<ResourcePtr>([&](auto reply) { discovery_.Resolve(kind, std::move(reply)); });
}

Result<ResourcePtr> Session::ResolveIfServed(const KindRef& kind) {
  ApiResult<ResourcePtr> resource = Resolve(kind);
  if (!resource && resource.error().code == 404) return nullptr;
  return AsResult(std::move(resource));
}

ApiResult<Value> Session::Send(const Request& request) {
  return Await<Value>([&](auto reply) { cluster_.Send(request, std::move(reply)); });
}

Result<> Session::ForEach(const Query& query, int page_size,
                          const std::function<void(const Value&)>& visit) {
  std::string token;
  do {
    const ApiResult<Page> page =
        Await<Page>([&](auto reply) { cluster_.List(query, page_size, token, std::move(reply)); });
    KSTAGE_TRY(Check());
    if (!page) return Fail("cannot list {}: {}", query.resource->plural, page.error().message);
    std::ranges::for_each(page->items, visit);
    token = page->continue_token;
  } while (!token.empty());
  return {};
}

ApiResult<Value> Session::SendTo(const KindRef& kind, const ObjectKey& key, Request request) {
  KSTAGE_ASSIGN(request.resource, Resolve(kind));
  if (request.resource->namespaced) request.ns = key.ns.str().empty() ? "default" : key.ns.str();
  if (request.verb != Request::Verb::kCreate) request.name = key.name.str();
  request.field_manager = "kstage-user";
  return Send(request);
}

ApiResult<Value> Session::Get(const KindRef& kind, const ObjectKey& key) {
  KSTAGE_TRY(Resolve(kind));
  ApiResult<Value> object = SendTo(kind, key, {});
  return !object && object.error().code == 404 ? Value() : object;
}

ApiResult<std::vector<Value>> Session::List(const KindRef& kind, const std::string& ns,
                                            const std::string& label_selector) {
  KSTAGE_ASSIGN(const ResourcePtr resource, Resolve(kind));
  const Query query{
      .resource = resource, .ns = resource->namespaced ? ns : "", .label_selector = label_selector};
  KSTAGE_ASSIGN(Page page,
                Await<Page>([&](auto reply) { cluster_.List(query, 0, "", std::move(reply)); }));
  return std::move(page.items);
}

ApiResult<Value> Session::Apply(const Value& manifest) {
  const ObjectView view(manifest);
  const KindRef kind = KindRef::Of(manifest);
  KSTAGE_ASSIGN(const ResourcePtr resource, Resolve(kind));
  ApiResult<Value> stored =
      SendTo(kind, view.key(), {.verb = Request::Verb::kCreate, .body = manifest});
  if (!stored && stored.error().reason == "AlreadyExists")
    stored = Patch(kind, view.key(), manifest);
  if (!stored || !resource->has_status || view.status().empty()) return stored;
  return Patch(kind, ObjectKey::Of(*stored), Value::Object({{"status", view.status()}}),
               PatchType::kMerge, "status");
}

ApiResult<Value> Session::Patch(const KindRef& kind, const ObjectKey& key, const Value& patch,
                                PatchType type, const std::string& subresource) {
  return SendTo(kind, key,
                {.verb = Request::Verb::kPatch,
                 .subresource = subresource,
                 .body = patch,
                 .patch_type = type});
}

ApiResult<Value> Session::Delete(const KindRef& kind, const ObjectKey& key, const Value& options) {
  return SendTo(kind, key, {.verb = Request::Verb::kDelete, .body = options});
}

}  // namespace kstage
