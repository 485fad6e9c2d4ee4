#include "stage/stage.h"

#include <algorithm>

namespace kstage::stage {

bool Stage::applies() const {
  return std::ranges::contains(steps, Step::Action::kApply, &Step::action);
}

std::string Stage::Place(const FieldPath& path, const Error& error) const {
  const Location location = document.Locate({.path = path, .scalar_offset = error.offset});
  return fmt::format("{}: {}", location.ToString(), error.message);
}

}  // namespace kstage::stage
