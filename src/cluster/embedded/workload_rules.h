#pragma once

#include <map>
#include <string_view>

#include "cluster/embedded/kind_rules.h"

namespace kstage::embedded {

// The rules of the kinds that have a pod template, by kind.
std::map<std::string_view, KindRules> WorkloadRules();

}  // namespace kstage::embedded
