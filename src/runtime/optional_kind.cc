#include "runtime/optional_kind.h"

#include <utility>

namespace kstage {

OptionalKind::OptionalKind(std::shared_ptr<Collection> collection)
    : state_(collection->state()), collection_(std::move(collection), {.on_state = [this] {
                                                 const Collection::State now = collection_->state();
                                                 if (std::exchange(state_, now) != now)
                                                   readers_.Wake({}, {});
                                               }}) {}

bool OptionalKind::Known(Reader& reader) {
  readers_.Add({}, reader);
  return state_ != Collection::State::kSyncing;
}

}  // namespace kstage
