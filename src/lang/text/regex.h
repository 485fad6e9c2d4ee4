#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/result.h"

namespace re2 {
class RE2;
}

namespace kstage::lang {

// A regular expression in the syntax that Go and CEL share. Copies are cheap.
class Regex {
 public:
  // The whole match, then each group; one that took no part is empty.
  using Groups = std::span<const std::string_view>;

  static Result<Regex> Compile(std::string_view pattern);

  bool FoundIn(std::string_view text) const;
  // Visits matches from left to right while `visit` returns true. An empty match directly after
  // another match does not count.
  void ForEachMatch(std::string_view text, const std::function<bool(Groups)>& visit) const;
  // -1 if no group has that name.
  int GroupNamed(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> re_;
};

}  // namespace kstage::lang
