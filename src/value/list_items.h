#pragma once

#include <string_view>
#include <vector>

namespace kstage {

// The text of each of the `items` of a List in JSON or in block YAML; there it includes the dash
// and its indentation. It goes by layout and does not parse, so the caller should check the count.
std::vector<std::string_view> FindListItems(std::string_view document);

}  // namespace kstage
