#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gateway/fault.h"
#include "value/document.h"

namespace kstage::gateway {

// The faults of one run of a Scenario, as `--fault-plan` takes them.
struct PlanFile {
  // Reports all that is wrong, and then gives nothing.
  static std::optional<PlanFile> Read(const Document& document, Diagnostics& diagnostics);
  std::string ToYaml() const;

  std::string scenario;
  // Of the engine.
  uint64_t seed = 0;
  std::vector<Fault> faults;
};

}  // namespace kstage::gateway
