#pragma once

#include <memory>
#include <string>

#include "apiserver/encoder.h"
#include "apiserver/request_info.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/server/server_rules.h"
#include "net/http_server.h"

namespace kstage::apiserver {

// What all requests are served from.
struct Context {
  embedded::ServerRules& rules() const { return *server.served(); }

  Executor& executor;
  embedded::Store& store;
  embedded::ApiServer& server;
  Encoder encoder;
};

// A request that has been authenticated and authorised.
struct Inquiry {
  const ServerRequest& http;
  RequestInfo info;
  std::shared_ptr<const embedded::User> user;
  // Warnings that go with any answer to it.
  HttpHeaders reply_headers;
};

inline embedded::Refusal NoSuchResource() {
  return embedded::Refuse(404, "NotFound", "the server could not find the requested resource");
}

inline embedded::Refusal WrongMethod() {
  return embedded::NotAllowed("the server does not allow this method on the requested resource");
}

}  // namespace kstage::apiserver
