#pragma once

#include <span>
#include <string_view>

#include "base/result.h"

namespace kstage {

// A built-in set of Stages.
struct Pack {
  std::string_view name;
  std::string_view yaml;
  // A base makes nodes Ready and pods run. The other packs add to one.
  bool is_base = false;

  // The comment on its first line.
  std::string_view summary() const { return yaml.substr(2, yaml.find('\n') - 2); }
};

// The bases come first.
std::span<const Pack> Packs();
Result<const Pack*> FindPack(std::string_view name);

}  // namespace kstage
