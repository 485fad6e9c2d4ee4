#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "runtime/reader.h"
#include "schema/resource.h"
#include "value/value.h"

namespace kstage::stage {

// What the Stage engine leaves to its surroundings: which objects are staged at all, and the
// template functions of CompileOptions.
class Host {
 public:
  virtual ~Host() = default;

  // Called before the first object of a kind is staged.
  virtual void Prepare(const KindRef& kind) = 0;

  // If not, the reader is woken when that may have changed for a reason outside the object.
  virtual bool Manages(const KindRef& kind, const Value& object, Reader& reader) = 0;

  // Whether the Lease under which the object is managed, if any, is still ours.
  virtual bool HoldsLeaseFor(const KindRef& /*kind*/, const Value& /*object*/) { return true; }

  virtual Result<Value> Call(std::string_view function, const Value& target,
                             std::span<const Value> args) = 0;
};

}  // namespace kstage::stage
