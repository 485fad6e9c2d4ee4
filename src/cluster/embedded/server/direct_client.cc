#include "cluster/embedded/server/direct_client.h"

#include <absl/strings/numbers.h>

#include <utility>

#include "cluster/embedded/listing.h"
#include "cluster/embedded/server/event_queue.h"
#include "cluster/embedded/server/server_rules.h"

namespace kstage::embedded {
namespace {

class DirectWatch final : public Watch {
 public:
  DirectWatch(Executor& executor, Store& store, Converter& converter, const Query& query,
              std::string_view resource_version,
              std::move_only_function<void(const WatchEvent&)> on_event, Reply<void> on_end)
      : executor_(executor),
        query_(query),
        queue_(store, converter, SIZE_MAX, [this] { DeliverSoon(); }),
        on_event_(std::make_shared<decltype(on_event)>(std::move(on_event))),
        on_end_(std::move(on_end)) {
    uint64_t version = 0;
    const ApiResult<void> started = absl::SimpleAtoi(resource_version, &version) && version > 0
                                        ? queue_.Start(query, version)
                                        : Expired("a watch must start from the version of a list");
    if (!started) executor.Post(lifetime_.Guard([this, started] { End(started); }));
  }

 private:
  void DeliverSoon() {
    if (!std::exchange(scheduled_, true)) executor_.Post(lifetime_.Guard([this] { Deliver(); }));
  }

  // A callback may destroy the watch.
  void Deliver() {
    constexpr int kSlice = 500;
    scheduled_ = false;
    const std::weak_ptr<void> alive = alive_;
    const auto on_event = on_event_;
    for (int n = 0; n < kSlice; ++n) {
      const std::optional<EventQueue::Event> event = queue_.Take();
      if (!event) {
        if (const auto end = queue_.end()) End(*end);
        return;
      }
      (*on_event)({event->type,
                   event->stored.As(query_.resource->api_version, query_.keep_managed_fields)});
      if (alive.expired()) return;
    }
    DeliverSoon();
  }

  void End(const ApiResult<void>& end) {
    if (on_end_) std::exchange(on_end_, nullptr)(end);
  }

  Executor& executor_;
  Query query_;
  EventQueue queue_;
  std::shared_ptr<std::move_only_function<void(const WatchEvent&)>> on_event_;
  Reply<void> on_end_;
  bool scheduled_ = false;
  std::shared_ptr<void> alive_ = std::make_shared<char>();
  Lifetime lifetime_;
};

class DirectClient final : public Cluster {
 public:
  DirectClient(Executor& executor, Store& store, ApiServer& server, const std::string& user)
      : executor_(executor), store_(store), server_(server), user_(User::Administrator(user)) {}

  void ListApiVersions(Reply<std::vector<std::string>> reply) override {
    Later(std::move(reply))(store_.catalog().ApiVersions());
  }

  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override {
    Later(std::move(reply))(store_.catalog().ResourcesOf(api_version));
  }

  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override {
    reply = Later(std::move(reply));
    ApiResult<StoredPage> page =
        ScanPage(store_, query, {.limit = limit, .continue_token = continue_token});
    if (!page) return reply(Refusal(page.error()));
    std::vector<Stored> items = std::exchange(page->items, {});
    server_.served()->converter().ConvertAll(
        query.resource, std::move(items),
        [query, page = *std::move(page),
         reply = std::move(reply)](ApiResult<std::vector<Stored>>&& converted) mutable {
          if (!converted) return reply(Refusal(converted.error()));
          page.items = *std::move(converted);
          reply(page.For(query));
        });
  }

  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override {
    return std::make_unique<DirectWatch>(executor_, store_, server_.served()->converter(), query,
                                         resource_version, lifetime_.Guard(std::move(on_event)),
                                         lifetime_.Guard(std::move(on_end)));
  }

  void Send(Request request, Reply<Value> reply) override {
    executor_.Post(lifetime_.Guard([this, request = std::move(request),
                                    reply = Later(std::move(reply))]() mutable {
      Submission submission{std::move(request), user_};
      if (const ApiResult<void> allowed = Impersonate(submission); !allowed)
        return reply(Refusal(allowed.error()));
      server_.Submit(std::move(submission), [reply = std::move(reply)](Verdict verdict) mutable {
        reply(std::move(verdict.answer));
      });
    }));
  }

 private:
  template <typename T>
  Reply<T> Later(Reply<T> reply) {
    return lifetime_.Guard([this, reply = std::move(reply)](ApiResult<T> answer) mutable {
      executor_.Post(
          lifetime_.Guard([reply = std::move(reply), answer = std::move(answer)]() mutable {
            reply(std::move(answer));
          }));
    });
  }

  ApiResult<void> Impersonate(Submission& submission) {
    constexpr auto kVerbs =
        std::to_array<std::string_view>({"get", "create", "update", "patch", "delete"});
    const Request& request = submission.request;
    if (request.impersonate.empty()) return {};
    submission.user = std::make_shared<User>(ImpersonatedUser(request.impersonate));
    return server_.served()->authorizer().Require(
        *submission.user,
        {kVerbs.at(static_cast<size_t>(request.verb)), GroupOf(request.resource->api_version),
         request.resource->plural, request.subresource, request.ns, request.name});
  }

  Executor& executor_;
  Store& store_;
  ApiServer& server_;
  std::shared_ptr<const User> user_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Cluster> MakeDirectClient(Executor& executor, Store& store, ApiServer& server,
                                          const std::string& user) {
  return std::make_unique<DirectClient>(executor, store, server, user);
}

}  // namespace kstage::embedded
