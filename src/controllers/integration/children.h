#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "controllers/integration/api.h"
#include "runtime/cache.h"
#include "runtime/index.h"
#include "runtime/optional_kind.h"
#include "runtime/trigger.h"

namespace kstage::camel {

// The objects that Integrations own, and the writes that keep them as wanted.
class Children {
 public:
  struct Upkeep {
    // Applies what is missing or differs, and then deletes what is no longer wanted.
    std::vector<Write> writes;
    // A wanted object whose name another's has, such as "Service default/web". Nothing is written.
    std::string obstacle;
  };

  explicit Children(Cache& cache);

  // Whether absence means something yet. If not, the reader is woken when it does. So it is when
  // Knative Serving comes or goes.
  bool Complete(Reader& reader);
  bool knative_served() const { return knative_.served(); }

  const Value& Get(const KindRef& kind, const ObjectKey& key, Reader& reader);
  Upkeep Keep(ObjectView owner, const std::vector<Value>& wanted, Reader& reader);

 private:
  struct Kind {
    explicit Kind(const std::shared_ptr<Collection>& collection);

    std::shared_ptr<Collection> objects;
    Index by_owner;
  };

  std::map<KindRef, Kind> kinds_;
  Prerequisites built_in_;
  OptionalKind knative_;
};

}  // namespace kstage::camel
