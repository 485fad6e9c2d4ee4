#pragma once

#include <utility>
#include <vector>

#include "results/run.h"

namespace kstage::results {

// A sum over time of amounts, each of which is there for a period.
class Steps {
 public:
  using Point = std::pair<Millis, double>;

  void Add(Period period, double amount);

  // The sum from each moment on at which it changes. What comes and goes in one moment is unseen.
  std::vector<Point> Points() const;

 private:
  std::vector<Point> changes_;
};

}  // namespace kstage::results
