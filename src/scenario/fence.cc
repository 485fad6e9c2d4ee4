#include "scenario/fence.h"

#include <absl/strings/numbers.h>

#include <utility>

#include "base/result.h"
#include "schema/catalog.h"

namespace kstage {
namespace {

using Verb = Request::Verb;

struct FencedWatch final : Watch {
  std::move_only_function<void(const WatchEvent&)> on_event;
  std::unique_ptr<Watch> inner;
  Lifetime lifetime;
};

KindRef AnyVersionOf(const KindRef& kind) {
  return {std::string(GroupOf(kind.api_version)), kind.kind};
}

ObjectKey KeyOf(const Request& request) {
  return {request.ns, request.name.empty() ? ObjectView(request.body).name() : request.name};
}

// The answer to an apply does not tell whether it has made the object.
bool MayCreate(const Request& request) {
  return request.verb == Verb::kPatch && request.patch_type == PatchType::kApply &&
         request.subresource.empty();
}

std::unexpected<ApiError> NotOurs(const Request& request) {
  return std::unexpected(ApiError{
      .code = 403,
      .reason = "Forbidden",
      .message = fmt::format("{} {} exists apart from this Scenario, which may not change it",
                             request.resource->kind, KeyOf(request).ToString())});
}

}  // namespace

uint64_t VersionNumber(const Value& object) {
  uint64_t version = 0;
  return absl::SimpleAtoi(ObjectView(object).resource_version().str(), &version) ? version : 0;
}

void Fence::Release() {
  held_ = false;
  for (Task& task : std::exchange(kept_back_, {})) task();
}

void Fence::Deliver(Task task) {
  if (!held_) return task();
  kept_back_.push_back(std::move(task));
}

void Fence::SkipPastOf(const Value& object) {
  first_versions_[ObjectView(object).uid()] = VersionNumber(object);
}

bool Fence::IsSkipped(const Value& object) const {
  const auto first = first_versions_.find(ObjectView(object).uid());
  return first != first_versions_.end() && VersionNumber(object) < first->second;
}

int64_t Fence::writes(const KindRef& kind) const {
  const auto found = writes_.find(AnyVersionOf(kind));
  return found != writes_.end() ? found->second : 0;
}

void Fence::ListApiVersions(Reply<std::vector<std::string>> reply) {
  cluster_->ListApiVersions(lifetime_.Guard(std::move(reply)));
}

void Fence::Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) {
  auto note = [this, api_version,
               reply = std::move(reply)](ApiResult<std::vector<Resource>> found) mutable {
    if (found) ledger_.NoteDiscovered(api_version, *found);
    reply(std::move(found));
  };
  cluster_->Discover(api_version, lifetime_.Guard(std::move(note)));
}

void Fence::List(const Query& query, int limit, const std::string& continue_token,
                 Reply<Page> reply) {
  auto filter = [this, query, reply = std::move(reply)](ApiResult<Page> page) mutable {
    if (page) {
      std::erase_if(page->items, [&](const Value& object) {
        return !ledger_.Admit(query.resource, object, sight_);
      });
      if (page->continue_token.empty()) ledger_.NoteListed(query);
    }
    Deliver(
        [reply = std::move(reply), page = std::move(page)]() mutable { reply(std::move(page)); });
  };
  cluster_->List(query, limit, continue_token, lifetime_.Guard(std::move(filter)));
}

std::unique_ptr<Watch> Fence::StartWatch(const Query& query, const std::string& resource_version,
                                         std::move_only_function<void(const WatchEvent&)> on_event,
                                         Reply<void> on_end) {
  auto watch = std::make_unique<FencedWatch>();
  watch->on_event = std::move(on_event);
  auto filter = [this, &watch = *watch, resource = query.resource](const WatchEvent& event) {
    if (!ledger_.Admit(resource, event.object, sight_)) return;
    Deliver(watch.lifetime.Guard([this, &watch, event] {
      if (!IsSkipped(event.object)) watch.on_event(event);
    }));
  };
  auto end = [this, &watch = *watch, on_end = std::move(on_end)](ApiResult<void> result) mutable {
    Deliver(watch.lifetime.Guard(
        [on_end = std::move(on_end), result = std::move(result)]() mutable { on_end(result); }));
  };
  watch->inner = cluster_->StartWatch(query, resource_version, lifetime_.Guard(std::move(filter)),
                                      lifetime_.Guard(std::move(end)));
  return watch;
}

void Fence::Send(Request request, Reply<Value> reply) {
  if (request.verb == Verb::kGet) return Get(std::move(request), std::move(reply));
  ++writes_[AnyVersionOf(request.resource->ref())];
  if (request.verb == Verb::kCreate && request.subresource.empty()) {
    Create(std::move(request), std::move(reply));
  } else if (!MayCreate(request) && ledger_.Find(*request.resource, KeyOf(request)) != nullptr) {
    Change(std::move(request), std::move(reply));
  } else {
    LookThenChange(std::move(request), std::move(reply));
  }
}

void Fence::Get(Request request, Reply<Value> reply) {
  auto filter = [this, resource = request.resource, whole = request.subresource.empty(),
                 reply = std::move(reply)](ApiResult<Value> object) mutable {
    if (!object || !whole || ledger_.Admit(resource, *object, sight_))
      return reply(std::move(object));
    reply(
        std::unexpected(ApiError{404, "NotFound", ObjectView(*object).Describe() + " not found"}));
  };
  cluster_->Send(std::move(request), lifetime_.Guard(std::move(filter)));
}

void Fence::Create(Request request, Reply<Value> reply) {
  ledger_.Claim(request);
  auto note = [this, request, reply = std::move(reply)](ApiResult<Value> object) mutable {
    if (object) ledger_.NoteMade(request.resource, *object);
    if (object || object.error().code == 0) return reply(std::move(object));
    ledger_.Unclaim(request);
    const Ledger::Entry* namesake = ledger_.Find(*request.resource, KeyOf(request));
    const bool foreign = namesake != nullptr && namesake->is_out_of_reach();
    // A controller would look for the namesake, and never find it.
    reply(foreign && object.error().reason == "AlreadyExists" ? NotOurs(request) : object);
  };
  cluster_->Send(std::move(request), lifetime_.Guard(std::move(note)));
}

void Fence::Change(Request request, Reply<Value> reply) {
  const Ledger::Entry* entry = ledger_.Find(*request.resource, KeyOf(request));
  if (entry == nullptr || !entry->is_out_of_reach()) {
    return cluster_->Send(std::move(request), lifetime_.Guard(std::move(reply)));
  }
  executor_.Post(lifetime_.Guard(
      [refusal = NotOurs(request), reply = std::move(reply)]() mutable { reply(refusal); }));
}

void Fence::LookThenChange(Request request, Reply<Value> reply) {
  Request look{.resource = request.resource, .ns = request.ns, .name = request.name};
  auto change = [this, request = std::move(request),
                 reply = std::move(reply)](const ApiResult<Value>& found) mutable {
    if (found) {
      ledger_.Admit(request.resource, *found, sight_);
      return Change(std::move(request), std::move(reply));
    }
    const bool creates = found.error().code == 404 && MayCreate(request);
    if (!creates) return reply(found);
    Create(std::move(request), std::move(reply));
  };
  cluster_->Send(std::move(look), lifetime_.Guard(std::move(change)));
}

}  // namespace kstage
