#pragma once

#include "cluster/remote/api_client.h"
#include "net/http_server.h"

namespace kstage::gateway {

// Answers with what the API server answers to the client's user. If that cannot be reached, it is a
// 502. The client must outlive the reply.
HttpReply Forward(ApiClient& client, const HttpRequest& request);

}  // namespace kstage::gateway
