#include "cluster/remote/api_requests.h"

#include "net/url.h"
#include "value/json.h"

namespace kstage {
namespace {

std::unexpected<ApiError> BadRequest(std::string message) {
  return std::unexpected(ApiError{400, "BadRequest", std::move(message)});
}

// The server decodes a path before it splits it, so escaping a slash is not enough.
ApiResult<void> AppendSegment(std::string_view what, std::string_view text, std::string& path) {
  if (text.empty() || text == "." || text == ".." || text.contains('/') || text.contains('%')) {
    return BadRequest(fmt::format("{:?} is not a valid {}", text, what));
  }
  path += '/';
  AppendPercentEncoded(text, path);
  return {};
}

void AppendParameter(std::string_view name, std::string_view value, std::string& target) {
  if (value.empty()) return;
  target.append(target.contains('?') ? "&" : "?").append(name).append("=");
  AppendPercentEncoded(value, target);
}

ApiResult<std::string> VersionPath(std::string_view api_version) {
  std::string path;
  path.reserve(160);
  path = "/api";
  if (const size_t slash = api_version.find('/'); slash != std::string_view::npos) {
    path = "/apis";
    KSTAGE_TRY(AppendSegment("API group", api_version.substr(0, slash), path));
    api_version.remove_prefix(slash + 1);
  }
  KSTAGE_TRY(AppendSegment("API version", api_version, path));
  return path;
}

ApiResult<std::string> CollectionPath(const Resource& resource, std::string_view ns) {
  KSTAGE_ASSIGN(std::string path, VersionPath(resource.api_version));
  if (resource.namespaced && !ns.empty()) {
    path += "/namespaces";
    KSTAGE_TRY(AppendSegment("namespace", ns, path));
  }
  KSTAGE_TRY(AppendSegment("resource", resource.plural, path));
  return path;
}

ApiResult<HttpRequest> QueryRequest(const Query& query) {
  KSTAGE_ASSIGN(std::string target, CollectionPath(*query.resource, query.ns));
  AppendParameter("labelSelector", query.label_selector, target);
  AppendParameter("fieldSelector", query.field_selector, target);
  return HttpRequest{.target = std::move(target)};
}

std::string_view MethodOf(Request::Verb verb) {
  switch (verb) {
    case Request::Verb::kGet:
      return "GET";
    case Request::Verb::kCreate:
      return "POST";
    case Request::Verb::kUpdate:
      return "PUT";
    case Request::Verb::kPatch:
      return "PATCH";
    case Request::Verb::kDelete:
      return "DELETE";
  }
  std::unreachable();
}

std::string_view ContentTypeOf(const Request& request) {
  if (request.verb != Request::Verb::kPatch) return "application/json";
  switch (request.patch_type) {
    case PatchType::kJson:
      return "application/json-patch+json";
    case PatchType::kMerge:
      return "application/merge-patch+json";
    case PatchType::kStrategic:
      return "application/strategic-merge-patch+json";
    case PatchType::kApply:
      return "application/apply-patch+yaml";
  }
  std::unreachable();
}

ApiResult<std::string> ObjectPath(const Request& request) {
  if (request.resource->namespaced && request.ns.empty()) {
    return BadRequest(fmt::format("a {} needs a namespace", request.resource->kind));
  }
  KSTAGE_ASSIGN(std::string path, CollectionPath(*request.resource, request.ns));
  if (request.verb == Request::Verb::kCreate && request.subresource.empty()) return path;
  KSTAGE_TRY(AppendSegment("name", request.name, path));
  if (!request.subresource.empty()) {
    KSTAGE_TRY(AppendSegment("subresource", request.subresource, path));
  }
  return path;
}

}  // namespace

ApiResult<HttpRequest> DiscoveryRequest(const std::string& api_version) {
  KSTAGE_ASSIGN(std::string path, VersionPath(api_version));
  return HttpRequest{.target = std::move(path)};
}

ApiResult<HttpRequest> ListRequest(const Query& query, int limit,
                                   const std::string& continue_token) {
  KSTAGE_ASSIGN(HttpRequest http, QueryRequest(query));
  if (limit > 0) AppendParameter("limit", std::to_string(limit), http.target);
  AppendParameter("continue", continue_token, http.target);
  return http;
}

ApiResult<HttpRequest> WatchRequest(const Query& query, const std::string& resource_version,
                                    Duration timeout) {
  KSTAGE_ASSIGN(HttpRequest http, QueryRequest(query));
  AppendParameter("watch", "true", http.target);
  AppendParameter("allowWatchBookmarks", "true", http.target);
  AppendParameter("resourceVersion", resource_version, http.target);
  AppendParameter("timeoutSeconds", std::to_string(timeout / 1s), http.target);
  return http;
}

ApiResult<HttpRequest> ObjectRequest(const Request& request) {
  HttpRequest http{.method = std::string(MethodOf(request.verb))};
  KSTAGE_ASSIGN(http.target, ObjectPath(request));
  http.headers.reserve(5);
  if (!request.impersonate.empty()) {
    http.headers.emplace_back("impersonate-user", request.impersonate);
    if (!CheckHeaders(http.headers)) {
      return BadRequest(fmt::format("{:?} is not a valid user name", request.impersonate));
    }
  }
  const bool deleting = request.verb == Request::Verb::kDelete;
  if (request.verb == Request::Verb::kGet || (deleting && request.body.is_null())) return http;
  http.headers.emplace_back("content-type", ContentTypeOf(request));
  http.body.reserve(1024);
  AppendJson(request.body, http.body);
  if (deleting) return http;
  AppendParameter("fieldManager", request.field_manager.empty() ? "kstage" : request.field_manager,
                  http.target);
  if (request.verb == Request::Verb::kPatch && request.patch_type == PatchType::kApply &&
      request.force) {
    AppendParameter("force", "true", http.target);
  }
  return http;
}

}  // namespace kstage
