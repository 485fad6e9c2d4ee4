#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "value/value.h"

namespace kstage::lang {
class Ration;
}

namespace kstage::jq {

using Outputs = absl::InlinedVector<Value, 4>;

struct Filter;

// Whether a run was stopped by a limit, so that nothing is known of its outputs. Only such an error
// has an offset; the others are jq's own.
inline bool IsLimit(const Error& error) { return error.offset.has_value(); }

// A compiled jq program. Copies are cheap, and share a lang::Ration.
//
// What selectors use is evaluated in this process. Any other program goes to libjq in a child
// process, which costs a round trip, and blocks until it answers or reaches its limits.
class Program {
 public:
  // An error has the offset at fault.
  static Result<Program> Compile(std::string_view source);

  // Replaces `outputs` with every output, nulls included. After an error it is empty.
  Result<void> Run(const Value& input, Time now, Outputs& outputs) const;

  const std::string& source() const { return source_; }
  bool is_native() const { return filter_ != nullptr; }
  // Whether the outputs depend on the input alone, and not on `now`.
  bool is_pure() const { return pure_; }

 private:
  Program() = default;

  std::string source_;
  std::shared_ptr<const Filter> filter_;
  std::shared_ptr<lang::Ration> ration_;
  bool pure_ = true;
};

}  // namespace kstage::jq
