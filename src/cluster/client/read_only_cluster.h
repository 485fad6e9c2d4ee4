#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/executor.h"
#include "cluster/cluster.h"

namespace kstage {

// Passes reads on, and refuses every write before it leaves the process.
class ReadOnlyCluster final : public Cluster {
 public:
  ReadOnlyCluster(Executor& executor, std::unique_ptr<Cluster> cluster)
      : executor_(executor), cluster_(std::move(cluster)) {}

  void ListApiVersions(Reply<std::vector<std::string>> reply) override {
    cluster_->ListApiVersions(std::move(reply));
  }
  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override {
    cluster_->Discover(api_version, std::move(reply));
  }
  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override {
    cluster_->List(query, limit, continue_token, std::move(reply));
  }
  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override {
    return cluster_->StartWatch(query, resource_version, std::move(on_event), std::move(on_end));
  }
  void Send(Request request, Reply<Value> reply) override {
    if (request.verb == Request::Verb::kGet) {
      return cluster_->Send(std::move(request), std::move(reply));
    }
    executor_.Post(lifetime_.Guard([reply = std::move(reply)]() mutable {
      reply(std::unexpected(
          ApiError{.code = 403, .reason = "Forbidden", .message = "this command only reads"}));
    }));
  }

 private:
  Executor& executor_;
  std::unique_ptr<Cluster> cluster_;
  Lifetime lifetime_;
};

}  // namespace kstage
