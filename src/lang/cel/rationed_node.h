#pragma once

#include <cstddef>

#include "lang/cel/node.h"

namespace kstage::cel {

// Gives each evaluation of a whole expression its steps, from a lang::Ration of its own.
NodePtr RationedNode(NodePtr root, size_t offset);

}  // namespace kstage::cel
