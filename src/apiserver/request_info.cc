#include "apiserver/request_info.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <span>

namespace kstage::apiserver {
namespace {

std::string NameSelectedBy(std::string_view field_selector) {
  for (std::string_view term : absl::StrSplit(field_selector, ',')) {
    if (!absl::ConsumePrefix(&term, "metadata.name=")) continue;
    absl::ConsumePrefix(&term, "=");
    return std::string(term);
  }
  return "";
}

std::string_view VerbFor(std::string_view method, const RequestInfo& info) {
  if (method == "POST") return "create";
  if (method == "PUT") return "update";
  if (method == "PATCH") return "patch";
  if (method == "DELETE") return info.name.empty() ? "deletecollection" : "delete";
  if (method != "GET" && method != "HEAD") return "";
  if (!info.name.empty()) return "get";
  return info.flag("watch") ? "watch" : "list";
}

}  // namespace

Result<RequestInfo> RequestInfo::Parse(std::string_view method, std::string_view target) {
  RequestInfo info{.verb = absl::AsciiStrToLower(method)};
  KSTAGE_ASSIGN(info.target, RequestTarget::Parse(target));
  std::span<const std::string> rest = info.target.segments;
  info.path = "/" + absl::StrJoin(rest, "/");
  const size_t prefix = info.path.starts_with("/api/") ? 2 : 3;
  if (rest.size() < prefix || (prefix == 3 && rest[0] != "apis")) return info;
  info.api_version = absl::StrJoin(rest.subspan(1, prefix - 1), "/");
  rest = rest.subspan(prefix);
  // The older way to ask for a watch.
  const bool watches = rest.size() > 1 && rest[0] == "watch" && method == "GET";
  if (watches) rest = rest.subspan(1);
  if (rest.size() > 1 && rest[0] == "namespaces") {
    info.ns = rest[1];
    info.in_namespace = rest.size() > 2 && rest[2] != "status" && rest[2] != "finalize";
    if (info.in_namespace) rest = rest.subspan(2);
  }
  if (rest.empty()) return info;
  info.resource = rest[0];
  if (rest.size() > 1) info.name = rest[1];
  if (rest.size() > 2) info.subresource = rest[2];
  info.overlong = rest.size() > (watches ? 2 : 3);
  info.verb = watches ? "watch" : VerbFor(method, info);
  if (info.verb == "list" || info.verb == "watch")
    info.selected_name = NameSelectedBy(info.target.First("fieldSelector"));
  return info;
}

bool RequestInfo::is_health_check() const {
  const std::vector<std::string>& parts = target.segments;
  return !parts.empty() && (parts[0] == "healthz" || parts[0] == "livez" || parts[0] == "readyz");
}

bool RequestInfo::flag(std::string_view name) const {
  const auto given = std::ranges::find(target.query, name, [](const auto& p) { return p.first; });
  return given != target.query.end() && given->second != "0" &&
         !absl::EqualsIgnoreCase(given->second, "false");
}

embedded::Access RequestInfo::access() const {
  if (!is_resource()) return {.verb = verb, .path = path};
  return {
      verb, GroupOf(api_version), resource, subresource, ns, name.empty() ? selected_name : name};
}

}  // namespace kstage::apiserver
