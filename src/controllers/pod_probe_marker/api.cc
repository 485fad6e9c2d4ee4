#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {

std::optional<ProbeRef> ProbeRef::Decode(std::string_view ns, std::string_view name) {
  const size_t mark = name.find('#');
  if (mark == std::string_view::npos) return std::nullopt;
  return ProbeRef{{ns, name.substr(0, mark)}, name.substr(mark + 1)};
}

bool MarkerView::Marks(std::string_view label) const {
  for (const Value& probe : probes().items()) {
    for (const Value& policy : ProbeItem(probe).policies()) {
      if (MarkerPolicy(policy).labels().has(label)) return true;
    }
  }
  return false;
}

}  // namespace kstage::probes
