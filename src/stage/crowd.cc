#include "stage/crowd.h"

#include <cstdint>
#include <limits>
#include <utility>

#include "stage/projection.h"

namespace kstage::stage {

// A key has one crowd, and no other reader has its id.
Crowd::Crowd(const Entry& entry, Index& index, Value key)
    : Reader(std::numeric_limits<uint64_t>::max()),
      entry_(entry),
      index_(index),
      key_(std::move(key)) {
  members();
}

void Crowd::AwaitNews(Reader& reader) {
  of_news_.Add({}, reader);
  if (std::exchange(projecting_, true)) return;
  for (const auto& [name, candidate] : members()) projections_[name] = Project(entry_, candidate);
}

void Crowd::Wake(const Value& cause) {
  Unsubscribe();
  const Index::Bucket& bucket = members();
  by_size_.Wake(bucket.size(), cause);
  if (!projecting_) return;
  const ObjectKey name = ObjectKey::Of(cause);
  if (const auto member = bucket.find(name); member != bucket.end()) {
    const Value projection = Project(entry_, member->second);
    if (std::exchange(projections_[name], projection) == projection) return;
  } else {
    projections_.erase(name);
  }
  of_news_.Wake({}, cause);
}

}  // namespace kstage::stage
