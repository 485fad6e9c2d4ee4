#include "runtime/inbox.h"

#include <utility>

namespace kstage {

Inbox::Inbox(std::shared_ptr<Collection> collection, Filter matters)
    : collection_(std::move(collection),
                  {.on_change = [this, matters = std::move(matters)](
                                    const ObjectKey& key, const Value& before, const Value& after) {
                    if (!matters || matters(before, after)) Add(key, before);
                  }}) {}

void Inbox::AddAll() {
  for (const ObjectKey& key : collection_->Keys()) Add(key, {});
}

void Inbox::Add(const ObjectKey& key, const Value& before) {
  if (keys_.insert(key).second) items_.push_back({key, before});
  readers_.Wake({}, {});
}

std::vector<Inbox::Item> Inbox::Take(Reader& reader) {
  readers_.Add({}, reader);
  keys_.clear();
  std::vector<Item> changes;
  for (Item& item : std::exchange(items_, {})) {
    item.after = collection_->Find(item.key);
    if (!item.before.is_null() && ObjectView(item.before).uid() != ObjectView(item.after).uid()) {
      changes.push_back({item.key, std::exchange(item.before, {})});
    }
    if (!item.before.is_null() || !item.after.is_null()) changes.push_back(std::move(item));
  }
  return changes;
}

}  // namespace kstage
