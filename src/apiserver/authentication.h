#pragma once

#include <memory>

#include "apiserver/tokens.h"
#include "cluster/embedded/server/authorizer.h"
#include "net/http_server.h"

namespace kstage::apiserver {

// The user as whom a request runs: the one that its certificate or token names, or the one that
// this user may impersonate and asks to.
ApiResult<std::shared_ptr<const embedded::User>> Authenticate(const ServerRequest& request,
                                                              const Tokens& tokens,
                                                              embedded::Authorizer& authorizer);

}  // namespace kstage::apiserver
