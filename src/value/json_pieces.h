#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "value/value.h"

// JSON that is too large to parse at once: the parser needs several times the size of its input.
namespace kstage {

struct JsonPiece {
  std::string_view key;  // With its quotes; empty for an item of a list.
  std::string_view value;
};

// The members or items of an object or a list, found by brackets and commas and not checked
// further. Nothing for any other text.
std::optional<std::vector<JsonPiece>> SplitJson(std::string_view text);

// As ParseJson, but an outer object or list of more than `piece_bytes` is read piece by piece.
Result<Value> ParseJsonInPieces(std::string_view text, size_t piece_bytes = 64 << 10);

}  // namespace kstage
