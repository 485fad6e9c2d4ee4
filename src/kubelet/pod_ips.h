#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <memory>
#include <string>

#include "base/sharded.h"
#include "kubelet/address_blocks.h"
#include "kubelet/ip_address.h"
#include "runtime/collection.h"

namespace kstage::kubelet {

// Hands out pod addresses. The pods in the cache are the record of which are taken, so a restart
// loses nothing. Asking again for the same pod gives the same address. The address of a pod that
// has ended is given out again once no other is free.
class PodIps {
 public:
  // `blocks` is null if the fallback is ours alone.
  PodIps(std::shared_ptr<Collection> pods, Cidr fallback, std::unique_ptr<AddressBlocks> blocks);

  // From a node's CIDR, which can run out.
  Result<std::string> From(const Value& cidr, const Value& pod);
  // From the fallback, which goes on past its end.
  Result<std::string> FromFallback(const Value& pod);
  // Whether that would succeed now. If not, the reader is woken when it may.
  bool FallbackIsReadyFor(const Value& pod, Reader& reader);

  // While set, the two above give the same answers but reserve nothing.
  void set_previewing(bool previewing) { previewing_ = previewing; }

  // For the CIDR of a node that is gone.
  void Forget(const Value& cidr) { cursors_.erase(cidr); }

 private:
  using Addresses = absl::InlinedVector<IpAddress, 2>;

  // How many pods have an address, or have been promised it.
  struct Holders {
    int live = 0;
    int ended = 0;
  };

  static Addresses InStatus(const Value& pod);
  Addresses HeldBy(const Value& pod) const;
  void OnPodChange(const Value& before, const Value& after);
  std::string Promise(IpAddress address, const Value& pod);
  std::optional<IpAddress> KeptFromFallback(const Value& pod);
  IpAddress NextOfFallback();
  void WarnIfOthersAreUnseen();
  std::optional<IpAddress> NextIn(const Cidr& range, IpAddress previous) const;
  std::optional<IpAddress> Reusable(IpAddress after, IpAddress last) const;
  void Count(IpAddress address, bool ended, int change);

  Cidr fallback_;
  std::unique_ptr<AddressBlocks> blocks_;
  Sharded<absl::flat_hash_map<IpAddress, Holders>> holders_;
  // Those that only ended pods have.
  absl::btree_set<IpAddress> reusable_;
  // By pod UID: addresses that were handed out and have not shown in its status yet.
  absl::flat_hash_map<Value, Addresses> promised_;
  // By CIDR: the last address handed out.
  absl::flat_hash_map<Value, IpAddress> cursors_;
  IpAddress fallback_cursor_;
  absl::btree_set<IpAddress> fallback_freed_;
  bool warned_ = false;
  bool warned_of_others_ = false;
  bool previewing_ = false;
  Collection::Listener pods_;
};

}  // namespace kstage::kubelet
