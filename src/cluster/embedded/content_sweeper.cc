#include "cluster/embedded/content_sweeper.h"

#include <utility>

#include "cluster/embedded/deletion.h"
#include "cluster/embedded/editing.h"

namespace kstage::embedded {

ContentSweeper::ContentSweeper(Executor& executor, Store& store, ApiServer& server, bool namespaces)
    : executor_(executor), store_(store), server_(server), namespaces_(namespaces) {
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

void ContentSweeper::DeleteAll(std::deque<std::pair<Table*, ObjectKey>> doomed,
                               std::string_view propagation, Task finish) {
  for (size_t done = 0; !doomed.empty(); doomed.pop_front()) {
    if (done++ == store_.work_slice()) {
      return executor_.Post(lifetime_.Guard(
          [this, doomed = std::move(doomed), propagation, finish = std::move(finish)]() mutable {
            DeleteAll(std::move(doomed), propagation, std::move(finish));
          }));
    }
    server_.Delete(*doomed.front().first, doomed.front().second, propagation);
  }
  finish();
}

void ContentSweeper::SweepNamespace(const ObjectKey& key) {
  if (!namespaces_ || !ObjectView(store_.namespaces().Find(key).object).terminating()) return;
  std::deque<std::pair<Table*, ObjectKey>> doomed;
  for (Table& table : store_.tables()) {
    for (const ObjectKey& inside : table.Keys(key.name.str())) doomed.emplace_back(&table, inside);
  }
  DeleteAll(std::move(doomed), "Background", [this, key] {
    const Value ns = store_.namespaces().Find(key).object;
    if (population_.contains(key.name) || !ObjectView(ns).terminating()) return;
    const Value spec = DropItems(ns["spec"], "finalizers",
                                 [](const Value& name) { return name.str() == "kubernetes"; });
    server_.Rewrite(store_.namespaces(), key, ns.With("spec", spec));
  });
}

void ContentSweeper::SweepCrd(const ObjectKey& key) {
  if (!ObjectView(store_.crds().Find(key).object).terminating()) return;
  Table* table = store_.TableDefinedBy(store_.crds().Find(key).object);
  std::deque<std::pair<Table*, ObjectKey>> doomed;
  if (table != nullptr) {
    for (const ObjectKey& instance : table->Keys()) doomed.emplace_back(table, instance);
  }
  DeleteAll(std::move(doomed), "", [this, key, table] {
    const Value crd = store_.crds().Find(key).object;
    if (table != nullptr && !table->empty() && store_.KindOf(*table) != nullptr) return;
    if (ObjectView(crd).terminating())
      server_.Rewrite(store_.crds(), key, WithFinalizer(crd, kCrdFinalizer, false));
  });
}

}  // namespace kstage::embedded
