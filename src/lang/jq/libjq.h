#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "lang/jq/program.h"
#include "value/value.h"

// The whole of jq, through one child process (see child.h) that is started on first use, replaced
// if it dies, and ends with this process. A program has no modules and an empty environment.
namespace kstage::jq {

// An error in the program has the offset at fault.
Result<> CheckWithLibjq(std::string_view source);

// Appends to `outputs`, unless it fails.
Result<> RunWithLibjq(std::string_view source, const Value& input, Time now, lang::Ration& ration,
                      Outputs& outputs);

}  // namespace kstage::jq
