#include "cluster/embedded/embedded_cluster.h"

#include <utility>

#include "base/random.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/connection.h"
#include "cluster/embedded/content_sweeper.h"
#include "cluster/embedded/garbage_collector.h"
#include "cluster/embedded/manifest_loader.h"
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
        store(executor, options.watch_history) {}

  Executor& executor;
  Random names;
  Random faults;
  embedded::Store store;
  embedded::ApiServer server{store, names};
  embedded::GarbageCollector collector{executor, store, server};
  embedded::ContentSweeper sweeper{executor, store, server};
  embedded::ManifestLoader loader{store, collector, names};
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

void EmbeddedCluster::Compact() {
  for (Table& table : parts_->store.tables()) table.Compact(parts_->store.version());
}

}  // namespace kstage
