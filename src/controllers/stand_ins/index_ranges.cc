#include "controllers/stand_ins/index_ranges.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <ranges>

namespace kstage::stand_ins {

IndexRanges::IndexRanges(std::string_view text, int64_t end) : end_(end) {
  for (const auto part : text | std::views::split(',')) {
    int64_t first = -1;
    const char* dash = std::from_chars(part.begin(), part.end(), first).ptr;
    int64_t last = first;
    if (dash != part.end()) std::from_chars(dash + 1, part.end(), last);
    Add(first, last);
  }
}

void IndexRanges::Add(int64_t first, int64_t last) {
  last = std::min(last, end_ - 1);
  if (first < 0 || first > last) return;
  auto next = ranges_.upper_bound(last + 1);
  while (next != ranges_.begin() && std::prev(next)->second + 1 >= first) {
    first = std::min(first, std::prev(next)->first);
    last = std::max(last, std::prev(next)->second);
    ranges_.erase(std::prev(next));
  }
  ranges_[first] = last;
}

int64_t IndexRanges::NextMissing(int64_t index) const {
  const auto next = ranges_.upper_bound(index);
  return next == ranges_.begin() ? index : std::max(index, std::prev(next)->second + 1);
}

int64_t IndexRanges::size() const {
  int64_t size = 0;
  for (const auto& [first, last] : ranges_) size += last - first + 1;
  return size;
}

std::string IndexRanges::ToString() const {
  std::string text;
  for (const auto& [first, last] : ranges_) {
    if (!text.empty()) text += ',';
    text += std::to_string(first);
    if (last > first) text += (last == first + 1 ? ',' : '-') + std::to_string(last);
  }
  return text;
}

}  // namespace kstage::stand_ins
