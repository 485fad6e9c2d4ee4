#include "controllers/pod_probe_marker/entry_index.h"

#include <absl/container/flat_hash_set.h>

#include <utility>
#include <vector>

namespace kstage::probes {
namespace {

std::vector<std::pair<Value, Value>> ByUid(const Value& list) {
  std::vector<std::pair<Value, Value>> entries;
  entries.reserve(list.size());
  absl::flat_hash_set<Value> seen(list.size());
  for (const Value& entry : list.items()) {
    const Value& uid = PodEntry(entry).uid();
    if (seen.insert(uid).second) entries.emplace_back(uid, entry);
  }
  return entries;
}

}  // namespace

EntryIndex::EntryIndex(std::shared_ptr<Collection> node_probes, List list)
    : by_uid_(std::move(node_probes),
              {.parts = [list](const Value& node_probe) { return ByUid(list(node_probe)); },
               .input = list}) {}

PodEntry EntryIndex::Find(const Value& node_name, const Value& pod_uid, Reader& reader) {
  for (const auto& [node, entry] : by_uid_.Lookup(pod_uid, reader)) {
    if (node.name == node_name) return PodEntry(entry);
  }
  return PodEntry(Value::Null());
}

}  // namespace kstage::probes
