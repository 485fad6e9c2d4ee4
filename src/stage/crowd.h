#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>

#include "runtime/index.h"
#include "stage/stage.h"

namespace kstage::stage {

// Follows the many candidates under one key of an entry's index on behalf of all their readers,
// and passes on only the news that each has asked for.
class Crowd final : private Reader {
 public:
  // The entry must have a projection.
  Crowd(const Entry& entry, Index& index, Value key);

  // Valid until the reconciler returns.
  const Index::Bucket& members() { return index_.Lookup(key_, *this); }

  // Wakes the reader when a candidate comes or goes, or its projection changes.
  void AwaitNews(Reader& reader);
  // Wakes the reader when there are just so many.
  void AwaitSize(size_t size, Reader& reader) { by_size_.Add(size, reader); }
  bool has_readers() const { return !by_size_.empty() || !of_news_.empty(); }

 private:
  void Wake(const Value& cause) override;

  const Entry& entry_;
  Index& index_;
  Value key_;
  WaitList by_size_;
  WaitList of_news_;
  // Empty until a reader awaits news.
  absl::flat_hash_map<ObjectKey, Value> projections_;
  bool projecting_ = false;
};

}  // namespace kstage::stage
