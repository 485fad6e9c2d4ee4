#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "lang/cel/datum.h"

namespace kstage::cel {

struct Token {
  enum class Kind { kEnd, kLiteral, kName, kQuotedName, kSymbol };

  Kind kind = Kind::kEnd;
  size_t offset = 0;
  std::string_view text;
  // An integer has no sign yet, so 2^63 is held as the least int.
  Datum literal;
};

// The last token is kEnd. `in` is a symbol.
Result<std::vector<Token>> Tokenize(std::string_view source);

}  // namespace kstage::cel
