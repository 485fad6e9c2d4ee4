#include "local_cluster/api_session.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include "base/log.h"

namespace kstage {
namespace {

constexpr size_t kWindow = 32;
constexpr int kAttempts = 5;
constexpr Duration kFirstDelay = 100ms;

// Whether the text after a resource's name fits: nothing, a group, or a version and a group.
bool Qualifies(std::string_view qualifier, std::string_view api_version) {
  const size_t slash = api_version.find('/');
  const std::string_view group =
      slash == std::string_view::npos ? "" : api_version.substr(0, slash);
  const std::string_view version = api_version.substr(slash + 1);
  return qualifier.empty() || qualifier == group || (group.empty() && qualifier == version) ||
         qualifier == fmt::format("{}.{}", version, group);
}

}  // namespace

template <typename T>
Result<ApiResult<T>> ApiSession::Await(const std::function<void(Reply<T>)>& start) {
  for (int attempt = 1;; ++attempt) {
    const auto answer = std::make_shared<std::optional<ApiResult<T>>>();
    start([answer](ApiResult<T> result) { *answer = std::move(result); });
    KSTAGE_TRY(operation_.Await([&] { return answer->has_value(); }));
    if (**answer || !(*answer)->error().transient() || attempt == 3) return std::move(**answer);
    KSTAGE_TRY(operation_.Pause(attempt * kFirstDelay));
  }
}

Result<> ApiSession::Discover(const std::string& api_version) {
  KSTAGE_ASSIGN(const auto found, Await<std::vector<Resource>>([&](auto reply) {
                  cluster_.Discover(api_version, std::move(reply));
                }));
  if (!found) return Fail("{}", found.error().message);
  std::vector<ResourcePtr>& resources = resources_[api_version];
  resources.clear();
  for (const Resource& resource : *found) resources.push_back(std::make_shared<Resource>(resource));
  return {};
}

Result<ResourcePtr> ApiSession::Resolve(const KindRef& kind) {
  const auto known = [&]() -> ResourcePtr {
    for (const ResourcePtr& resource : resources_[kind.api_version]) {
      if (resource->kind == kind.kind) return resource;
    }
    return nullptr;
  };
  if (!known()) KSTAGE_TRY(Discover(kind.api_version));
  return known();
}

Result<> ApiSession::ListApiVersions() {
  if (!api_versions_.empty()) return {};
  KSTAGE_ASSIGN(auto found, Await<std::vector<std::string>>(
                                [&](auto reply) { cluster_.ListApiVersions(std::move(reply)); }));
  if (!found) return Fail("{}", found.error().message);
  api_versions_ = *std::move(found);
  return {};
}

Result<std::vector<ResourcePtr>> ApiSession::AllResources() {
  KSTAGE_TRY(ListApiVersions());
  std::vector<ResourcePtr> all;
  for (const std::string& api_version : api_versions_) {
    if (const Result<> found = Discover(api_version); !found) {
      KSTAGE_TRY(operation_.Pause(0s));
      Log(LogLevel::kWarning, "{} is left out: {}", api_version, found.error().message);
    }
    all.append_range(resources_[api_version]);
  }
  return all;
}

Result<ResourcePtr> ApiSession::Find(std::string_view name) {
  KSTAGE_TRY(ListApiVersions());
  const std::string word = absl::AsciiStrToLower(name.substr(0, name.find('.')));
  const std::string_view qualifier = name.substr(std::min(word.size() + 1, name.size()));
  std::string doubts;
  for (const std::string& api_version : api_versions_) {
    if (!Qualifies(qualifier, api_version)) continue;
    // An aggregated API that is down should not hide the others.
    if (const Result<> found = resources_[api_version].empty() ? Discover(api_version) : Result<>();
        !found) {
      doubts = fmt::format(", unless in {}: {}", api_version, found.error().message);
    }
    for (const ResourcePtr& resource : resources_[api_version]) {
      if (word == resource->plural || word == absl::AsciiStrToLower(resource->kind) ||
          std::ranges::contains(resource->short_names, word)) {
        return resource;
      }
    }
  }
  return Fail("the cluster has no resource \"{}\"{}", name, doubts);
}

Result<> ApiSession::ForEach(const Query& query, int page_size,
                             const std::function<void(const Value&)>& visit) {
  std::string token;
  do {
    KSTAGE_ASSIGN(const ApiResult<Page> page, Await<Page>([&](auto reply) {
                    cluster_.List(query, page_size, token, std::move(reply));
                  }));
    if (!page) return Fail("cannot list {}: {}", query.resource->plural, page.error().message);
    for (const Value& object : page->items) visit(object);
    token = page->continue_token;
  } while (!token.empty());
  return {};
}

void ApiSession::Send(Request request, Reply<Value> reply) {
  // What a reply sends finishes an object, and so goes before those not yet begun.
  Pending pending{std::move(request), std::move(reply)};
  replying_ ? queue_.push_front(std::move(pending)) : queue_.push_back(std::move(pending));
  Dispatch();
}

void ApiSession::Dispatch() {
  for (; in_flight_ < kWindow && !queue_.empty(); queue_.pop_front()) {
    ++in_flight_;
    Attempt(std::move(queue_.front()));
  }
}

void ApiSession::Attempt(Pending pending) {
  Request request = pending.request;
  auto on_answer = [this, pending = std::move(pending)](ApiResult<Value> answer) mutable {
    if (!answer && answer.error().transient() && ++pending.attempts < kAttempts && !unreachable_) {
      EventLoop& loop = operation_.loop();
      const Duration delay =
          answer.error().retry_after.value_or(kFirstDelay * (1 << pending.attempts));
      loop.Schedule(loop.Now() + delay,
                    lifetime_.Guard([this, again = std::move(pending)]() mutable {
                      Attempt(std::move(again));
                    }));
      return;
    }
    unreachable_ = !answer && answer.error().code == 0;
    replying_ = true;
    pending.reply(std::move(answer));
    replying_ = false;
    --in_flight_;
    Dispatch();
  };
  cluster_.Send(std::move(request), lifetime_.Guard(std::move(on_answer)));
}

Result<> ApiSession::Drain() {
  Result<> result = operation_.Await([&] { return in_flight_ == 0; });
  if (!result) {
    lifetime_.Renew();
    queue_.clear();
    in_flight_ = 0;
  }
  return result;
}

void Failures::Add(std::string_view object, std::string_view cause) {
  constexpr size_t kMostShown = 10;
  if (++count_ <= kMostShown) causes_ += fmt::format("\n  {}: {}", object, cause);
  if (count_ == kMostShown + 1) causes_ += "\n  …";
}

Result<> Failures::Verdict(size_t total, std::string_view verb) const {
  if (count_ == 0) return {};
  return Fail("{} of {} objects could not be {}:{}", count_, total, verb, causes_);
}

}  // namespace kstage
