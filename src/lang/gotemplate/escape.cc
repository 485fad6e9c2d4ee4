#include "lang/gotemplate/escape.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/unicode.h"
#include "lang/text/number.h"

namespace kstage::gotemplate {

std::string PercentEncode(std::string_view text, std::string_view kept) {
  std::string out;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || std::string_view("-_.~").contains(c) || kept.contains(c)) {
      out += c;
    } else {
      out += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return out;
}

std::optional<std::string> PercentDecode(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      out += text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    const auto byte = lang::ParseInteger<uint8_t>(digits, 16);
    if (digits.size() < 2 || digits[0] == '+' || !byte) return std::nullopt;
    out += static_cast<char>(*byte);
    i += 2;
  }
  return out;
}

std::string EscapeInJson(std::string_view json, bool (*escapes)(char32_t)) {
  std::string out;
  size_t copied = 0;
  for (size_t position = 0; position < json.size();) {
    const size_t start = position;
    const char32_t code = NextCharacter(json, position);
    if (!escapes(code)) continue;
    out.append(json.substr(copied, start - copied)).append(fmt::format("\\u{:04x}", +code));
    copied = position;
  }
  return out.append(json.substr(copied));
}

bool IsUnsafeInHtml(char32_t code) {
  return code == '<' || code == '>' || code == '&' || code == 0x2028 || code == 0x2029;
}

bool IsUnsafeInYaml(char32_t code) {
  return (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 || code == 0xFEFF ||
         code == 0xFFFE || code == 0xFFFF;
}

bool IsUnsafeInEither(char32_t code) { return IsUnsafeInHtml(code) || IsUnsafeInYaml(code); }

}  // namespace kstage::gotemplate
