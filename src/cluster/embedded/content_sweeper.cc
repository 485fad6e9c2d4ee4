#include "cluster/embedded/content_sweeper.h"

#include <utility>

#include "cluster/embedded/deletion.h"
#include "cluster/embedded/editing.h"

namespace kstage::embedded {

ContentSweeper::ContentSweeper(Executor& executor, Store& store, ApiServer& server)
    : executor_(executor), store_(store), server_(server) {
  store.Listen([this](Table& table, const ObjectKey& key, const Change& change) {
    OnChange(table, key, change);
  });
}

void ContentSweeper::OnChange(Table& table, const ObjectKey& key, const Change& change) {
  const bool removed = change.after.object.is_null();
  if (!key.ns.str().empty()) {
    if (change.before.object.is_null()) ++population_[key.ns];
    if (removed && --population_[key.ns] == 0) {
      population_.erase(key.ns);
      Later(&ContentSweeper::SweepNamespace, {"", key.ns.str()});
    }
  }
  if (const Kind* kind = removed && table.empty() ? store_.KindOf(table) : nullptr;
      kind != nullptr && !kind->builtin) {
    Later(&ContentSweeper::SweepCrd, kind->CrdKey());
  }
  if (&table == &store_.namespaces() && !removed) Later(&ContentSweeper::SweepNamespace, key);
  if (&table == &store_.crds() && !removed) Later(&ContentSweeper::SweepCrd, key);
}

void ContentSweeper::Later(void (ContentSweeper::*sweep)(const ObjectKey&), ObjectKey key) {
  executor_.Post(lifetime_.Guard([this, sweep, key = std::move(key)] { (this->*sweep)(key); }));
}

void ContentSweeper::SweepNamespace(const ObjectKey& key) {
  const Value ns = store_.namespaces().Find(key).object;
  if (!ObjectView(ns).terminating()) return;
  for (Table& table : store_.tables()) {
    for (const ObjectKey& inside : table.Keys(key.name.str())) {
      server_.Delete(table, inside, "Background");
    }
  }
  if (population_.contains(key.name)) return;
  const Value spec = DropItems(ns["spec"], "finalizers",
                               [](const Value& name) { return name.str() == "kubernetes"; });
  server_.Rewrite(store_.namespaces(), key, ns.With("spec", spec));
}

void ContentSweeper::SweepCrd(const ObjectKey& key) {
  const Value crd = store_.crds().Find(key).object;
  if (!ObjectView(crd).terminating()) return;
  if (Table* table = store_.TableDefinedBy(crd)) {
    for (const ObjectKey& instance : table->Keys()) server_.Delete(*table, instance, "");
    if (!table->empty() && store_.KindOf(*table) != nullptr) return;
  }
  server_.Rewrite(store_.crds(), key, WithFinalizer(crd, kCrdFinalizer, false));
}

}  // namespace kstage::embedded
