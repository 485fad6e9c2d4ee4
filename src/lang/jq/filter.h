#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "lang/jq/program.h"
#include "value/value.h"

namespace kstage::jq {

// A program in the part of jq that is evaluated in this process.
struct Filter {
  enum class Kind {
    kPath,
    kLiteral,
    kPipe,
    kComma,
    kAlternative,
    kOr,
    kAnd,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kTry,
    kSelect,
    kEmpty,
    kNot,
    kLength,
    kToString,
    kType,
    kHas,
    kStartsWith,
    kEndsWith,
  };
  struct Step {
    // A string or an integer; null for `[]`.
    Value key;
    bool optional = false;
  };

  Kind kind = Kind::kPath;
  std::vector<Step> steps;
  // Also the argument of has, startswith and endswith.
  Value literal;
  std::vector<Filter> operands;
};

// Nothing for any other text, valid or not.
std::optional<Filter> ParseFilter(std::string_view source);

// Appends to `outputs`, also before an error.
Result<> RunFilter(const Filter& filter, const Value& input, Time now, lang::Ration& ration,
                   Outputs& outputs);

}  // namespace kstage::jq
