#include "gateway/injector.h"

#include <deque>
#include <utility>

#include "apiserver/encoder.h"
#include "base/log.h"
#include "gateway/bodies.h"
#include "net/url.h"
#include "value/json.h"

namespace kstage::gateway {
namespace {

constexpr std::string_view kTouchLabel = "gateway.kstage.dev/touched";

std::optional<ApiError> RefusalFor(Effect effect) {
  constexpr const char* kMessage = "a fault injected by kstage";
  if (effect == Effect::kTooManyRequests) return ApiError{429, "TooManyRequests", kMessage, 1s};
  if (effect == Effect::kServerError) return ApiError{500, "InternalError", kMessage};
  if (effect == Effect::kUnavailable) return ApiError{503, "ServiceUnavailable", kMessage};
  return std::nullopt;
}

// Sets or removes a label of the object that a write is for.
ServerRequest Touching(const ServerRequest& write, const apiserver::RequestInfo& info,
                       const Value& label) {
  ServerRequest touch = write;
  touch.method = "PATCH";
  touch.target.clear();
  const std::span<const std::string> path = info.target.segments;
  for (const std::string& segment : path.first(path.size() - (info.subresource.empty() ? 0 : 1)))
    AppendPercentEncoded(segment, touch.target.append("/"));
  touch.target += "?fieldManager=kstage-faults";
  std::erase_if(touch.headers,
                [](const auto& header) { return header.first.starts_with("content-"); });
  touch.headers.emplace_back("content-type", "application/merge-patch+json");
  touch.body =
      ToJson(Value().WithPath({"metadata", "labels"}, Value::Object({{kTouchLabel, label}})));
  return touch;
}

// Tells when the client has gone, or its answer is over.
class Presence final : public HttpFeed {
 public:
  Presence(Task on_room, Task on_gone)
      : on_room_(std::move(on_room)), on_gone_(std::move(on_gone)) {}
  ~Presence() override { on_gone_(); }

  void OnRoom() override { on_room_(); }

 private:
  Task on_room_;
  Task on_gone_;
};

}  // namespace

// One request on its way to the server, and its answer on the way back. A write's passage outlasts
// its client, so that what it made is known.
class Injector::Passage final : HttpOutlet {
 public:
  using Slot = std::list<std::unique_ptr<Passage>>::iterator;

  Passage(Injector& owner, Slot slot, ServerRequest request, Call call, std::optional<Fault> fault,
          HttpOutlet& client)
      : owner_(owner),
        slot_(slot),
        request_(std::move(request)),
        call_(std::move(call)),
        fault_(std::move(fault)),
        client_(&client) {}

  std::unique_ptr<HttpFeed> Start() {
    if (Has(Effect::kLateRequest)) {
      Strike(*fault_);
      next_.After(fault_->wait, [this] { Ask(request_); });
    } else if (Has(Effect::kCrashBefore)) {
      Strike(*fault_);
      client_->Abort();
    } else if (Has(Effect::kConflict)) {
      // A program may rightly wait for the event that comes with every real conflict. So the object
      // does change: it gets a label and loses it again. The 409 is then the server's own.
      touches_left_ = 2;
      Ask(Touching(request_, call_.info, "true"));
    } else {
      Ask(request_);
    }
    return std::make_unique<Presence>(
        [this] {
          if (feed_) feed_->OnRoom();
        },
        [this] { OnClientGone(); });
  }

 private:
  bool Has(Effect effect) const { return fault_ && fault_->effect == effect; }
  void Strike(const Fault& fault) const {
    if (owner_.hooks_.on_fault) owner_.hooks_.on_fault(fault);
  }

  void Ask(const ServerRequest& request) {
    if (call_.writes() && !std::exchange(in_flight_, true)) ++owner_.writes_in_flight_;
    feed_.reset();
    HttpReply reply = owner_.server_(request);
    if (auto* start = std::get_if<HttpFeed::Start>(&reply)) {
      feed_ = (*start)(*this);
    } else {
      auto* response = std::get_if<HttpResponse>(&reply);
      Respond(response != nullptr ? std::move(*response)
                                  : HttpResponse::Text(400, "this route needs an upgrade\n"));
    }
  }

