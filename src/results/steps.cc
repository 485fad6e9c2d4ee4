#include "results/steps.h"

#include <algorithm>

namespace kstage::results {

void Steps::Add(Period period, double amount) {
  changes_.emplace_back(period.from, amount);
  if (period.to != kNever) changes_.emplace_back(period.to, -amount);
}

std::vector<Steps::Point> Steps::Points() const {
  std::vector<Point> changes = changes_;
  std::ranges::sort(changes);
  std::vector<Point> points;
  long double sum = 0;
  for (size_t i = 0; i < changes.size(); ++i) {
    const auto [time, change] = changes[i];
    sum += change;
    if (i + 1 < changes.size() && changes[i + 1].first == time) continue;
    if (points.empty() || points.back().second != sum) points.emplace_back(time, sum);
  }
  return points;
}

}  // namespace kstage::results
