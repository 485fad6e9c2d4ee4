#pragma once

#include <absl/container/flat_hash_set.h>

#include "base/random.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Gives Services their cluster IPs and node ports. What is in use is what stored Services have.
class ServiceAddresses {
 public:
  explicit ServiceAddresses(Store& store);

  // An IPv4 range, before there is any Service.
  Result<> UseRange(const std::string& cidr);
  const std::string& range() const { return range_; }
  // The address that lies this far into it.
  Value AddressAt(uint32_t offset) const;

  // The Service with all that it needs, and what it had as `before` unless it asks for another.
  // As on a real server, a dry run does not hold a node port to its range.
  ApiResult<Value> Assign(const Value& before, const Value& service, Random& random,
                          bool dry_run = false) const;

 private:
  ApiResult<Value> WithClusterIp(const Value& old, const Value& service, Random& random) const;
  ApiResult<Value> WithNodePorts(const Value& old, const Value& service, Random& random,
                                 bool dry_run) const;

  std::string range_;
  uint32_t first_ = 0;
  uint32_t size_ = 0;
  // Addresses as text, and ports as numbers.
  absl::flat_hash_set<Value> taken_;
};

}  // namespace kstage::embedded
