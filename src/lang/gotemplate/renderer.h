#pragma once

#include <string>

#include "base/result.h"
#include "lang/gotemplate/template.h"
#include "value/value.h"

namespace kstage::gotemplate {

Result<std::string> RenderTree(const Tree& tree, const Value& dot, Host& host);

}  // namespace kstage::gotemplate
