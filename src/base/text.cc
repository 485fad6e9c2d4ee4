#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/unicode.h"

namespace kstage {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

std::optional<std::string_view> ClosestWord(std::string_view word,
                                            std::span<const std::string_view> candidates) {
  if (word.size() > 200) return std::nullopt;
  const std::string lower = absl::AsciiStrToLower(word);
  std::optional<std::string_view> best;
  size_t best_distance = std::max<size_t>(1, word.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    const size_t distance = EditDistance(lower, absl::AsciiStrToLower(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string DidYouMean(std::string_view word, std::span<const std::string_view> candidates) {
  const std::optional<std::string_view> closest = ClosestWord(word, candidates);
  return closest ? fmt::format("did you mean \"{}\"?", *closest) : "";
}

std::string Printable(std::string_view text, bool keep_newlines) {
  std::string out;
  out.reserve(text.size());
  for (size_t position = 0; position < text.size();) {
    const size_t start = position;
    const uint32_t code = NextCharacter(text, position);
    if (code == '\n') {
      out += keep_newlines ? "\n" : "\\n";
    } else if ((code < 0x20 && code != '\t') || code == 0x7f) {
      out += fmt::format("\\x{:02x}", code);
    } else if (code >= 0x80 && code < 0xa0) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += text.substr(start, position - start);
    }
  }
  return out;
}

std::string OneEntry(std::string_view text) {
  return absl::StrReplaceAll(Printable(text, /*keep_newlines=*/true),
                             {{"\n ", "\n "}, {"\n", "\n  "}});
}

std::string Abridged(std::string_view text, size_t size) {
  return fmt::format("{}{}", Truncated(text, size), text.size() > size ? "…" : "");
}

}  // namespace kstage
