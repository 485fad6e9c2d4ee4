#pragma once

#include <string>

#include "cluster/cluster.h"
#include "net/http_message.h"

// The HTTP form of API requests. Names come from objects, so they are escaped, and one that the
// server would read as more or less than one path segment fails with 400 without being sent.
namespace kstage {

ApiResult<HttpRequest> DiscoveryRequest(const std::string& api_version);
ApiResult<HttpRequest> ListRequest(const Query& query, int limit,
                                   const std::string& continue_token);
// The server ends the watch after `timeout`.
ApiResult<HttpRequest> WatchRequest(const Query& query, const std::string& resource_version,
                                    Duration timeout);
ApiResult<HttpRequest> ObjectRequest(const Request& request);

}  // namespace kstage
