#pragma once

#include <span>
#include <string>

#include "results/chronicle.h"
#include "results/run.h"

namespace kstage::results {

struct PageRun {
  std::string name;
  const Run& run;
  const Chronicle& chronicle;
  Value outcome;
  std::string summary;  // Of a simulation's firings. It is shown as it is.
};

// One run, or two that are compared, as HTML that needs nothing else. A live page keeps fetching
// itself from where it came.
std::string AsPage(std::span<const PageRun> runs, bool live = false);

}  // namespace kstage::results
