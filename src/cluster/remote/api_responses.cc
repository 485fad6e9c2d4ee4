#include "cluster/remote/api_responses.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/text.h"
#include "value/json.h"

namespace kstage {
namespace {

// Whatever a server asks for, a client should try again within the hour.
Duration RetryDelay(int64_t seconds) { return std::clamp<int64_t>(seconds, 0, 3600) * 1s; }

ApiError ErrorOfStatus(const Value& status, int code) {
  ApiError error{code, std::string(status["reason"].str()), std::string(status["message"].str())};
  error.details = status["details"];
  if (const Value& seconds = status["details"]["retryAfterSeconds"]; seconds.is_int()) {
    error.retry_after = RetryDelay(seconds.integer());
  }
  return error;
}

bool Contains(const Value& list, const Value& item) {
  return std::ranges::contains(list.items(), item);
}

Resource ResourceOf(const Value& entry, const std::string& api_version) {
  Resource resource{.api_version = api_version,
                    .kind = std::string(entry["kind"].str()),
                    .plural = std::string(entry["name"].str()),
                    .namespaced = entry["namespaced"].boolean(),
                    .listable = Contains(entry["verbs"], "list"),
                    .watchable = Contains(entry["verbs"], "watch")};
  for (const Value& name : entry["shortNames"].items()) {
    resource.short_names.emplace_back(name.str());
  }
  return resource;
}

}  // namespace

ApiError ErrorOfResponse(const HttpResponse& response, std::string_view server) {
  const Value body = ParseJson(response.body).value_or(Value());
  ApiError error = ErrorOfStatus(body["kind"] == "Status" ? body : Value(), response.status);
  if (error.message.empty()) {
    const std::string_view location = FindHeader(response.headers, "location");
    const std::string_view text =
        absl::StripAsciiWhitespace(location.empty() ? response.body : location);
    error.message = fmt::format("{} answered with status {}{}{}", server, response.status,
                                text.empty() ? "" : ": ", Printable(text.substr(0, 200)));
  }
  if (int64_t seconds = 0;
      absl::SimpleAtoi(FindHeader(response.headers, "retry-after"), &seconds)) {
    error.retry_after = RetryDelay(seconds);
  }
  return error;
}

ApiError UnreadableAnswer(std::string_view server, std::string_view why) {
  return {.reason = "Unreadable",
          .message = fmt::format("{} does not answer like an API server: {}", server, why)};
}

std::vector<std::string> ApiVersionsOf(const Value& groups) {
  std::vector<std::string> versions = {"v1"};
  for (const Value& group : groups["groups"].items()) {
    const Value& preferred = group["preferredVersion"]["groupVersion"];
    if (preferred.is_string()) versions.emplace_back(preferred.str());
    for (const Value& version : group["versions"].items()) {
      if (version["groupVersion"] != preferred)
        versions.emplace_back(version["groupVersion"].str());
    }
  }
  return versions;
}

std::vector<Resource> ResourcesOf(const Value& list, const std::string& api_version) {
  const std::span<const Value> entries = list["resources"].items();
  const auto served = [&](const std::string& name) {
    return std::ranges::any_of(entries, [&](const Value& e) { return e["name"].str() == name; });
  };
  std::vector<Resource> resources;
  for (const Value& entry : entries) {
    if (entry["name"].str().contains('/')) continue;
    Resource& resource = resources.emplace_back(ResourceOf(entry, api_version));
    resource.has_status = served(resource.plural + "/status");
    resource.has_scale = served(resource.plural + "/scale");
  }
  return resources;
}

Page PageOf(const Value& list, const Resource& resource) {
  Page page{.resource_version = std::string(list["metadata"]["resourceVersion"].str()),
            .continue_token = std::string(list["metadata"]["continue"].str())};
  const Value api_version = resource.api_version;
  const Value kind = resource.kind;
  page.items.reserve(list["items"].size());
  for (const Value& item : list["items"].items()) {
    page.items.push_back(item.With("apiVersion", api_version).With("kind", kind));
  }
  return page;
}

ApiResult<WatchEvent> WatchEventOf(const Value& event, std::string_view server) {
  const std::string_view type = event["type"].str();
  const Value& object = event["object"];
  if (object.is_object()) {
    if (type == "MODIFIED") return WatchEvent{WatchEvent::Type::kModified, object};
    if (type == "ADDED") return WatchEvent{WatchEvent::Type::kAdded, object};
    if (type == "DELETED") return WatchEvent{WatchEvent::Type::kDeleted, object};
    if (type == "BOOKMARK") return WatchEvent{WatchEvent::Type::kBookmark, object};
    if (type == "ERROR") {
      // A code of 0 would say that there was no answer.
      const auto code = static_cast<int>(object["code"].integer());
      ApiError error = ErrorOfStatus(object, code == 0 ? 500 : code);
      if (error.message.empty())
        error.message = fmt::format("{} ended a watch with an error", server);
      return std::unexpected(std::move(error));
    }
  }
  return std::unexpected(UnreadableAnswer(server, "a watch sent something that is not an event"));
}

}  // namespace kstage
