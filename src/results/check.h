#pragma once

#include <string>

#include "base/result.h"
#include "lang/cel/program.h"
#include "results/wording.h"

namespace kstage::results {

// A condition in CEL on `run`, an outcome, and perhaps on `other`.
class Check {
 public:
  static Result<Check> Compile(const std::string& source, bool has_other);

  // Fails unless it is true, and then names the figures that it reads.
  Result<> Apply(Outcomes outcomes) const;

 private:
  Check(std::string source, cel::Program program)
      : source_(std::move(source)), program_(std::move(program)) {}

  std::string source_;
  cel::Program program_;
};

}  // namespace kstage::results
