#include "cluster/remote/api_client.h"

#include <absl/strings/str_replace.h>

#include "base/log.h"
#include "base/version.h"
#include "cluster/remote/api_responses.h"

namespace kstage {

struct ApiClient::Call {
  HttpRequest request;
  Reply<std::string> reply;
  HttpExchange::OnData on_data;
  Duration lifetime{};
  std::unique_ptr<HttpStream> stream;
  int credential_generation = 0;
  bool repeated = false;
  // Of one that is relayed.
  Reply<HttpResponse> verbatim;
  HttpExchange::OnHead on_head;
  Reply<std::unique_ptr<ByteStream>> upgraded;
  std::unique_ptr<Dialer> dialer;
};

namespace {

constexpr size_t kMostWarnings = 200;
constexpr Duration kTimeToReadRoles = 10s;

// Makes a callback that is given the call. A stream or an upgrade belongs to its caller, who may
// have dropped it by then; any other call belongs to the callback.
template <typename F>
auto WithCall(const std::shared_ptr<ApiClient::Call>& call, F callback) {
  return [weak = std::weak_ptr(call), owned = call->on_data || call->upgraded ? nullptr : call,
          callback = std::move(callback)](auto&&... args) mutable {
    if (const auto alive = weak.lock()) callback(alive, std::forward<decltype(args)>(args)...);
  };
}

Result<std::unique_ptr<HttpClient>> NewHttpClient(EventLoop& loop, const ClientConfig& config) {
  Route route{
      .server = config.server, .tls_server_name = config.tls_server_name, .proxy = config.proxy};
  if (config.server.scheme == "https") {
    KSTAGE_ASSIGN(route.tls, TlsContext::ForClient(config.trust, config.credential.identity));
  }
  if (config.proxy && config.proxy->scheme == "https") {
    TlsTrust trust = config.trust;
    trust.also_system = true;
    KSTAGE_ASSIGN(route.proxy_tls, TlsContext::ForClient(trust));
  }
  return std::make_unique<HttpClient>(loop, std::move(route), config.limits);
}

}  // namespace

ApiClient::ApiClient(EventLoop& loop, ClientConfig config)
    : loop_(loop),
      config_(std::move(config)),
      server_(config_.server.ToString()),
      user_agent_(fmt::format("kstage/{}", Version())),
      http_(NewHttpClient(loop, config_)),
      credentials_(loop, config_.credential, config_.sources,
                   [this](const TlsIdentity& identity) { return UseIdentity(identity); }) {
  if (config_.authority_file.empty() || config_.server.scheme != "https") return;
  authority_file_.emplace(loop, config_.authority_file, config_.sources.reread_interval,
                          std::bind_front(&ApiClient::UseAuthorities, this));
}

Result<> ApiClient::UseAuthorities(const std::string& pem) {
  if (pem == config_.trust.authorities) return {};
  std::string old = std::exchange(config_.trust.authorities, pem);
  Result<> used = UseIdentity(credentials_.identity());
  if (!used) config_.trust.authorities = std::move(old);
  return used;
}

Result<> ApiClient::UseIdentity(const TlsIdentity& identity) {
  KSTAGE_ASSIGN(TlsContext tls, TlsContext::ForClient(config_.trust, identity));
  if (http_) (*http_)->ChangeTls(std::move(tls));
  return {};
}

void ApiClient::Send(ApiResult<HttpRequest> request, Reply<std::string> reply) {
  Begin(std::make_shared<Call>(Call{.reply = std::move(reply)}), std::move(request));
}

std::shared_ptr<ApiClient::Call> ApiClient::Stream(ApiResult<HttpRequest> request,
                                                   Duration lifetime, HttpExchange::OnData on_data,
                                                   Reply<std::string> on_end) {
  auto call = std::make_shared<Call>(
      Call{.reply = std::move(on_end), .on_data = std::move(on_data), .lifetime = lifetime});
  Begin(call, std::move(request));
  return call;
}

std::shared_ptr<ApiClient::Call> ApiClient::Relay(HttpRequest request, Reply<HttpResponse> reply,
                                                  HttpExchange::OnHead on_head,
                                                  HttpExchange::OnData on_data) {
  auto call = std::make_shared<Call>(Call{.on_data = std::move(on_data),
                                          .lifetime = Duration::max(),
                                          .verbatim = std::move(reply),
                                          .on_head = std::move(on_head)});
  call->reply = [&to = call->verbatim](const ApiResult<std::string>& failure) {
    to(std::unexpected(failure.error()));
  };
  Begin(call, std::move(request));
  return call;
}

std::shared_ptr<ApiClient::Call> ApiClient::Upgrade(HttpRequest request,
                                                    Reply<std::unique_ptr<ByteStream>> reply) {
  auto call = std::make_shared<Call>(Call{.upgraded = std::move(reply)});
  call->reply = [&to = call->upgraded](const ApiResult<std::string>& failure) {
    to(std::unexpected(failure.error()));
  };
  Begin(call, std::move(request));
  return call;
}

void ApiClient::Begin(const CallPtr& call, ApiResult<HttpRequest> request) {
  if (!http_) request = std::unexpected(NoCredential(http_.error()));
  if (!request) {
    loop_.Post(lifetime_.Guard(WithCall(call, [error = request.error()](const CallPtr& failed) {
      failed->reply(std::unexpected(error));
    })));
    return;
  }
  call->request = *std::move(request);
  HttpHeaders& headers = call->request.headers;
  if (FindHeader(headers, "impersonate-user").empty()) headers.append_range(config_.impersonation);
  if (!call->verbatim && !call->upgraded) {
    headers.emplace_back("accept", "application/json");
    headers.emplace_back("user-agent", user_agent_);
  }
  if (credentials_.fresh()) return Transmit(call);
  credentials_.Renew(WithCall(call, [this](const CallPtr& waiting, const Result<>& renewed) {
    if (renewed) return Transmit(waiting);
    waiting->reply(std::unexpected(NoCredential(renewed.error())));
  }));
}

void ApiClient::Transmit(const CallPtr& call) {
  HttpRequest request = credentials_.renewable() ? call->request : std::move(call->request);
  if (!credentials_.authorization().empty()) {
    request.headers.emplace_back("authorization", credentials_.authorization());
  }
  call->credential_generation = credentials_.generation();
  if (call->upgraded) {
    call->dialer = (*http_)->Upgrade(
        std::move(request), WithCall(call, [](const CallPtr& open, Result<Dialed> dialed) {
          if (!dialed)
            return open->reply(std::unexpected(ApiError{.message = dialed.error().message}));
          open->upgraded(std::move(dialed->stream));
        }));
    return;
  }
  auto on_end = WithCall(call, std::bind_front(&ApiClient::OnResponse, this));
  if (!call->on_data) return (*http_)->Send(std::move(request), std::move(on_end));
  call->stream = (*http_)->Stream(std::move(request), call->lifetime,
                                  WithCall(call,
                                           [this](const CallPtr& open, std::string_view bytes) {
                                             NoteAnswer(true);
                                             open->on_data(bytes);
                                           }),
                                  std::move(on_end));
  if (!call->on_head) return;
  call->stream->TellOfHead(
      WithCall(call, [](const CallPtr& open, const HttpResponse& head) { open->on_head(head); }));
}

void ApiClient::NoteAnswer(bool answered) {
  if (silent_ && answered) starting_until_ = loop_.SteadyNow() + kTimeToReadRoles;
  silent_ = !answered;
  if (silent_ && authority_file_) authority_file_->ReadSoon();
}

void ApiClient::OnResponse(const CallPtr& call, Result<HttpResponse> response) {
  NoteAnswer(response.has_value());
  if (!response) return call->reply(std::unexpected(ApiError{.message = response.error().message}));
  if (call->verbatim && response->status != 401) return call->verbatim(*std::move(response));
  LogWarnings(response->headers);
  if (response->ok()) return call->reply(std::move(response->body));
  ApiError error = ErrorOfResponse(*response, server_);
  if (error.code == 403 && loop_.SteadyNow() < starting_until_) error.code = 429;
  if (error.code != 401) return call->reply(std::unexpected(std::move(error)));

  error.message = fmt::format("{} did not accept the credentials of {}", server_, config_.origin);
  if (!credentials_.renewable() || std::exchange(call->repeated, true)) {
    return call->reply(std::unexpected(std::move(error)));
  }
  if (call->credential_generation != credentials_.generation()) return Transmit(call);
  credentials_.Renew(WithCall(call, [this, error](const CallPtr& denied, const Result<>& renewed) {
    if (denied->credential_generation != credentials_.generation()) return Transmit(denied);
    denied->reply(std::unexpected(renewed ? error : NoCredential(renewed.error())));
  }));
}

ApiError ApiClient::NoCredential(const Error& cause) const {
  return {.message = fmt::format("cannot get credentials for {} from {}: {}", server_,
                                 config_.origin, cause.message)};
}

void ApiClient::LogWarnings(const HttpHeaders& headers) {
  constexpr std::string_view kStart = "299 - \"";
  for (const auto& [name, value] : headers) {
    if (name != "warning" || !value.starts_with(kStart) || !value.ends_with('"')) continue;
    if (logged_warnings_.size() >= kMostWarnings || !logged_warnings_.insert(value).second)
      continue;
    const std::string quoted = value.substr(kStart.size(), value.size() - kStart.size() - 1);
    Log(LogLevel::kWarning, "the API server warns: {}",
        absl::StrReplaceAll(quoted, {{"\\\"", "\""}, {"\\\\", "\\"}}));
  }
}

}  // namespace kstage
