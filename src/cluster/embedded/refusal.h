#pragma once

#include <fmt/format.h>

#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "cluster/cluster.h"

// The answers with which an API server turns a request down.
namespace kstage::embedded {

using Refusal = std::unexpected<ApiError>;

inline Refusal Refuse(int code, std::string reason, std::string message) {
  return Refusal(
      ApiError{.code = code, .reason = std::move(reason), .message = std::move(message)});
}

inline Refusal BadRequest(std::string message) {
  return Refuse(400, "BadRequest", std::move(message));
}

inline Refusal Forbidden(std::string message) {
  return Refuse(403, "Forbidden", std::move(message));
}

inline Refusal NotFound(std::string_view plural, std::string_view name) {
  return Refuse(404, "NotFound", fmt::format("{} {:?} not found", plural, name));
}

// Without a reason, as no handler is there to give one.
inline Refusal NotServed(const Resource& resource) {
  return Refuse(404, "",
                fmt::format("{} does not serve {}", resource.api_version, resource.plural));
}

inline Refusal NotAllowed(std::string message) {
  return Refuse(405, "MethodNotAllowed", std::move(message));
}

inline Refusal Conflict(const Request& request, std::string_view why) {
  return Refuse(
      409, "Conflict",
      fmt::format("conflict on {} {:?}: {}", request.resource->plural, request.name, why));
}

inline Refusal Expired(std::string message) { return Refuse(410, "Expired", std::move(message)); }

inline Refusal Invalid(std::string_view kind, std::string_view name, std::string_view why) {
  return Refuse(422, "Invalid", fmt::format("{} {:?} is invalid: {}", kind, name, why));
}

// The real server gives this, without a reason, for some mistakes of the client too.
inline Refusal ServerError(std::string message) { return Refuse(500, "", std::move(message)); }

}  // namespace kstage::embedded
