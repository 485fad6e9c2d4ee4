#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/executor.h"
#include "base/result.h"
#include "cluster/client/discovery.h"
#include "cluster/cluster.h"
#include "kube/object.h"

namespace kstage {

// Which failed requests are sent again, a few times.
enum class Retries {
  kNone,
  // Those for which the server names a delay, as with Retry-After.
  kWhenAsked,
  // Those too that got no answer, or fail for another passing reason.
  kWhenTransient,
};

struct SessionOptions {
  Retries retries = Retries::kWhenAsked;
  // How long a wait goes on without any answer. A server that asks for more is not asked again.
  Duration patience = 2min;
  // Asked during every wait. An error ends the wait, and is its result.
  std::function<Result<>()> check;
};

// A command's or a test's talk with a cluster, real or embedded. A call that returns an answer runs
// the executor until that has come, so it must not be made from a task.
class Session {
 public:
  Session(Executor& executor, Cluster& cluster, SessionOptions options = {})
      : executor_(executor), cluster_(cluster), options_(std::move(options)), discovery_(cluster) {}
  Session(Executor& executor, std::unique_ptr<Cluster> cluster, SessionOptions options = {})
      : Session(executor, *cluster, std::move(options)) {
    owned_cluster_ = std::move(cluster);
  }

  Time Now() const { return executor_.Now(); }
  // Each fails once the options' `check` does.
  Result<> Check() const { return options_.check ? options_.check() : Result<>(); }
  Result<> Pause(Duration time);

  // Those of the cluster. The first is remembered.
  ApiResult<std::vector<std::string>> ApiVersions();
  ApiResult<std::vector<ResourcePtr>> Discover(const std::string& api_version);
  // A kind that is not served gives 404, or null. Neither answer is remembered.
  ApiResult<ResourcePtr> Resolve(const KindRef& kind);
  Result<ResourcePtr> ResolveIfServed(const KindRef& kind);

  ApiResult<Value> Send(const Request& request);
  Result<> ForEach(const Query& query, int page_size,
                   const std::function<void(const Value&)>& visit);

  // In these five, a namespace is dropped for a kind that has none, and defaults to "default" for
  // one that has. Get gives null if there is no such object.
  ApiResult<Value> Get(const KindRef& kind, const ObjectKey& key);
  // In all namespaces, if `ns` is empty.
  ApiResult<std::vector<Value>> List(const KindRef& kind, const std::string& ns = "",
                                     const std::string& label_selector = "");
  // Creates the object or merges it into its namesake, and then writes its status if it has one.
  ApiResult<Value> Apply(const Value& manifest);
  ApiResult<Value> Patch(const KindRef& kind, const ObjectKey& key, const Value& patch,
                         PatchType type = PatchType::kMerge, const std::string& subresource = "");
  // `options` are DeleteOptions, or null. It does not wait for the object to go.
  ApiResult<Value> Delete(const KindRef& kind, const ObjectKey& key, const Value& options = {});

  // These return at once, and a limited number are in flight together. A reply may queue more.
  void Queue(Request request, Reply<Value> reply);
  void QueueList(Query query, Reply<Page> reply);
  // Waits until all that is queued has had its reply. After a failure, no more replies come.
  Result<> Drain();

 private:
  // Sends one request, each time that it is called.
  template <typename T>
  using Call = std::function<void(Reply<T>)>;

  template <typename T>
  void Attempt(const Call<T>& call, Reply<T> reply, int most_attempts, int attempt = 1);
  template <typename T>
  ApiResult<T> Await(const Call<T>& call);
  template <typename T>
  void Enqueue(Call<T> call, Reply<T> reply);
  void Dispatch();
  std::optional<Duration> RetryDelay(const ApiError& error, int attempt, int most_attempts) const;
  Result<> WaitUntil(const std::function<bool()>& done);
  ApiResult<Value> SendTo(const KindRef& kind, const ObjectKey& key, Request request);

  std::unique_ptr<Cluster> owned_cluster_;
  Executor& executor_;
  Cluster& cluster_;
  SessionOptions options_;
  Discovery discovery_;
  std::vector<std::string> api_versions_;
  std::deque<Task> queue_;
  size_t in_flight_ = 0;
  bool replying_ = false;
  Time last_answer_;
  // The last request got no answer in all its attempts, so the next ones get one attempt each.
  bool unreachable_ = false;
  Lifetime lifetime_;
};

// For a caller to whom only the message of a failure matters.
template <typename T>
Result<T> AsResult(ApiResult<T> answer) {
  if (!answer) return Fail("{}", answer.error().message);
  return *std::move(answer);
}

}  // namespace kstage
