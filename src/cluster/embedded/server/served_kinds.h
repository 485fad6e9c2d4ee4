#pragma once

#include "cluster/embedded/kind_rules.h"

namespace kstage::embedded {

// As RulesFor, with the further defaults of a real server, and without what admission adds.
const KindRules& ServedRulesFor(const schema::KindInfo& kind);

}  // namespace kstage::embedded
