#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace kstage::gotemplate {

struct Token {
  enum class Kind {
    kEnd,
    kText,      // Outside actions, already trimmed.
    kOpen,      // {{
    kSymbol,    // }} ( ) | , = := and the dot
    kWord,      // A keyword or a function.
    kField,     // .name
    kVariable,  // $name
    kNumber,
    kString,
    kCharacter,
  };

  Kind kind = Kind::kEnd;
  size_t offset = 0;
  std::string_view text;
  // White space comes before it.
  bool spaced = false;
  // Of a string or a character, with escapes resolved.
  std::string value;
};

// Comments leave no token. The last token is kEnd.
Result<std::vector<Token>> Tokenize(std::string_view source);

}  // namespace kstage::gotemplate
