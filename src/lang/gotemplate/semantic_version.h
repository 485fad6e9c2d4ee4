#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kstage::gotemplate {

// A version such as "v1.2.3-rc.1+abc". It points into the text that it was parsed from.
struct SemanticVersion {
  std::array<int64_t, 3> numbers = {};
  // How many of the numbers were written; the rest are 0.
  size_t given = 0;
  std::string_view prerelease;
  std::string_view metadata;

  // With `wildcards`, an x, X or * ends the numbers that are given.
  static std::optional<SemanticVersion> Parse(std::string_view text, bool wildcards = false);
  std::string ToString() const;
  // Ignores the metadata.
  std::strong_ordering Compare(const SemanticVersion& other) const;
  // Whether it meets a constraint such as ">= 1.2, < 2 || ~3.1". Nothing if that is malformed.
  std::optional<bool> Satisfies(std::string_view constraint) const;
};

}  // namespace kstage::gotemplate
