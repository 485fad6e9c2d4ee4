#pragma once

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "cluster/cluster.h"
#include "validation/field.h"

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

// As in `deployments.apps "web"`.
std::string Subject(const Resource& resource, std::string_view name);
// With a `why` such as "not found" after the subject, and with the object in its details.
Refusal RefuseAbout(int code, std::string reason, const Resource& resource, std::string_view name,
                    std::string_view why);

inline Refusal NotFound(const Resource& resource, std::string_view name) {
  return RefuseAbout(404, "NotFound", resource, name, "not found");
}

inline Refusal Forbidden(const Resource& resource, std::string_view name, std::string_view why) {
  return RefuseAbout(403, "Forbidden", resource, name, fmt::format("is forbidden: {}", why));
}

// Without a reason, as no handler is there to give one.
inline Refusal NotServed(const Resource& resource) {
  return Refuse(404, "",
                fmt::format("{} does not serve {}", resource.api_version, resource.plural));
}

inline Refusal NotAllowed(std::string message) {
  return Refuse(405, "MethodNotAllowed", std::move(message));
}

Refusal Conflict(const Request& request, std::string_view why);

inline Refusal Expired(std::string message) { return Refuse(410, "Expired", std::move(message)); }

inline Refusal Invalid(std::string_view kind, std::string_view name, std::string_view why) {
  return Refuse(422, "Invalid", fmt::format("{} {:?} is invalid: {}", kind, name, why));
}

Refusal Invalid(const KindRef& kind, std::string_view name, const validation::FieldErrors& errors);
// For one fault, which `report` puts on the field of that path.
Refusal Invalid(const KindRef& kind, std::string_view name, std::string path, const Value& value,
                absl::FunctionRef<void(const validation::Field&)> report);
// Adds a cause to the details.
Refusal Because(Refusal refusal, std::string_view reason, std::string_view message,
                std::string_view field = "");

// The real server gives this, without a reason, for some mistakes of the client too.
inline Refusal ServerError(std::string message) { return Refuse(500, "", std::move(message)); }

}  // namespace kstage::embedded
