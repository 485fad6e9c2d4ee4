#pragma once

#include "apiserver/context.h"
#include "apiserver/options.h"
#include "cluster/embedded/listing.h"

namespace kstage::apiserver {

// Collects the objects of a list, all of one instant and in the version that is asked for. It works
// in slices, so that other requests get their turn.
class Gathering {
 public:
  Gathering(Context& context, Query query, const ListOptions& options);

  // The instant is that of this call, unless the options name another. `done` may run inside it.
  void Start(Reply<embedded::StoredPage> done);

 private:
  void TakeSlice();

  Context& context_;
  Query query_;
  int limit_;
  uint64_t version_;
  embedded::StoredPage page_;
  Reply<embedded::StoredPage> done_;
  Lifetime lifetime_;
};

// The refusal of a read that wants a version which the store has not reached.
ApiResult<void> CheckReached(const embedded::Store& store, uint64_t version);

}  // namespace kstage::apiserver
