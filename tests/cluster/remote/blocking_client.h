#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/remote/remote_cluster.h"
#include "real/real_cluster.h"
#include "support/values.h"

namespace kstage::testing {

inline ResourcePtr ConfigMaps() {
  return std::make_shared<Resource>(Resource{"v1", "ConfigMap", "configmaps", true});
}

inline Request CreateConfigMap(const std::string& ns, const std::string& name) {
  return {.verb = Request::Verb::kCreate,
          .resource = ConfigMaps(),
          .ns = ns,
          .body = Value::Object().WithPath({"metadata", "name"}, name)};
}

// What a watch has reported so far.
struct WatchRecord {
  std::vector<WatchEvent> events;
  std::optional<ApiResult<void>> end;
  std::unique_ptr<Watch> watch;

  // Such as "+a ~a -a", without bookmarks.
  std::string Changes() const {
    std::string text;
    for (const auto& [type, object] : events) {
      if (type == WatchEvent::Type::kBookmark) continue;
      text += fmt::format("{}{}{}", text.empty() ? "" : " ", "+~-"[static_cast<int>(type)],
                          object["metadata"]["name"].str());
    }
    return text;
  }
};

// A RemoteCluster whose calls run the loop until they are answered.
struct BlockingClient {
  BlockingClient(EventLoop& loop, ClientConfig config)
      : loop(loop), cluster(loop, std::move(config)) {}

  ApiResult<Value> Send(const Request& request) {
    return Await<ApiResult<Value>>(loop, [&](const auto& reply) { cluster.Send(request, reply); });
  }

  ApiResult<Page> List(const Query& query, int limit = 0, const std::string& token = "") {
    return Await<ApiResult<Page>>(
        loop, [&](const auto& reply) { cluster.List(query, limit, token, reply); });
  }

  ApiResult<std::vector<Resource>> Discover(const std::string& api_version) {
    return Await<ApiResult<std::vector<Resource>>>(
        loop, [&](const auto& reply) { cluster.Discover(api_version, reply); });
  }

  std::unique_ptr<WatchRecord> Record(const Query& query, const std::string& version) {
    auto record = std::make_unique<WatchRecord>();
    record->watch = cluster.StartWatch(
        query, version, [&r = *record](const WatchEvent& event) { r.events.push_back(event); },
        [&r = *record](ApiResult<void> end) { r.end = std::move(end); });
    return record;
  }

  ApiResult<Value> UserInfo(const std::string& impersonate = "") {
    const Resource reviews{"authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews"};
    return Send({.verb = Request::Verb::kCreate,
                 .resource = std::make_shared<Resource>(reviews),
                 .body = Value::Object(),
                 .impersonate = impersonate})
        .transform([](const Value& review) { return review["status"]["userInfo"]; });
  }

  // The name under which the server knows us, or else the error's message.
  std::string WhoAmI() {
    const ApiResult<Value> info = UserInfo();
    return info ? std::string((*info)["username"].str()) : info.error().message;
  }

  EventLoop& loop;
  RemoteCluster cluster;
};

}  // namespace kstage::testing
