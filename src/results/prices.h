#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "value/value.h"

namespace kstage::results {

inline constexpr std::string_view kPriceAnnotation = "kstage.dev/hourly-price";

// What nodes cost for an hour.
class Prices {
 public:
  Prices() = default;
  // A YAML or JSON map from instance types to numbers.
  static Result<Prices> Read(const std::string& path);

  // By a node's annotation if it has one, or else by its instance type. An annotation that is no
  // price gives nothing.
  std::optional<double> Of(const Value& annotation, const Value& labels) const;

 private:
  Value by_type_;
};

}  // namespace kstage::results
