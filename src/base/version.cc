#include "base/version.h"

namespace kstage {

std::string_view Version() { return KSTAGE_VERSION; }

}  // namespace kstage
