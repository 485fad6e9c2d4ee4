#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "base/executor.h"
#include "base/result.h"
#include "cluster/cluster.h"
#include "cluster/embedded/faults.h"
#include "schema/catalog.h"
#include "value/value.h"

namespace kstage {

namespace embedded {
class ApiServer;
class Store;
}  // namespace embedded

// A connection to an EmbeddedCluster, which must outlive it. Destroying it drops the requests that
// have not reached the server.
class EmbeddedClient : public Cluster {
 public:
  enum class Cut { kBeforeItLands, kAfterItLands };

  // A change applies to the calls and events that follow.
  virtual Faults& faults() = 0;

  // Ends every open watch: cleanly, or with `end` if that is an error.
  virtual void EndWatches(const ApiResult<void>& end = {}) = 0;

  // Plays a crash at the `n`th write from now, counting from 1: from then on nothing reaches the
  // server and no callback runs. `on_cut` then runs on the executor, and may destroy the client.
  virtual void CutOffAtWrite(int64_t n, Cut cut, Task on_cut) = 0;

  // How many writes have reached the server, whatever their outcome.
  virtual int64_t writes() const = 0;
};

struct EmbeddedOptions {
  uint64_t seed = 0;
  // How many changes of each kind are kept for watches that start in the past.
  size_t watch_history = 10'000;
  // Whether it is for outside clients. It then admits, validates and converts as a real server
  // does.
  bool served = false;
  // Of a served one: whether managedFields are kept from an object's first write on.
  bool track_fields = true;
  // Each is for a controller manager to do, if there is one.
  bool collect_garbage = true;
  bool empty_namespaces = true;
};

// An API server in this process, with its garbage collector and namespace controller. The same seed
// and calls give the same bytes. docs/embedded-cluster.md says what it leaves out.
class EmbeddedCluster {
 public:
  // `before` is null for a creation, and `after` for a removal. It runs inside the write, and may
  // read the cluster but not change it.
  using Observer = std::function<void(const Value& before, const Value& after)>;

  // Sees each create, update, patch and delete after defaulting and before validation, and returns
  // the object to store or a refusal. `before` is null for a create; `after` is null for a delete,
  // where only a refusal counts. It may read the cluster but not change it.
  using AdmissionHook = std::function<ApiResult<Value>(const Request& request, const Value& before,
                                                       const Value& after)>;

  explicit EmbeddedCluster(Executor& executor, EmbeddedOptions options = {});
  EmbeddedCluster(const EmbeddedCluster&) = delete;
  EmbeddedCluster& operator=(const EmbeddedCluster&) = delete;
  ~EmbeddedCluster();

  std::unique_ptr<EmbeddedClient> Connect(Faults faults = {});
  // In place of that for a served cluster: a client that has all rights, and waits for webhooks.
  std::unique_ptr<Cluster> ConnectAs(const std::string& user);

  // Stores a manifest at once, in place of any namesake, and returns it as stored. It gets
  // defaults, but no admission or validation beyond its field types, and keeps its status, uid,
  // generation, creationTimestamp and deletionTimestamp. So a dump loads in any order: a missing
  // namespace is created, an unknown kind is served, and an owner that is absent is taken to exist
  // elsewhere. An unknown kind has a status subresource, and namespaces once a manifest names one.
  // A namesake passes on its uid, creationTimestamp and status, unless the manifest has its own.
  Result<Value> Load(const Value& manifest);

  // Why a real server would not have taken an object that is stored here; empty if it would.
  std::string Objections(const Value& object);

  // Serves a kind that has no CRD. Does nothing if it is served already.
  void Serve(Resource resource);

  // Answers a request at once, past all faults.
  ApiResult<Value> Handle(const Request& request);

  // Null if there is none. `ns` is ignored for a kind without namespaces.
  Value Get(const KindRef& kind, std::string_view ns, std::string_view name) const;
  // By namespace, then name.
  std::vector<Value> Objects(const KindRef& kind) const;
  // By group, kind, namespace and name.
  std::vector<Value> Objects() const;

  // The kinds that are served now.
  const schema::Catalog& catalog() const;

  // Both last as long as the cluster, and run in the order added.
  void Observe(Observer observer);
  void AddAdmissionHook(AdmissionHook hook);

  // Forgets all history, so that unfinished lists and watches from an old version get 410.
  void Compact();

  // For what serves it.
  embedded::Store& store();
  embedded::ApiServer& server();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kstage
