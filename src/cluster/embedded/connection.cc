#include "cluster/embedded/connection.h"

#include <string>
#include <utility>
#include <vector>

#include "cluster/embedded/listing.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/watch_stream.h"

namespace kstage::embedded {
namespace {

class WatchHandle final : public Watch {
 public:
  explicit WatchHandle(std::shared_ptr<WatchStream> stream) : stream_(std::move(stream)) {}
  ~WatchHandle() override { stream_->Stop(); }

 private:
  std::shared_ptr<WatchStream> stream_;
};

ApiCall CallAbout(ApiCall::Type type, const Resource& resource) {
  return {.type = type, .api_version = resource.api_version, .kind = resource.kind};
}

class Connection final : public EmbeddedClient {
 public:
  Connection(Executor& executor, Store& store, ApiServer& server, Faults faults, Random random)
      : executor_(executor),
        store_(store),
        server_(server),
        faults_(std::move(faults)),
        random_(random) {}
  ~Connection() override { StopWatches(); }

  void ListApiVersions(Reply<std::vector<std::string>> reply) override {
    RoundTrip("", std::move(reply), [this]() -> ApiResult<std::vector<std::string>> {
      KSTAGE_TRY(Arrive({.type = ApiCall::Type::kListApiVersions}));
      return store_.catalog().ApiVersions();
    });
  }

  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override {
    RoundTrip("", std::move(reply), [this, api_version]() -> ApiResult<std::vector<Resource>> {
      KSTAGE_TRY(Arrive({.type = ApiCall::Type::kDiscover, .api_version = api_version}));
      return store_.catalog().ResourcesOf(api_version);
    });
  }

  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override {
    RoundTrip(query.resource->kind, std::move(reply),
              [this, query, limit, continue_token]() -> ApiResult<Page> {
                KSTAGE_TRY(Arrive(ApiCall::Type::kList, query, !continue_token.empty()));
                KSTAGE_ASSIGN(const StoredPage page,
                              ScanPage(store_, query, {limit, continue_token}));
                return page.For(query);
              });
  }

  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    WatchStream::OnEvent on_event, Reply<void> on_end) override {
    auto stream = std::make_shared<WatchStream>(executor_, faults_, random_, query,
                                                std::move(on_event), std::move(on_end));
    std::erase_if(streams_, [](const auto& weak) { return weak.expired(); });
    streams_.push_back(stream);
    After(faults_.LagFor(query.resource->kind).request,
          [this, weak = std::weak_ptr(stream), resource_version] {
            const auto alive = weak.lock();
            if (alive == nullptr || alive->stopped()) return;
            ApiResult<void> started = Arrive(ApiCall::Type::kWatch, alive->query(), true);
            if (started) started = alive->Start(store_, resource_version);
            if (!started) alive->End(std::move(started));
          });
    return std::make_unique<WatchHandle>(std::move(stream));
  }

  void Send(Request request, Reply<Value> reply) override {
    const std::string_view kind = request.resource->kind;
    RoundTrip(kind, std::move(reply),
              [this, request = std::move(request)] { return Serve(request); });
  }

  Faults& faults() override { return faults_; }
  int64_t writes() const override { return writes_; }

  void EndWatches(const ApiResult<void>& end) override {
    for (const auto& weak : streams_) {
      if (const auto stream = weak.lock()) stream->End(end);
    }
  }

  void CutOffAtWrite(int64_t n, Cut cut, Task on_cut) override {
    cut_at_ = writes_ + n;
    cut_ = cut;
    on_cut_ = std::move(on_cut);
  }

 private:
  template <typename F>
  void After(const LagRange& lag, F task) {
    if (cut_off_) return;
    const Duration delay = random_.Between(lag.low, lag.high);
    if (delay <= Duration::zero()) {
      executor_.Post(lifetime_.Guard(std::move(task)));
    } else {
      executor_.Schedule(SaturatingAdd(executor_.Now(), delay), lifetime_.Guard(std::move(task)));
    }
  }

  template <typename T, typename F>
  void RoundTrip(std::string_view kind, Reply<T> reply, F serve) {
    const Lag& lag = faults_.LagFor(kind);
    After(lag.request,
          [this, back = lag.reply, reply = std::move(reply), serve = std::move(serve)]() mutable {
            After(back, [reply = std::move(reply), answer = serve()]() mutable {
              reply(std::move(answer));
            });
          });
  }

  bool Happens(double rate) { return rate > 0 && random_.Chance(rate); }

  ApiResult<void> Arrive(const ApiCall& call) {
    if (faults_.on_call) {
      if (std::optional<ApiError> refusal = faults_.on_call(call))
        return Refusal(*std::move(refusal));
    }
    if (!Happens(faults_.error_rate)) return {};
    const uint64_t choice = random_.Below(3);
    if (choice == 0) return Refuse(500, "InternalError", "injected fault: internal error");
    if (choice == 1) return Refuse(503, "ServiceUnavailable", "injected fault: unavailable");
    return Refusal(ApiError{429, "TooManyRequests", "injected fault: too many requests", 1s});
  }

  ApiResult<void> Arrive(ApiCall::Type type, const Query& query, bool can_expire) {
    ApiCall call = CallAbout(type, *query.resource);
    call.query = &query;
    KSTAGE_TRY(Arrive(call));
    if (can_expire && Happens(faults_.gone_rate)) return Expired("injected fault: version expired");
    return {};
  }

  ApiResult<Value> Serve(const Request& request) {
    ApiCall call = CallAbout(ApiCall::Type::kSend, *request.resource);
    call.request = &request;
    const bool cuts = call.is_write() && writes_ + 1 == cut_at_;
    if (cuts && cut_ == Cut::kBeforeItLands) {
      CutOff();
      return Value();
    }
    if (call.is_write()) ++writes_;
    const bool dies = request.verb == Request::Verb::kDelete && Happens(faults_.half_delete_rate);
    ApiResult<Value> answer = Arrive(call).and_then([&] { return server_.Handle(request, dies); });
    if (cuts) CutOff();
    if (call.is_write() && Happens(faults_.lost_reply_rate)) {
      return Refuse(0, "", "injected fault: the reply was lost");
    }
    return answer;
  }

  void CutOff() {
    cut_off_ = true;
    lifetime_.Renew();
    StopWatches();
    if (on_cut_) executor_.Post(lifetime_.Guard(std::move(on_cut_)));
  }

  void StopWatches() {
    for (const auto& weak : streams_) {
      if (const auto stream = weak.lock()) stream->Stop();
    }
  }

  Executor& executor_;
  Store& store_;
  ApiServer& server_;
  Faults faults_;
  Random random_;
  std::vector<std::weak_ptr<WatchStream>> streams_;
  int64_t writes_ = 0;
  int64_t cut_at_ = 0;
  Cut cut_ = Cut::kBeforeItLands;
  Task on_cut_;
  bool cut_off_ = false;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<EmbeddedClient> MakeConnection(Executor& executor, Store& store, ApiServer& server,
                                               Faults faults, Random random) {
  return std::make_unique<Connection>(executor, store, server, std::move(faults), random);
}

}  // namespace kstage::embedded
