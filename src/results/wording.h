#pragma once

#include <span>
#include <string>
#include <vector>

#include "value/value.h"

// Outcomes in words, for the terminal and the page alike. Objects' text is in them as it is.
namespace kstage::results {

struct NamedOutcome {
  std::string name;
  Value outcome;
};
// One run, or two that are compared.
using Outcomes = std::span<const NamedOutcome>;

// Rows of cells, the first of which has the headings.
using Table = std::vector<std::vector<std::string>>;

// A row for each figure: its name, its value in each run, and their difference.
Table FigureTable(Outcomes outcomes);
// The main figures of each group; empty if there are no groups.
Table GroupTable(Outcomes outcomes);

// A line for each thing that ended badly, with a few of each sort at most.
std::vector<std::string> Troubles(const Value& outcome);
// A sentence for each reason not to take the figures at face value.
std::vector<std::string> Caveats(const Value& outcome);
// The waits if one took a second, the cost if it is known, and the troubles.
std::vector<std::string> Gist(const Value& outcome);

}  // namespace kstage::results
