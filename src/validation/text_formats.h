#pragma once

#include <string_view>

namespace kstage::validation {

// Whether a text has an OpenAPI `format`, such as "date-time". An unknown format allows any.
bool HasFormat(std::string_view text, std::string_view format);

}  // namespace kstage::validation
