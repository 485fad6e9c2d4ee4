#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cluster/cluster.h"
#include "net/http_message.h"

// What an API server's answers mean.
namespace kstage {

// For an answer that is not a success, be it the API server's or that of something on the way.
ApiError ErrorOfResponse(const HttpResponse& response, std::string_view server);

// For a success that does not hold what was asked for. The request may have taken effect, so
// the code is 0; a reason tells it from no answer at all.
ApiError UnreadableAnswer(std::string_view server, std::string_view why);

// From an APIGroupList.
std::vector<std::string> ApiVersionsOf(const Value& groups);
// From an APIResourceList.
std::vector<Resource> ResourcesOf(const Value& list, const std::string& api_version);
Page PageOf(const Value& list, const Resource& resource);

// An ERROR event gives its error.
ApiResult<WatchEvent> WatchEventOf(const Value& event, std::string_view server);

}  // namespace kstage
