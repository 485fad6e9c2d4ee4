#include "cluster/embedded/embedded_cluster.h"

#include <utility>

#include "base/random.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/connection.h"
#include "cluster/embedded/content_sweeper.h"
#include "cluster/embedded/garbage_collector.h"
#include "cluster/embedded/manifest_loader.h"
#include "cluster/embedded/server/direct_client.h"
#include "cluster/embedded/server/server_rules.h"
#include "cluster/embedded/store.h"

namespace kstage {

using embedded::Change;
using embedded::Kind;
using embedded::Stored;
using embedded::Table;

struct EmbeddedCluster::Parts {
  Parts(Executor& executor, const EmbeddedOptions& options)
      : executor(executor),
        names(Random(options.seed).Fork("embedded names")),
        faults(Random(options.seed).Fork("embedded faults")),
        store(executor, options.watch_history, options.served),
        served(options.served
                   ? std::make_unique<embedded::ServerRules>(store, names, options.track_fields)
                   : nullptr),
        collector(options.collect_garbage
                      ? std::make_unique<embedded::GarbageCollector>(executor, store, server)
                      : nullptr),
        sweeper(executor, store, server, options.empty_namespaces) {}

  Executor& executor;
  Random names;
  Random faults;
  embedded::Store store;
  std::unique_ptr<embedded::ServerRules> served;
  embedded::ApiServer server{store, names, served.get()};
  std::unique_ptr<embedded::GarbageCollector> collector;
  embedded::ContentSweeper sweeper;
  embedded::ManifestLoader loader{store, collector.get(), served ? &served->addresses() : nullptr,
                                  names};
  validation::SchemaChecker schemas;
};

EmbeddedCluster::EmbeddedCluster(Executor& executor, EmbeddedOptions options)
    : parts_(std::make_unique<Parts>(executor, options)) {
  for (const char* name : {"default", "kube-node-lease", "kube-public", "kube-system"}) {
    parts_->loader.EnsureNamespace(name);
  }
}

EmbeddedCluster::~EmbeddedCluster() = default;

std::unique_ptr<EmbeddedClient> EmbeddedCluster::Connect(Faults faults) {
  return embedded::MakeConnection(parts_->executor, parts_->store, parts_->server,
                                  std::move(faults), Random(parts_->faults.Next()));
}

std::unique_ptr<Cluster> EmbeddedCluster::ConnectAs(const std::string& user) {
  return embedded::MakeDirectClient(parts_->executor, parts_->store, parts_->server, user);
}

std::string EmbeddedCluster::Objections(const Value& object) {
  const schema::KindInfo* kind = catalog().Find(KindRef::Of(object));
  return kind == nullptr
             ? ""
             : validation::Describe(embedded::ObjectionsTo(object, *kind, parts_->schemas));
}

embedded::Store& EmbeddedCluster::store() { return parts_->store; }

embedded::ApiServer& EmbeddedCluster::server() { return parts_->server; }

Result<Value> EmbeddedCluster::Load(const Value& manifest) { return parts_->loader.Load(manifest); }

void EmbeddedCluster::Serve(Resource resource) {
  parts_->store.ServeSchemaless(std::move(resource));
}

ApiResult<Value> EmbeddedCluster::Handle(const Request& request) {
  return parts_->server.Handle(request);
}

Value EmbeddedCluster::Get(const KindRef& kind, std::string_view ns, std::string_view name) const {
  const Kind* served = parts_->store.Find(kind);
  if (served == nullptr) return {};
  return served->table->Find(served->Key(ns, name)).As(kind.api_version);
}

std::vector<Value> EmbeddedCluster::Objects(const KindRef& kind) const {
  std::vector<Value> objects;
  if (const Kind* served = parts_->store.Find(kind)) {
    served->table->Scan("", {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
      objects.push_back(stored.As(kind.api_version));
      return true;
    });
  }
  return objects;
}

std::vector<Value> EmbeddedCluster::Objects() const {
  std::vector<Value> objects;
  for (const Table& table : parts_->store.tables()) {
    table.Scan("", {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
      objects.push_back(stored.object);
      return true;
    });
  }
  return objects;
}

const schema::Catalog& EmbeddedCluster::catalog() const { return parts_->store.catalog(); }

void EmbeddedCluster::Observe(Observer observer) {
  parts_->store.Listen(
      [observer = std::move(observer)](Table&, const ObjectKey&, const Change& change) {
        observer(change.before.object, change.after.object);
      });
}

void EmbeddedCluster::AddAdmissionHook(AdmissionHook hook) {
  parts_->server.AddAdmissionHook(std::move(hook));
}

void EmbeddedCluster::Compact() { parts_->store.ResumeAt(parts_->store.version()); }

}  // namespace kstage
