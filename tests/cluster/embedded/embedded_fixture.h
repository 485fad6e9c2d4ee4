#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/virtual_executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "kube/object.h"
#include "support/values.h"

namespace kstage::testing {

// An embedded cluster on a virtual clock, with one client and ways to wait for its answers.
struct EmbeddedWorld {
  struct Watched {
    std::unique_ptr<Watch> watch;
    std::vector<std::string> events;  // "+name", "~name" or "-name".
    std::optional<int> end;           // 200 for a clean one.
  };

  explicit EmbeddedWorld(EmbeddedOptions options = {}) : cluster(executor, options) {}

  ResourcePtr ResourceOf(const KindRef& kind) const {
    return std::make_shared<Resource>(*cluster.catalog().FindResource(kind));
  }

  Request MapRequest(Request::Verb verb, const std::string& name, const Value& body = {}) const {
    return {.verb = verb, .resource = maps, .ns = "default", .name = name, .body = body};
  }
  Request CreateMap(const std::string& name) const {
    return MapRequest(Request::Verb::kCreate, "", Value().WithPath({"metadata", "name"}, name));
  }
  Value Map(std::string_view name) const { return cluster.Get(maps->ref(), "default", name); }

  Value Load(std::string_view yaml) { return Must(cluster.Load(Yaml(yaml))); }
  void Settle() { executor.RunFor(0s); }

  template <typename T, typename F>
  ApiResult<T> Await(F call) {
    std::optional<ApiResult<T>> answer;
    call([&](ApiResult<T> result) { answer = std::move(result); });
    EXPECT_FALSE(answer) << "answered inside the call";
    executor.RunUntil([&] { return answer.has_value(); }, executor.Now() + 1h);
    return answer.value();
  }
  ApiResult<Value> Send(const Request& request) {
    return Await<Value>([&](auto reply) { client->Send(request, reply); });
  }
  ApiResult<Page> ListMaps(int limit = 0, const std::string& token = "") {
    return Await<Page>([&](auto reply) { client->List({.resource = maps}, limit, token, reply); });
  }

  std::unique_ptr<Watched> WatchFrom(const std::string& version, ResourcePtr resource = nullptr) {
    auto watched = std::make_unique<Watched>();
    watched->watch = client->StartWatch(
        {.resource = resource != nullptr ? std::move(resource) : maps}, version,
        [&seen = *watched](const WatchEvent& event) {
          seen.events.push_back("+~-"[static_cast<int>(event.type)] +
                                std::string(ObjectView(event.object).name()));
        },
        [&seen = *watched](const ApiResult<void>& end) {
          seen.end = end ? 200 : end.error().code;
        });
    Settle();
    return watched;
  }

  VirtualExecutor executor;
  EmbeddedCluster cluster;
  std::unique_ptr<EmbeddedClient> client = cluster.Connect();
  ResourcePtr maps = ResourceOf({"v1", "ConfigMap"});
};

}  // namespace kstage::testing
