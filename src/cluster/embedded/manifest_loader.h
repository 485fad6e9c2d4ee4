#pragma once

#include <map>
#include <string_view>

#include "base/random.h"
#include "base/result.h"
#include "cluster/embedded/garbage_collector.h"
#include "cluster/embedded/server/service_addresses.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Does what EmbeddedCluster::Load promises.
class ManifestLoader {
 public:
  // Either pointer may be null.
  ManifestLoader(Store& store, GarbageCollector* collector, const ServiceAddresses* addresses,
                 Random& random)
      : store_(store), collector_(collector), addresses_(addresses), random_(random) {}

  Result<Value> Load(const Value& manifest);
  void EnsureNamespace(std::string_view name);

 private:
  Result<const Kind*> KindFor(const ObjectView& manifest);
  Result<Value> Put(const Kind& kind, const Value& manifest);

  Store& store_;
  GarbageCollector* collector_;
  const ServiceAddresses* addresses_;
  Random& random_;
  // The types of the kinds whose scope is only a guess; a CRD replaces the type.
  std::map<KindRef, const schema::Type*> guessed_;
};

}  // namespace kstage::embedded
