#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kstage {

// The candidate that `word` is most likely a misspelling of, if any is close enough.
std::optional<std::string_view> ClosestWord(std::string_view word,
                                            std::span<const std::string_view> candidates);

// `text` with control characters written as escapes, so that a terminal only prints it.
std::string Printable(std::string_view text, bool keep_newlines = false);

}  // namespace kstage
