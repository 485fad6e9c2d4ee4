#pragma once

#include <absl/container/flat_hash_set.h>

#include "base/random.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

inline constexpr std::string_view kServiceCidr = "10.96.0.0/16";

// Gives Services their cluster IPs and node ports. What is in use is what stored Services have.
class ServiceAddresses {
 public:
  explicit ServiceAddresses(Store& store);

  // The Service with all that it needs, and what it had as `before` unless it asks for another.
  // As on a real server, a dry run does not hold a node port to its range.
  ApiResult<Value> Assign(const Value& before, const Value& service, Random& random,
                          bool dry_run = false) const;

 private:
  ApiResult<Value> WithClusterIp(const Value& old, const Value& service, Random& random) const;
  ApiResult<Value> WithNodePorts(const Value& old, const Value& service, Random& random,
                                 bool dry_run) const;

  // Addresses as text, and ports as numbers.
  absl::flat_hash_set<Value> taken_;
};

}  // namespace kstage::embedded
