#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <vector>

#include "runtime/cache.h"

namespace kstage::endpoint {

// The endpoint's rules: those from files, and then those in the cluster, by name. One in the
// cluster that is invalid is logged and left out.
class RuleBook {
 public:
  // The rules are checked already.
  RuleBook(Cache& cache, std::vector<Value> rules, const std::vector<KindRef>& live_kinds);

  bool syncing() const;
  std::vector<Value> OfKind(std::string_view kind) const;

  // The item that applies to a container, or for "PortForward" to a port; null if none does.
  // `kind` is the namespaced form.
  Value ItemFor(std::string_view kind, const ObjectKey& pod, const Value& subject) const;

 private:
  struct Live {
    Live(Cache& cache, const KindRef& kind);
    void Update(const ObjectKey& key, const Value& object);

    absl::btree_map<ObjectKey, Value> valid;
    Collection::Listener collection;
  };

  std::vector<Value> from_files_;
  std::deque<Live> live_;
};

}  // namespace kstage::endpoint
