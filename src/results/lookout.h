#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/executor.h"
#include "cluster/cluster.h"

namespace kstage::results {

// Passes reads on to a cluster, and tells when some kind that has been watched no longer is. A
// watch that the server just closes, and that is resumed, does not count. It sends no write.
class Lookout final : public Cluster {
 public:
  Lookout(Executor& executor, Cluster& cluster, std::function<void(bool blind)> on_turn)
      : executor_(executor), cluster_(cluster), on_turn_(std::move(on_turn)) {}

  bool blind() const { return blind_; }
  // A resumed watch of a quiet kind gives no sign that it works. This asks whether the server does.
  void Probe();

  void ListApiVersions(Reply<std::vector<std::string>> reply) override;
  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override;
  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override;
  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override;
  void Send(Request request, Reply<Value> reply) override;

 private:
  struct Sight {
    Query query;
    bool lost = false;
    bool just_listed = false;
    bool watching = false;
    bool probing = false;
  };

  void Set(Sight& sight, bool lost);

  Executor& executor_;
  Cluster& cluster_;
  std::function<void(bool)> on_turn_;
  std::map<KindRef, Sight> sights_;
  bool blind_ = false;
  Lifetime lifetime_;
};

}  // namespace kstage::results
