#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>

#include "kubelet/options.h"
#include "runtime/collection.h"

namespace kstage::kubelet {

// Gives nodes their InternalIPs, and warns once if two have the same of ours. The nodes in the
// cache are the record of which are taken.
class NodeAddresses {
 public:
  NodeAddresses(std::shared_ptr<Collection> nodes, const Options& options);

  // `--node-ip`; or with `--node-cidr`, the address that the node has, or else a free one. That
  // follows from its name, so that instances which act at the same moment seldom take the same.
  Result<std::string> For(const Value& node, bool reserve);

 private:
  void OnChange(const ObjectKey& key, const Value& before, const Value& after);
  void Release(IpAddress address);
  void WarnOfSharing(const ObjectKey& key, IpAddress address);

  const Options& options_;
  // How many nodes have each address, or have been promised it.
  absl::flat_hash_map<IpAddress, int> holders_;
  // By node name: addresses that were handed out and have not shown in its status yet.
  absl::flat_hash_map<Value, IpAddress> promised_;
  bool warned_ = false;
  Collection::Listener nodes_;
};

}  // namespace kstage::kubelet
