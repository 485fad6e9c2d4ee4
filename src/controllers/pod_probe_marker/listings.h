#pragma once

#include <memory>
#include <optional>

#include "base/executor.h"
#include "runtime/index.h"

namespace kstage::probes {

// Which markers the NodePodProbes list, and which they may come to list by a write whose outcome
// the cache does not show yet. Entries that outlived their marker would pass for a stranger's.
class Listings {
 public:
  Listings(const Executor& clock, std::shared_ptr<Collection> node_probes);

  // Notes that a node's list of pods is about to be written.
  void Propose(const ObjectKey& node, const Value& pods);

  // Forgets the writes to a node that have landed, or never will.
  void Settle(const ObjectKey& node);

  bool IsListed(const ObjectKey& marker, Reader& reader);
  // The time at which the last open write that lists the marker counts as lost.
  std::optional<Time> ProposedUntil(const ObjectKey& marker, Reader& reader);

 private:
  const Executor& clock_;
  std::shared_ptr<Collection> node_probes_;
  std::shared_ptr<Collection> proposals_;
  Index listed_;
  Index proposed_;
};

}  // namespace kstage::probes
