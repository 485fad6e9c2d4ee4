#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "cluster/cluster.h"
#include "cluster/remote/authority_file.h"
#include "cluster/remote/client_config.h"
#include "cluster/remote/credential_cache.h"
#include "net/http_client.h"

namespace kstage {

// HTTP to an API server as one user. If the server rejects a credential and its source has another,
// the request is sent once more: a rejected request has had no effect. Each distinct warning of the
// server is logged once. A server that has just started forbids everything until it has read its
// roles, so a 403 from one that has only just begun to answer again is passed on as 429.
//
// Callbacks never run inside a call, may destroy the client, and do not run after that.
class ApiClient {
 public:
  struct Call;

  ApiClient(EventLoop& loop, ClientConfig config);

  const std::string& server() const { return server_; }

  // Answers with the body of a success. An error in place of a request is passed on to `reply`.
  void Send(ApiResult<HttpRequest> request, Reply<std::string> reply);

  // The body of a success goes to `on_data` instead, for at most `lifetime`. Dropping the result
  // ends the stream with no further callback, which is allowed inside one.
  std::shared_ptr<Call> Stream(ApiResult<HttpRequest> request, Duration lifetime,
                               HttpExchange::OnData on_data, Reply<std::string> on_end);

  // For a go-between: the request gets nothing but our credentials, and any answer other than 401
  // is given as it came. With `on_data`, a success is streamed for as long as it lasts.
  std::shared_ptr<Call> Relay(HttpRequest request, Reply<HttpResponse> reply,
                              HttpExchange::OnHead on_head = {}, HttpExchange::OnData on_data = {});
  // Likewise for a request to change protocols. It gives the connection, with the answer unread.
  std::shared_ptr<Call> Upgrade(HttpRequest request, Reply<std::unique_ptr<ByteStream>> reply);

 private:
  using CallPtr = std::shared_ptr<Call>;

  Result<> UseIdentity(const TlsIdentity& identity);
  Result<> UseAuthorities(const std::string& pem);
  void NoteAnswer(bool answered);
  void Begin(const CallPtr& call, ApiResult<HttpRequest> request);
  void Transmit(const CallPtr& call);
  void OnResponse(const CallPtr& call, Result<HttpResponse> response);
  ApiError NoCredential(const Error& cause) const;
  void LogWarnings(const HttpHeaders& headers);

  EventLoop& loop_;
  ClientConfig config_;
  std::string server_;
  std::string user_agent_;
  Result<std::unique_ptr<HttpClient>> http_;
  CredentialCache credentials_;
  std::optional<AuthorityFile> authority_file_;
  bool silent_ = false;
  Time starting_until_ = Time::min();  // On the steady clock.
  std::set<std::string> logged_warnings_;
  Lifetime lifetime_;
};

}  // namespace kstage
