#include "controllers/stand_ins/owner_sizes.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace kstage::stand_ins {
namespace {

// Where a kind keeps its size.
struct SizeField {
  KindRef kind;
  std::string path = ".spec.replicas";
};

const KindRef kScalableKinds[] = {
    kReplicaSet, kDeployment, kStatefulSet, {"v1", "ReplicationController"}};

// Under [group, kind], the apiVersion and the path.
std::vector<std::pair<Value, Value>> SizeFieldOfCrd(const Value& crd) {
  const Value& spec = ObjectView(crd).spec();
  for (const Value& version : spec["versions"].items()) {
    const Value& path = version["subresources"]["scale"]["specReplicasPath"];
    if (path.is_null() || !version["served"].boolean()) continue;
    const std::string api_version =
        fmt::format("{}/{}", spec["group"].str(), version["name"].str());
    return {
        {Value::Array({spec["group"], spec["names"]["kind"]}), Value::Array({api_version, path})}};
  }
  return {};
}

int64_t NumberAt(Value object, std::string_view path) {
  for (const std::string_view key : absl::StrSplit(path, '.', absl::SkipEmpty()))
    object = object[key];
  return object.integer();
}

}  // namespace

OwnerSizes::Followed& OwnerSizes::Follow(const KindRef& kind) {
  return followed_.try_emplace(kind, runtime_.cache().Open(kind)).first->second;
}

Result<std::optional<OwnerSizes::Size>> OwnerSizes::Of(std::string_view ns, OwnerView owner,
                                                       Reader& reader) {
  SizeField field;
  const auto* builtin =
      std::ranges::find_if(kScalableKinds, [&](const KindRef& kind) { return owner.is(kind); });
  if (builtin != std::end(kScalableKinds)) {
    field.kind = *builtin;
  } else {
    Followed& crds = Follow(kCrd);
    if (!crds.listed.Met(reader)) return std::nullopt;
    if (!scalable_) scalable_.emplace(crds.objects, Index::Definition{.parts = SizeFieldOfCrd});
    const Index::Bucket& found =
        scalable_->Lookup(Value::Array({owner.group(), owner.kind()}), reader);
    if (found.empty()) return Fail("a {} has no scale subresource", owner.kind());
    const Value& where = found.begin()->second;
    field = {{std::string(where.at(0).str()), std::string(owner.kind())},
             std::string(where.at(1).str())};
  }

  Followed& owners = Follow(field.kind);
  if (!owners.listed.Met(reader)) return std::nullopt;
  const ObjectView workload(owners.objects->Get({ns, owner.name()}, reader));
  if (workload.uid() != owner.uid()) return Fail("the {} {:?} is gone", owner.kind(), owner.name());
  if (owner.is(kReplicaSet) && workload.controller().is(kDeployment)) {
    return Of(ns, workload.controller(), reader);
  }
  return Size{workload.uid(), NumberAt(workload.object(), field.path)};
}

}  // namespace kstage::stand_ins
