#include "runtime/derived.h"

#include <utility>

namespace kstage {

Derived::Derived(Runtime& runtime, std::string name, const std::shared_ptr<Collection>& source,
                 Function function, std::function<Value(const Value&)> projection)
    : results_(std::make_shared<Collection>(KindRef{})),
      controller_(runtime, std::move(name), Priority::kDerived,
                  [this, source, function = std::move(function)](const Visit& visit) {
                    const Entry entry = function(source->Find(visit.key), visit);
                    results_->Set(visit.key, entry.value);
                    return Plan{.revisit = entry.expiry};
                  }),
      trigger_(controller_, source, std::move(projection)) {}

}  // namespace kstage