  void OnClientGone() {
    client_ = nullptr;
    if (!in_flight_) owner_.passages_.erase(slot_);
  }

  void Respond(HttpResponse response) override {
    if (touches_left_ > 0) return AfterTouch(response);
    if (std::exchange(in_flight_, false)) {
      --owner_.writes_in_flight_;
      if (response.ok()) NoteWritten(response);
    }
    if (client_ == nullptr) return next_.After(0s, [this] { OnClientGone(); });
    if (response.ok() && (Has(Effect::kLostReply) || Has(Effect::kCrashAfter))) {
      Strike(*fault_);
      return client_->Abort();
    }
    if (Has(Effect::kConflict) && response.status == 409) Strike(*fault_);
    if (Has(Effect::kLateReply)) HoldBack(*fault_);
    Pass([this, response = std::move(response)]() mutable {
      client_->Respond(std::move(response));
    });
  }

  void AfterTouch(const HttpResponse& response) {
    --touches_left_;
    if (!response.ok()) {
      if (response.status != 404) {
        Log(LogLevel::kWarning, "cannot {} the label {} of {} {} for a conflict: status {}",
            touches_left_ > 0 ? "set" : "remove", kTouchLabel, call_.at.resource, call_.info.name,
            response.status);
      }
      touches_left_ = 0;
      fault_.reset();
    }
    next_.After(0s, [this] {
      Ask(touches_left_ > 0 ? Touching(request_, call_.info, Value()) : request_);
    });
  }

  void NoteWritten(const HttpResponse& response) {
    const Value object = ReadBody(response.body, EncodingOf(response.headers));
    owner_.names_.Of(object, call_.info.resource);
    if (owner_.hooks_.on_written) owner_.hooks_.on_written(call_, response.status, object);
  }

  void Begin(int status, const HttpHeaders& headers) override {
    if (in_flight_) {
      whole_ = {status, headers};
      return;
    }
    if (Has(Effect::kLateReply)) HoldBack(*fault_);
    Pass([this, status, headers] { client_->Begin(status, headers); });
    if (call_.at.verb != "watch" || owner_.dealer_.idle()) return;
    events_ = EncodingOf(headers);
    if (events_ == apiserver::Encoding::kYaml) events_.reset();
    if (events_ && fault_ && !Has(Effect::kLateRequest)) Disturb(*fault_);
  }

  void Write(std::string_view bytes) override {
    if (in_flight_) {
      whole_.body += bytes;
    } else if (!events_) {
      PassBytes(bytes);
    } else if (!cut_) {
      std::string_view rest = unfinished_.append(bytes);
      for (size_t size = 0; !cut_ && (size = SizeOfEvent(rest, *events_)) > 0;
           rest.remove_prefix(size))
        OnEvent(rest.substr(0, size));
      unfinished_.erase(0, unfinished_.size() - rest.size());
    }
  }

  void OnEvent(std::string_view event) {
    if (const Value object = ObjectOfEvent(event, *events_); !object.is_null()) {
      Occasion occasion{call_.at.program, std::string(kEventVerb), call_.at.resource,
                        owner_.names_.Of(object, call_.info.resource)};
      if (const auto fault = owner_.dealer_.Deal(occasion, PossibleEffects(kEventVerb, false)))
        Disturb(*fault);
    }
    if (!cut_) PassBytes(event);
  }

  // It takes effect between two events.
  void Disturb(const Fault& fault) {
    HoldBack(fault);
    if (fault.effect == Effect::kLateEvents) return;
    cut_ = true;
    std::string last;
    if (fault.effect == Effect::kWatchExpires) {
      const ApiError expired{410, "Expired",
                             "too old resource version: a fault injected by kstage"};
      apiserver::Encoder().AppendEvent("ERROR", apiserver::StatusOf(expired), *events_, last);
    }
    PassBytes(last);
    Pass([this] { client_->End(); });
  }

