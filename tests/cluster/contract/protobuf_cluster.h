#pragma once

#include "cluster/remote/remote_cluster.h"

namespace kstage::testing {

// Speaks protobuf wherever a typed Go client would, and JSON elsewhere.
class ProtobufCluster final : public Cluster {
 public:
  ProtobufCluster(EventLoop& loop, const ClientConfig& config)
      : json_(loop, config), client_(loop, config) {}

  void ListApiVersions(Reply<std::vector<std::string>> reply) override {
    json_.ListApiVersions(std::move(reply));
  }
  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override {
    json_.Discover(api_version, std::move(reply));
  }
  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override;
  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override;
  void Send(Request request, Reply<Value> reply) override;

 private:
  RemoteCluster json_;
  ApiClient client_;
};

}  // namespace kstage::testing
