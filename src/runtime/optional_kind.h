#pragma once

#include <memory>

#include "runtime/collection.h"
#include "runtime/reader.h"

namespace kstage {

// A kind that a reconciler uses if the cluster serves it, and does without if not.
class OptionalKind {
 public:
  explicit OptionalKind(std::shared_ptr<Collection> collection);

  // Whether that is known yet. The reader is woken when it is, and when the kind comes or goes.
  bool Known(Reader& reader);
  bool served() const { return collection_->synced(); }

 private:
  Collection::State state_;
  WaitList readers_;
  Collection::Listener collection_;
};

}  // namespace kstage
