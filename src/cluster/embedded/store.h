#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/executor.h"
#include "base/result.h"
#include "cluster/cluster.h"
#include "cluster/embedded/kind_rules.h"
#include "cluster/embedded/table.h"
#include "schema/catalog.h"

namespace kstage::embedded {

// A kind that is served. Valid until the set of kinds changes.
struct Kind : schema::KindInfo {
  ResourcePtr shared_resource;
  const KindRules* rules = nullptr;
  Table* table = nullptr;
  // The apiVersion in which its objects are written to the table.
  std::string stored_version;

  bool Is(std::string_view builtin_kind) const { return builtin && resource.kind == builtin_kind; }
  ObjectKey Key(std::string_view ns, std::string_view name) const {
    return {resource.namespaced ? ns : "", name};
  }
  // Of the CRD that would define it.
  ObjectKey CrdKey() const {
    return {"", fmt::format("{}.{}", resource.plural, GroupOf(resource.api_version))};
  }
};

// The served kinds and their tables, under one sequence of resource versions.
class Store {
 public:
  // Runs inside the commit, and may not start another.
  using Listener = std::function<void(Table&, const ObjectKey&, const Change&)>;

  // A served one has one table for all versions of a built-in kind, and a real server's defaults.
  Store(Executor& executor, size_t history_size, bool served);

  bool served() const { return served_; }
  // How many objects a controller of the cluster's own deals with before it lets other work in. On
  // virtual time nobody waits.
  size_t work_slice() const { return served_ ? 200 : SIZE_MAX; }

  const schema::Catalog& catalog() const { return catalog_; }
  const Kind* Find(const KindRef& kind) const;
  // Null unless the plural is right too.
  const Kind* Find(const Resource& resource) const;
  // Some served version of the kind that `table` holds; null if there is none.
  const Kind* KindOf(const Table& table) const;
  std::span<const Kind* const> VersionsOf(const Table& table) const {
    return versions_[table.ordinal()];
  }

  // Put and Remove for a CRD, which also decide whether its kind is served. Objects of the kind
  // that exist already get the CRD's scope and defaults.
  Result<Stored> PutCrd(const Stored& crd);
  Stored RemoveCrd(const ObjectKey& key);

  // Objects of the kind that exist already get its scope.
  void ServeSchemaless(Resource resource);
  void StopServing(const KindRef& kind);

  // By group and kind. A table stays, empty, when its kind is no longer served.
  auto tables() { return std::views::values(tables_); }
  // More than one only for a built-in kind with several versions, unless the cluster is served.
  std::vector<Table*> TablesOf(std::string_view group, std::string_view kind);

  // Of a built-in kind.
  Table& TableOf(std::string_view group, std::string_view kind) {
    return *TablesOf(group, kind).front();
  }
  Table& namespaces() const { return *namespaces_; }
  Table& crds() const { return *crds_; }
  // Null unless the CRD has been stored.
  Table* TableDefinedBy(const Value& crd);

  uint64_t version() const { return version_; }
  Time Now() const { return executor_.Now(); }

  // Stores the object under the next resource version, and returns it with that version.
  Stored Put(Table& table, const ObjectKey& key, Stored stored);
  // Returns the object's last state, with the version of its removal.
  Stored Remove(Table& table, const ObjectKey& key);

  // Puts back an object of an earlier process as it was, with its managedFields. CRDs must come
  // first. After the last one, ResumeAt makes the versions go on from there.
  Result<> Restore(const Value& saved);
  void ResumeAt(uint64_t version);

  void Listen(Listener listener) { listeners_.push_back(std::move(listener)); }

 private:
  void SyncKinds();
  void Conform(Table& table);
  void Commit(Table& table, const ObjectKey& key, Stored after);

  Executor& executor_;
  size_t history_size_;
  bool served_;
  schema::Catalog catalog_ = schema::Catalog::Builtin();
  // By group, kind and, if it is built in, apiVersion.
  std::map<std::tuple<std::string, std::string, std::string>, Table> tables_;
  std::map<KindRef, Kind> kinds_;
  std::vector<std::vector<const Kind*>> versions_;  // By the ordinal of their table.
  Table* namespaces_ = nullptr;
  Table* crds_ = nullptr;
  uint64_t version_ = 0;
  std::vector<Listener> listeners_;
};

Value WithVersion(const Value& object, uint64_t version);

}  // namespace kstage::embedded
