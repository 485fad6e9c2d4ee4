#include "lang/text/regex.h"

#include <re2/re2.h>

#include <vector>

#include "base/unicode.h"

namespace kstage::lang {

Result<Regex> Regex::Compile(std::string_view pattern) {
  Regex regex;
  regex.re_ = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex.re_->ok()) return Fail("invalid regular expression: {}", regex.re_->error());
  return regex;
}

bool Regex::FoundIn(std::string_view text) const { return RE2::PartialMatch(text, *re_); }

void Regex::ForEachMatch(std::string_view text, const std::function<bool(Groups)>& visit) const {
  if (text.data() == nullptr) text = "";
  const int count = re_->NumberOfCapturingGroups() + 1;
  std::vector<std::string_view> groups(count);
  size_t previous_end = std::string_view::npos;
  size_t position = 0;
  while (re_->Match(text, position, text.size(), RE2::UNANCHORED, groups.data(), count)) {
    const bool empty = groups[0].empty();
    position = groups[0].data() + groups[0].size() - text.data();
    if (!(empty && position == previous_end) && !visit(groups)) return;
    previous_end = position;
    if (!empty) continue;
    if (position == text.size()) return;
    NextCharacter(text, position);
  }
}

int Regex::GroupNamed(std::string_view name) const {
  const auto& names = re_->NamedCapturingGroups();
  const auto found = names.find(std::string(name));
  return found == names.end() ? -1 : found->second;
}

}  // namespace kstage::lang
