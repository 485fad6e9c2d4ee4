#include "cluster/embedded/manifest_loader.h"

#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"

namespace kstage::embedded {
namespace {

Resource GuessResource(const KindRef& kind, bool names_namespace) {
  Resource resource{.api_version = kind.api_version,
                    .kind = kind.kind,
                    .plural = schema::GuessPlural(kind.kind),
                    .namespaced = names_namespace,
                    .has_status = true};
  const std::string_view group = GroupOf(kind.api_version);
  if (group == "metrics.k8s.io") resource.plural = kind.kind == "NodeMetrics" ? "nodes" : "pods";
  if (group == "metrics.k8s.io" || group == "custom.metrics.k8s.io") {
    resource.namespaced = kind.kind != "NodeMetrics";
  }
  return resource;
}

// A kind that a built-in apiVersion lacks is a slip, not a new kind.
Result<> CheckNotMisspelt(const KindRef& kind) {
  std::vector<std::string_view> siblings;
  for (const auto& [ref, info] : schema::Catalog::Builtin().kinds()) {
    if (ref.api_version == kind.api_version) siblings.push_back(ref.kind);
  }
  if (siblings.empty()) return {};
  const auto meant = ClosestWord(kind.kind, siblings);
  return Fail("{} has no kind {:?}{}", kind.api_version, kind.kind,
              meant ? fmt::format("; did you mean {:?}?", *meant) : "");
}

}  // namespace

Result<Value> ManifestLoader::Load(const Value& manifest) {
  const ObjectView view(manifest);
  if (view.api_version().empty() || view.kind().empty()) {
    return Fail("a manifest needs an apiVersion and a kind");
  }
  if (view.name().empty() && view.metadata()["generateName"].str().empty()) {
    return Fail("the {} needs a metadata.name", view.kind());
  }
  KSTAGE_ASSIGN(const Kind* kind, KindFor(view));
  Result<Value> stored = Put(*kind, manifest);
  if (!stored) return Fail("{}: {}", view.Describe(), stored.error().message);
  return stored;
}

void ManifestLoader::EnsureNamespace(std::string_view name) {
  if (!store_.namespaces().Find({"", name}).object.is_null()) return;
  Load(Value::Object({{"apiVersion", "v1"},
                      {"kind", "Namespace"},
                      {"metadata", Value::Object({{"name", name}})}}))
      .value();
}

Result<const Kind*> ManifestLoader::KindFor(const ObjectView& manifest) {
  const KindRef ref = KindRef::Of(manifest.object());
  const bool names_namespace = !manifest.ns().empty();
  if (const Kind* kind = store_.Find(ref)) {
    if (kind->resource.namespaced || !names_namespace) return kind;
    const auto guess = guessed_.find(ref);
    if (guess == guessed_.end() || guess->second != kind->type) return kind;
    store_.StopServing(ref);
  }
  KSTAGE_TRY(CheckNotMisspelt(ref));
  Resource resource = GuessResource(ref, names_namespace);
  for (const Table* table : store_.TablesOf(GroupOf(ref.api_version), ref.kind)) {
    const Kind* sibling = store_.KindOf(*table);
    if (sibling == nullptr) continue;
    resource = sibling->resource;
    resource.api_version = ref.api_version;
  }
  store_.ServeSchemaless(std::move(resource));
  guessed_[ref] = store_.Find(ref)->type;
  return store_.Find(ref);
}

Result<Value> ManifestLoader::Put(const Kind& kind, const Value& manifest) {
  const ObjectView given(manifest);
  const ObjectKey named = kind.Key(given.ns().empty() ? "default" : given.ns(), given.name());
  KSTAGE_ASSIGN(Value object, Decode(kind, manifest, named.ns, {}));
  const Value old = kind.table->Find(named).As(kind.resource.api_version);
  const bool same =
      !old.is_null() && (given.uid().str().empty() || given.uid() == ObjectView(old).uid());
  if (same) {
    const Value& kept = old["metadata"];
    object = object.With("metadata", WithDefaults(object["metadata"],
                                                  {{"creationTimestamp", kept["creationTimestamp"]},
                                                   {"uid", kept["uid"]}}));
  }
  object = Initialize(store_, kind, kind.rules->WithDefaults(object), random_, store_.Now());
  // An address from another cluster's range stays as it is.
  if (addresses_ != nullptr && kind.Is("Service"))
    object = addresses_->Assign(old, object, random_).value_or(object);

  Value status = same ? old["status"] : InitialStatus(kind, object, store_.Now());
  if (!given.status().empty() || (status.is_null() && !given.status().is_null())) {
    status = Overlay(InitialStatus(kind, object, store_.Now()), object["status"]);
  }
  // A CRD's manifest often has an empty status that its generator left behind.
  if (kind.Is("CustomResourceDefinition") && status["conditions"].empty()) {
    status = InitialStatus(kind, object, store_.Now());
  }
  object = WithOrWithout(object, "status", status);
  if (kind.rules->settle_status != nullptr) object = kind.rules->settle_status({}, object);
  if (same && !given.metadata().has("generation")) object = WithNextGeneration(kind, old, object);

  if (kind.resource.namespaced) EnsureNamespace(named.ns.str());
  const ObjectKey key = ObjectKey::Of(object);
  if (!old.is_null() && !same) store_.Remove(*kind.table, key);
  const Stored stored{object, given.metadata()["managedFields"]};
  KSTAGE_ASSIGN(const Stored result, kind.Is("CustomResourceDefinition")
                                         ? store_.PutCrd(stored)
                                         : store_.Put(*kind.table, key, stored));
  if (collector_ != nullptr) collector_->PresumeOwnersExist(object);
  return result.object;
}

}  // namespace kstage::embedded
