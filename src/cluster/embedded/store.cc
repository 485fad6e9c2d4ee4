#include "cluster/embedded/store.h"

#include <memory>
#include <utility>

#include "schema/normalize.h"

namespace kstage::embedded {

Store::Store(Executor& executor, size_t history_size)
    : executor_(executor), history_size_(history_size) {
  SyncKinds();
  namespaces_ = TablesOf("", "Namespace").front();
  crds_ = TablesOf("apiextensions.k8s.io", "CustomResourceDefinition").front();
}

const Kind* Store::Find(const KindRef& kind) const {
  const auto found = kinds_.find(kind);
  return found != kinds_.end() ? &found->second : nullptr;
}

const Kind* Store::Find(const Resource& resource) const {
  const Kind* kind = Find(resource.ref());
  return kind != nullptr && kind->resource.plural == resource.plural ? kind : nullptr;
}

const Kind* Store::KindOf(const Table& table) const { return kind_by_ordinal_[table.ordinal()]; }

Result<Stored> Store::PutCrd(const Stored& crd) {
  KSTAGE_TRY(catalog_.AddCrd(crd.object));
  SyncKinds();
  Stored stored = Put(crds(), ObjectKey::Of(crd.object), crd);
  if (Table* table = TableDefinedBy(crd.object)) Conform(*table);
  return stored;
}

Stored Store::RemoveCrd(const ObjectKey& key) {
  Stored last = Remove(crds(), key);
  if (Table* table = TableDefinedBy(last.object)) {
    for (const ObjectKey& left : table->Keys()) Remove(*table, left);
  }
  catalog_.RemoveCrd(last.object);
  SyncKinds();
  return last;
}

Table* Store::TableDefinedBy(const Value& crd) {
  const auto found = tables_.find({std::string(crd["spec"]["group"].str()),
                                   std::string(crd["spec"]["names"]["kind"].str()), ""});
  return found != tables_.end() ? &found->second : nullptr;
}

void Store::ServeSchemaless(Resource resource) {
  const KindRef ref = resource.ref();
  if (Find(ref) != nullptr) return;
  catalog_.AddSchemaless(std::move(resource));
  SyncKinds();
  Conform(*Find(ref)->table);
}

// An object that does not fit the schema stays as it is, as it does on a real server.
void Store::Conform(Table& table) {
  for (const ObjectKey& key : table.Keys()) {
    const Stored old = table.Find(key);
    const Kind* kind = Find(KindRef::Of(old.object));
    if (kind == nullptr) continue;
    const ObjectKey place =
        kind->Key(key.ns.str().empty() ? "default" : key.ns.str(), key.name.str());
    const Value moved = kind->resource.namespaced
                            ? old.object.WithPath({"metadata", "namespace"}, place.ns)
                            : old.object.WithoutPath({"metadata", "namespace"});
    const Value object = schema::Normalize(moved, kind->type).value_or(moved);
    if (place != key) Remove(table, key);
    if (object != old.object) Put(table, place, {object, old.managed_fields});
  }
}

void Store::StopServing(const KindRef& kind) {
  catalog_.Remove(kind);
  SyncKinds();
}

void Store::SyncKinds() {
  std::erase_if(kinds_, [&](const auto& entry) { return catalog_.Find(entry.first) == nullptr; });
  for (const auto& [ref, info] : catalog_.kinds()) {
    Kind& kind = kinds_[ref];
    if (kind.builtin) continue;
    const std::tuple key(std::string(GroupOf(ref.api_version)), ref.kind,
                         info.builtin ? ref.api_version : "");
    kind = {info, std::make_shared<const Resource>(info.resource), &RulesFor(info),
            &tables_.try_emplace(key, tables_.size(), history_size_).first->second};
  }
  kind_by_ordinal_.assign(tables_.size(), nullptr);
  for (const auto& [ref, kind] : kinds_) kind_by_ordinal_[kind.table->ordinal()] = &kind;
  for (Table& table : tables()) {
    if (KindOf(table) == nullptr) table.CloseWatches();
  }
}

std::vector<Table*> Store::TablesOf(std::string_view group, std::string_view kind) {
  std::vector<Table*> found;
  auto next = tables_.lower_bound({std::string(group), std::string(kind), ""});
  for (; next != tables_.end(); ++next) {
    if (std::get<0>(next->first) != group || std::get<1>(next->first) != kind) break;
    found.push_back(&next->second);
  }
  return found;
}

Stored Store::Put(Table& table, const ObjectKey& key, Stored stored) {
  stored.object = WithVersion(stored.object, version_ + 1);
  Commit(table, key, stored);
  return stored;
}

Stored Store::Remove(Table& table, const ObjectKey& key) {
  Stored last = table.Find(key);
  Commit(table, key, {});
  last.object = WithVersion(last.object, version_);
  return last;
}

void Store::Commit(Table& table, const ObjectKey& key, Stored after) {
  const Change change = table.Write(key, std::move(after), ++version_, Now());
  for (const Listener& listener : listeners_) listener(table, key, change);
}

Value WithVersion(const Value& object, uint64_t version) {
  return object.WithPath({"metadata", "resourceVersion"}, std::to_string(version));
}

}  // namespace kstage::embedded
