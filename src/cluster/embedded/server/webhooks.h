#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "cluster/embedded/call.h"
#include "cluster/embedded/server/converter.h"

namespace kstage::embedded {

// Runs the admission webhooks that the cluster's configurations name.
class Webhooks {
 public:
  Webhooks(Store& store, const Converter& converter);
  ~Webhooks();

  // The objects are the request's own: for a subresource such as `scale`, not those of its kind.
  // `before` is null for a create, and `after` for a delete. `settle` makes a patched object
  // normal.
  ApiResult<Value> Mutate(const Call& call, const Value& before, Value after,
                          absl::FunctionRef<ApiResult<Value>(const Value&)> settle);
  ApiResult<void> Validate(const Call& call, const Value& before, const Value& after);

  // Whether there is none at all.
  bool empty() const { return mutating_.empty() && validating_.empty(); }

 private:
  struct Conditions;

  // The version of the kind in which a webhook wants the request, or null.
  const Kind* Wanted(const Value& webhook, const Call& call, const Value& before,
                     const Value& after);
  // Gives the object as the webhook leaves it. A webhook that does not apply leaves it alone.
  ApiResult<Value> Consult(const Value& webhook, const Call& call, const Value& before,
                           const Value& after);

  Store& store_;
  const Converter& converter_;
  const Table& mutating_;
  const Table& validating_;
  std::unique_ptr<Conditions> conditions_;
};

}  // namespace kstage::embedded
