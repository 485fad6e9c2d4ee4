#include "base/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/unicode.h"

namespace kstage {
namespace {

// A longer line, such as compact JSON, is not shown.
constexpr size_t kLongestExcerpt = 240;

std::string Heading(const Diagnostic& diagnostic) {
  const std::string place = diagnostic.location.ToString();
  return fmt::format("{}{}{}: {}", place, place.empty() ? "" : ": ",
                     diagnostic.severity == Diagnostic::Severity::kError ? "error" : "warning",
                     diagnostic.message);
}

}  // namespace

Location Location::AtOffset(std::string file, std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const size_t start = before.rfind('\n') + 1;
  std::string_view line = text.substr(start, text.find('\n', start) - start);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return {
      .file = std::move(file),
      .line = static_cast<int>(std::ranges::count(before, '\n')) + 1,
      .column = static_cast<int>(CountCharacters(before.substr(start))) + 1,
      .line_text = std::string(line.size() <= kLongestExcerpt ? line : ""),
  };
}

std::string Location::ToString() const {
  return line == 0 ? file : fmt::format("{}:{}:{}", file, line, column);
}

std::string Diagnostic::Render() const {
  if (location.line_text.empty()) return OneEntry(Summary()) + "\n";
  std::string excerpt = location.line_text;
  std::ranges::replace(excerpt, '\t', ' ');
  return fmt::format("{}\n{:5} | {}\n      | {:>{}}{}{}\n", OneEntry(Heading(*this)), location.line,
                     Printable(excerpt), "^", location.column, hint.empty() ? "" : " ",
                     OneEntry(hint));
}

std::string Diagnostic::Summary() const {
  return hint.empty() ? Heading(*this) : fmt::format("{}; {}", Heading(*this), hint);
}

Diagnostics Readable(const Diagnostics& diagnostics) {
  constexpr ptrdiff_t kMost = 1000;
  if (std::ssize(diagnostics) <= kMost) return diagnostics;
  const ptrdiff_t errors =
      std::ranges::count(diagnostics, Diagnostic::Severity::kError, &Diagnostic::severity);
  ptrdiff_t room_for_warnings = kMost - errors;
  Diagnostics kept;
  for (const Diagnostic& diagnostic : diagnostics) {
    const bool wanted =
        diagnostic.severity == Diagnostic::Severity::kError || room_for_warnings-- > 0;
    if (wanted && std::ssize(kept) < kMost) kept.push_back(diagnostic);
  }
  kept.push_back(
      {.severity = errors > kMost ? Diagnostic::Severity::kError : Diagnostic::Severity::kWarning,
       .message = fmt::format("{} more are not shown", std::ssize(diagnostics) - kMost)});
  return kept;
}

bool HasErrors(const Diagnostics& diagnostics) {
  return std::ranges::contains(diagnostics, Diagnostic::Severity::kError, &Diagnostic::severity);
}

}  // namespace kstage
