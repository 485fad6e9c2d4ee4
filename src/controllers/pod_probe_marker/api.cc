#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {

std::optional<ProbeRef> ProbeRef::Decode(std::string_view ns, std::string_view name) {
  const size_t mark = name.find('#');
  if (mark == std::string_view::npos) return std::nullopt;
  return ProbeRef{{ns, name.substr(0, mark)}, name.substr(mark + 1)};
}

}  // namespace kstage::probes
