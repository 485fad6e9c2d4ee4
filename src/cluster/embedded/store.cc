#include "cluster/embedded/store.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "cluster/embedded/server/builtin_versions.h"
#include "cluster/embedded/server/served_kinds.h"
#include "schema/normalize.h"

namespace kstage::embedded {

Store::Store(Executor& executor, size_t history_size, bool served)
    : executor_(executor), history_size_(history_size), served_(served) {
  SyncKinds();
  namespaces_ = &TableOf("", "Namespace");
  crds_ = &TableOf("apiextensions.k8s.io", "CustomResourceDefinition");
}

const Kind* Store::Find(const KindRef& kind) const {
  const auto found = kinds_.find(kind);
  return found != kinds_.end() ? &found->second : nullptr;
}

const Kind* Store::Find(const Resource& resource) const {
  const Kind* kind = Find(resource.ref());
  return kind != nullptr && kind->resource.plural == resource.plural ? kind : nullptr;
}

const Kind* Store::KindOf(const Table& table) const {
  const std::span<const Kind* const> versions = VersionsOf(table);
  for (const Kind* kind : versions) {
    if (served_ && kind->resource.api_version == kind->stored_version) return kind;
  }
  return versions.empty() ? nullptr : versions.back();
}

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
    KindRef stored = served_ && info.builtin ? StoredKindOf(ref) : ref;
    if (served_ && !info.definition.is_null()) {
      stored.api_version =
          fmt::format("{}/{}", ref.group(),
                      FindBy(info.definition["versions"].items(), "storage", true)["name"].str());
    }
    const std::tuple key(std::string(stored.group()), ref.kind,
                         info.builtin ? stored.api_version : "");
    const Table::Options options{history_size_, served_ ? 75s : 0s, served_ && ref == kPod};
    kind = {info, std::make_shared<const Resource>(info.resource),
            served_ ? &ServedRulesFor(info) : &RulesFor(info),
            &tables_.try_emplace(key, tables_.size(), options).first->second, stored.api_version};
  }
  versions_.assign(tables_.size(), {});
  for (const auto& [ref, kind] : kinds_) versions_[kind.table->ordinal()].push_back(&kind);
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

Result<> Store::Restore(const Value& saved) {
  const KindRef kind = KindRef::Of(saved);
  if (kind == kCrd) {
    KSTAGE_TRY(catalog_.AddCrd(saved));
    SyncKinds();
  }
  const std::vector<Table*> tables = TablesOf(kind.group(), kind.kind);
  if (tables.empty()) return Fail("{} is of no known kind", ObjectView(saved).Describe());
  Commit(*tables.front(), ObjectKey::Of(saved),
         {saved.WithoutPath({"metadata", "managedFields"}), saved["metadata"]["managedFields"]});
  return {};
}

void Store::ResumeAt(uint64_t version) {
  version_ = std::max(version_, version);
  for (Table& table : tables()) table.Compact(version_);
}

void Store::Commit(Table& table, const ObjectKey& key, Stored after) {
  const Change change = table.Write(key, std::move(after), ++version_, Now());
  for (const Listener& listener : listeners_) listener(table, key, change);
}

Value WithVersion(const Value& object, uint64_t version) {
  return object.WithPath({"metadata", "resourceVersion"}, std::to_string(version));
}

}  // namespace kstage::embedded
