#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace kstage {

// The path and the query of a request, decoded.
struct RequestTarget {
  // Fails on a bad escape, and on a zero byte.
  static Result<RequestTarget> Parse(std::string_view target);

  // Empty if there is none.
  std::string_view First(std::string_view name) const;
  std::vector<std::string> All(std::string_view name) const;

  std::vector<std::string> segments;  // Without empty ones.
  std::vector<std::pair<std::string, std::string>> query;
};

}  // namespace kstage
