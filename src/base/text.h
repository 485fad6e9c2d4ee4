#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kstage {

// The candidate that `word` is most likely a misspelling of, if any is close enough.
std::optional<std::string_view> ClosestWord(std::string_view word,
                                            std::span<const std::string_view> candidates);

// `did you mean "…"?` with that candidate, or else nothing.
std::string DidYouMean(std::string_view word, std::span<const std::string_view> candidates);

// `text` with control characters written as escapes, so that a terminal only prints it.
std::string Printable(std::string_view text, bool keep_newlines = false);

// The same for a message that may have several lines. Each but the first is indented, so that no
// text within can pass for a message of its own.
std::string OneEntry(std::string_view text);

// A text of more than `size` bytes is cut there, and ends in "…".
std::string Abridged(std::string_view text, size_t size);

}  // namespace kstage
