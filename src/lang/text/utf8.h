#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kstage::lang {

constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool IsCodePoint(char32_t code) {
  return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

// Reads the character at `position` and moves past it. A stray byte reads as U+FFFD.
char32_t NextCharacter(std::string_view text, size_t& position);
// What is no code point is written as U+FFFD.
void AppendCharacter(char32_t code, std::string& out);

bool IsUtf8(std::string_view text);
size_t CountCharacters(std::string_view text);
std::u32string Decode(std::string_view text);
std::string Encode(std::u32string_view characters);

// Unicode's White_Space property.
bool IsSpace(char32_t code);
std::string_view TrimSpace(std::string_view text);

}  // namespace kstage::lang
