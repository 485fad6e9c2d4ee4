#include "runtime/trigger.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace kstage {

Trigger::Trigger(Controller& controller, std::shared_ptr<Collection> collection,
                 std::function<Value(const Value&)> projection)
    : collection_(std::move(collection),
                  {.on_change = [&controller, projection = std::move(projection)](
                                    const ObjectKey& key, const Value& before, const Value& after) {
                    if (!projection || before.is_null() || after.is_null() ||
                        projection(before) != projection(after)) {
                      controller.Wake(key);
                    }
                  }}) {
  for (const ObjectKey& key : collection_->Keys()) controller.Wake(key);
}

Prerequisites::Prerequisites(std::string job,
                             const std::vector<std::shared_ptr<Collection>>& collections)
    : job_(std::move(job)) {
  for (const std::shared_ptr<Collection>& collection : collections) {
    collections_.emplace_back(
        collection,
        Collection::Callbacks{.on_state = [this, it = collection.get()] { OnState(*it); }});
  }
  for (const std::shared_ptr<Collection>& collection : collections) OnState(*collection);
}

bool Prerequisites::Met(Reader& reader) {
  if (AllSynced()) return true;
  waiting_.Add({}, reader);
  return false;
}

bool Prerequisites::AllSynced() const {
  return std::ranges::all_of(collections_, [](const auto& listener) { return listener->synced(); });
}

void Prerequisites::OnState(const Collection& collection) {
  if (collection.state() == Collection::State::kUnavailable) {
    Log(LogLevel::kWarning, "{} is suspended until {} can be read: {}", job_,
        collection.kind().ToString(), collection.problem());
  }
  if (AllSynced()) waiting_.Wake({}, {});
}

}  // namespace kstage
