#pragma once

#include <span>
#include <string>

#include "results/wording.h"

// What `kstage report` prints. Each text is safe for a terminal, and ends in a newline.
namespace kstage::results {

std::string AsText(Outcomes outcomes);
// Of two runs: `run`, `other` and `difference`.
std::string AsJson(Outcomes outcomes);
// A row for each figure. No cell of text starts a formula.
std::string AsCsv(Outcomes outcomes);

std::string AsLines(std::span<const std::string> lines, std::string_view indent = "");

}  // namespace kstage::results
