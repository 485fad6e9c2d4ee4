#pragma once

#include <string>
#include <vector>

#include "endpoint/meter.h"
#include "endpoint/metric.h"

namespace kstage::endpoint {

struct Scraped {
  std::string text;  // In Prometheus' exposition format.
  // One for each item of `spec.metrics` that failed, and so is left out.
  std::vector<std::string> errors;
};

Scraped Scrape(const Metric& metric, const Value& node, Meter& meter);

}  // namespace kstage::endpoint