  void End() override {
    if (in_flight_) return Respond(std::exchange(whole_, {}));
    if (cut_) return;
    PassBytes(unfinished_);
    Pass([this] { client_->End(); });
  }

  void Abort() override {
    if (in_flight_)
      return Respond(apiserver::ResponseFor({502, "", "the server's answer broke off"}));
    if (!cut_) Pass([this] { client_->Abort(); });
  }

  bool congested() const override { return client_ != nullptr && client_->congested(); }

  void HoldBack(const Fault& fault) {
    Strike(fault);
    not_before_ = std::max(not_before_, owner_.executor_.SteadyNow() + fault.wait);
  }

  void PassBytes(std::string_view bytes) {
    if (!bytes.empty()) Pass([this, bytes = std::string(bytes)] { client_->Write(bytes); });
  }

  // To the client, in order.
  void Pass(Task task) {
    held_.emplace_back(not_before_, std::move(task));
    if (held_.size() == 1) Release();
  }

  void Release() {
    const Time now = owner_.executor_.SteadyNow();
    for (; !held_.empty() && held_.front().first <= now; held_.pop_front()) {
      if (client_ != nullptr) held_.front().second();
    }
    if (!held_.empty()) release_.After(held_.front().first - now, [this] { Release(); });
  }

  Injector& owner_;
  Slot slot_;
  ServerRequest request_;
  Call call_;
  std::optional<Fault> fault_;
  HttpOutlet* client_;  // Null once it has gone.
  int touches_left_ = 0;
  // Of a write, whose answer is gathered whole.
  bool in_flight_ = false;
  HttpResponse whole_;
  // Of a watch whose events can be told apart.
  std::optional<apiserver::Encoding> events_;
  std::string unfinished_;
  bool cut_ = false;
  Time not_before_ = Time::min();
  std::deque<std::pair<Time, Task>> held_;
  Timer next_{owner_.executor_};
  Timer release_{owner_.executor_};
  // Last, as it may use its outlet while it is destroyed.
  std::unique_ptr<HttpFeed> feed_;
};

Injector::Injector(Executor& executor, Orders orders, HttpServer::Handler server, Hooks hooks)
    : executor_(executor),
      dealer_(std::move(orders)),
      server_(std::move(server)),
      hooks_(std::move(hooks)) {}

Injector::~Injector() = default;

HttpReply Injector::Serve(const ServerRequest& request, std::string program) {
  Result<apiserver::RequestInfo> info =
      apiserver::RequestInfo::Parse(request.method, request.target);
  if (!info || !FindHeader(request.headers, "upgrade").empty()) return server_(request);
  Call call = names_.Describe(std::move(program), *std::move(info), request);
  std::optional<Fault> fault = dealer_.Deal(call.at, call.possible_effects());
  if (hooks_.on_call) hooks_.on_call(call);
  if (const std::optional<ApiError> refusal = fault ? RefusalFor(fault->effect) : std::nullopt) {
    if (hooks_.on_fault) hooks_.on_fault(*fault);
    return apiserver::ResponseFor(*refusal);
  }
  ServerRequest copy = request;
  // What is compressed cannot be looked into.
  if (call.writes() || call.at.verb == "watch")
    std::erase_if(copy.headers,
                  [](const auto& header) { return header.first == "accept-encoding"; });
  return [this, copy = std::move(copy), call = std::move(call),
          fault = std::move(fault)](HttpOutlet& client) mutable {
    const auto slot = passages_.emplace(passages_.end());
    *slot = std::make_unique<Passage>(*this, slot, std::move(copy), std::move(call),
                                      std::move(fault), client);
    return (*slot)->Start();
  };
}

}  // namespace kstage::gateway
