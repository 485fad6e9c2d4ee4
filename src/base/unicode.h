#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"

// Text is UTF-8. Nothing here depends on the host's locale.
namespace kstage {

constexpr char32_t kReplacementCharacter = 0xFFFD;

bool IsCodePoint(char32_t code);
bool IsUtf8(std::string_view text);
// The text of a file without its byte order mark. UTF-16, which PowerShell writes, is converted.
Result<std::string> ToUtf8(std::string bytes);

// Reads the character at `position` and moves past it. A stray byte reads as U+FFFD.
char32_t NextCharacter(std::string_view text, size_t& position);
// What is no code point is written as U+FFFD.
void AppendCharacter(char32_t code, std::string& out);
size_t CountCharacters(std::string_view text);
std::u32string DecodeUtf8(std::string_view text);
std::string EncodeUtf8(std::u32string_view characters);
// The longest start of a text that has at most `size` bytes and splits no character.
std::string_view Truncated(std::string_view text, size_t size);

// These map one character to one, and sort characters into classes, as Go's package unicode does.
char32_t ToUpper(char32_t code);
char32_t ToLower(char32_t code);
inline bool IsUpper(char32_t code) { return ToLower(code) != code; }
bool IsLetter(char32_t code);
bool IsPrintable(char32_t code);
bool IsSpace(char32_t code);
std::string_view TrimSpace(std::string_view text);

}  // namespace kstage
