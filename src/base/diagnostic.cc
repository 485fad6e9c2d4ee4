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
  if (location.line_text.empty()) return Printable(Summary(), /*keep_newlines=*/true) + "\n";
  std::string excerpt = location.line_text;
  std::ranges::replace(excerpt, '\t', ' ');
  return Printable(fmt::format("{}\n{:5} | {}\n      | {:>{}}{}{}\n", Heading(*this), location.line,
                               excerpt, "^", location.column, hint.empty() ? "" : " ", hint),
                   /*keep_newlines=*/true);
}

std::string Diagnostic::Summary() const {
  return hint.empty() ? Heading(*this) : fmt::format("{}; {}", Heading(*this), hint);
}

bool HasErrors(const Diagnostics& diagnostics) {
  return std::ranges::contains(diagnostics, Diagnostic::Severity::kError, &Diagnostic::severity);
}

}  // namespace kstage
