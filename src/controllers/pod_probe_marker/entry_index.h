#pragma once

#include <memory>

#include "controllers/pod_probe_marker/api.h"
#include "runtime/index.h"

namespace kstage::probes {

// Finds a pod's item in one of the two lists of its node's NodePodProbe.
class EntryIndex {
 public:
  // ListedPods or ReportedPods.
  using List = const Value& (*)(const Value& node_probe);

  EntryIndex(std::shared_ptr<Collection> node_probes, List list);

  // The first, if there are several. The reader sleeps through changes to other pods' items.
  PodEntry Find(const Value& node_name, const Value& pod_uid, Reader& reader);

 private:
  Index by_uid_;
};

}  // namespace kstage::probes
