#pragma once

#include <string_view>

// Kubernetes' rules of syntax.
namespace kstage {

// A label's key, such as "example.com/tier".
bool IsQualifiedName(std::string_view text);
// It may be empty.
bool IsLabelValue(std::string_view text);
// Of DNS: lower case, and at most 63 characters.
bool IsDnsLabel(std::string_view text);
// Such labels joined by dots, with at most 253 characters in all.
bool IsDnsSubdomain(std::string_view text);
// The name of a container's port.
bool IsPortName(std::string_view text);

}  // namespace kstage
