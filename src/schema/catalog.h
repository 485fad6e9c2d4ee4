#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "schema/resource.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage::schema {

class CrdTypes;

// What is known about one version of a kind.
struct KindInfo {
  Resource resource;
  const Type* type = nullptr;
  // A kind that is not built in takes no strategic merge patch.
  bool builtin = false;
  // A CRD's `subresources.scale`, or null.
  Value scale_paths;
  std::vector<std::string> categories;
  // Of a custom resource: its CRD's `spec`, and this version's item of `versions` there.
  Value definition;
  Value version;
};

// The known kinds. Copy Builtin() to extend it. A Type lives as long as any catalog that has held
// it; any other pointer is valid until its kind is replaced or removed.
class Catalog {
 public:
  // The kinds that the pinned API server serves by default. Built on first use.
  static const Catalog& Builtin();

  // Each gives null for an unknown kind.
  const KindInfo* Find(const KindRef& kind) const;
  const Type* FindType(const KindRef& kind) const;
  const Resource* FindResource(const KindRef& kind) const;

  const std::map<KindRef, KindInfo>& kinds() const { return kinds_; }
  // "v1", then each group's versions, the preferred one first.
  std::vector<std::string> ApiVersions() const;

  std::vector<Resource> ResourcesOf(std::string_view api_version) const;

  // Adds the served versions of a CustomResourceDefinition, in place of all earlier versions of its
  // kind. An error changes nothing.
  Result<> AddCrd(const Value& crd);
  void RemoveCrd(const Value& crd);

  // Adds a kind of which only `metadata` has a known type. Does nothing if the kind is known.
  void AddSchemaless(Resource resource);
  void Remove(const KindRef& kind) { kinds_.erase(kind); }

 private:
  std::map<KindRef, KindInfo> kinds_;
  std::vector<std::shared_ptr<const CrdTypes>> crd_types_;
};

// The plural that a kind most likely has: "networkpolicies" for "NetworkPolicy".
std::string GuessPlural(std::string_view kind);

}  // namespace kstage::schema
