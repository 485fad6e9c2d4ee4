#pragma once

#include <memory>

#include "base/random.h"
#include "cluster/cluster.h"
#include "cluster/remote/api_client.h"
#include "cluster/remote/client_config.h"
#include "net/event_loop.h"

namespace kstage {

class EchoParser;

// A real API server. It connects on the first request, and again after a connection is lost.
// A request that is rejected with 401 is repeated once if there is a newer credential.
class RemoteCluster final : public Cluster {
 public:
  RemoteCluster(EventLoop& loop, ClientConfig config);

  // Its URL, for messages.
  const std::string& server() const { return client_.server(); }

  void ListApiVersions(Reply<std::vector<std::string>> reply) override;
  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override;
  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override;
  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override;
  void Send(Request request, Reply<Value> reply) override;

 private:
  ApiResult<Value> ParseAnswer(const ApiResult<std::string>& body, std::string_view kind_suffix,
                               bool keep_managed_fields = false) const;

  ApiClient client_;
  std::shared_ptr<EchoParser> parser_;
  Random random_{Random::SeedFromSystem()};
  Lifetime lifetime_;
};

}  // namespace kstage
