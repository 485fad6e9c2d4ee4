#include "runtime/reader.h"

namespace kstage {

void WaitList::Add(const Value& key, Reader& reader) {
  if ((*readers_)[key].emplace(reader.id_, &reader).second) {
    reader.subscriptions_.emplace_back(readers_, key);
  }
}

void WaitList::Wake(const Value& key, const Value& cause) {
  if (const auto waiting = readers_->extract(key)) {
    for (const auto& [id, reader] : waiting.mapped()) reader->Wake(cause);
  }
}

size_t WaitList::CountAt(const Value& key) const {
  const auto found = readers_->find(key);
  return found == readers_->end() ? 0 : found->second.size();
}

void Reader::Unsubscribe() {
  for (const auto& [table, key] : subscriptions_) {
    const auto found = table->find(key);
    if (found == table->end()) continue;
    found->second.erase(id_);
    if (found->second.empty()) table->erase(found);
  }
  subscriptions_.clear();
}

}  // namespace kstage
