#pragma once

#include <string>

#include "controllers/integration/blueprint.h"
#include "controllers/integration/kit.h"

namespace kstage::camel {

// Names all that the Integration asks for, or would get from Camel K's operator, and does not get
// here. Empty if there is nothing. Traits that are never applied are left to DescribeTraits.
std::string DescribeOmissions(const Blueprint& blueprint, Strategy strategy, StatusView status,
                              const KitView& kit);

}  // namespace kstage::camel
