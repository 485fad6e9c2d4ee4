#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kstage {

// The candidate that `word` is most likely a misspelling of, if any is close enough.
std::optional<std::string_view> ClosestWord(std::string_view word,
                                            std::span<const std::string_view> candidates);

// `text` with control characters written as escapes, so that a terminal only prints it.
std::string Printable(std::string_view text, bool keep_newlines = false);

// The text of a file without its byte order mark. UTF-16, which PowerShell writes, is converted.
Result<std::string> ToUtf8(std::string bytes);

}  // namespace kstage
