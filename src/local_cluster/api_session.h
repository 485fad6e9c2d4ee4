#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cluster/remote/remote_cluster.h"
#include "local_cluster/operation.h"

namespace kstage {

// A command's talk with an API server. Reads block; writes are pipelined.
class ApiSession {
 public:
  ApiSession(Operation& operation, ClientConfig config)
      : operation_(operation), cluster_(operation.loop(), std::move(config)) {}

  Operation& operation() { return operation_; }

  // Null if the kind is not served. That answer is not remembered.
  Result<ResourcePtr> Resolve(const KindRef& kind);
  // By a name as kubectl takes it: pod, pods, po, deployments.apps or deployments.v1.apps.
  Result<ResourcePtr> Find(std::string_view name);
  // Of every version, a group's preferred one first. One that does not answer is only a warning.
  Result<std::vector<ResourcePtr>> AllResources();

  Result<> ForEach(const Query& query, int page_size,
                   const std::function<void(const Value&)>& visit);

  // Queues a request. It is tried a few times if the failure is transient. `reply` may send more.
  void Send(Request request, Reply<Value> reply);
  // Waits until every request has had its reply. After a failure, no more replies come.
  Result<> Drain();

 private:
  struct Pending {
    Request request;
    Reply<Value> reply;
    int attempts = 0;
  };

  template <typename T>
  Result<ApiResult<T>> Await(const std::function<void(Reply<T>)>& start);
  Result<> ListApiVersions();
  Result<> Discover(const std::string& api_version);
  void Dispatch();
  void Attempt(Pending pending);

  Operation& operation_;
  RemoteCluster cluster_;
  std::vector<std::string> api_versions_;
  std::map<std::string, std::vector<ResourcePtr>> resources_;
  std::deque<Pending> queue_;
  size_t in_flight_ = 0;
  bool replying_ = false;
  // The last request got no answer in all its attempts, so the next ones get one attempt each.
  bool unreachable_ = false;
  Lifetime lifetime_;
};

// Counts the objects that a job failed on, and keeps the first few causes.
class Failures {
 public:
  void Add(std::string_view object, std::string_view cause);
  size_t count() const { return count_; }
  // An error if there are any. `verb` is as in "created".
  Result<> Verdict(size_t total, std::string_view verb) const;

 private:
  size_t count_ = 0;
  std::string causes_;
};

}  // namespace kstage
