#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kstage::gotemplate {

// Writes as %XX all but letters, digits, "-_.~" and the characters in `kept`.
std::string PercentEncode(std::string_view text, std::string_view kept);
// Nothing if a % is not followed by two hexadecimal digits.
std::optional<std::string> PercentDecode(std::string_view text);

// Writes the characters that `escapes` picks as \uXXXX, which is valid in any string of `json`.
std::string EscapeInJson(std::string_view json, bool (*escapes)(char32_t));
// What Go's encoder escapes although JSON does not ask for it.
bool IsUnsafeInHtml(char32_t code);
// A template's output is read as YAML, which refuses some characters even in quotes, and folds
// others.
bool IsUnsafeInYaml(char32_t code);
bool IsUnsafeInEither(char32_t code);

}  // namespace kstage::gotemplate
