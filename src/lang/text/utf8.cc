#include "lang/text/utf8.h"

#include <bit>

namespace kstage::lang {

char32_t NextCharacter(std::string_view text, size_t& position) {
  const auto lead = static_cast<unsigned char>(text[position++]);
  if (lead < 0x80) return lead;
  const int following = std::countl_one(lead) - 1;
  if (following < 1 || following > 3 || position + following > text.size()) {
    return kReplacementCharacter;
  }
  char32_t code = lead & (0x3F >> following);
  for (int i = 0; i < following; ++i) {
    const auto byte = static_cast<unsigned char>(text[position + i]);
    if ((byte & 0xC0) != 0x80) return kReplacementCharacter;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr char32_t kSmallest[] = {0, 0x80, 0x800, 0x10000};
  if (code < kSmallest[following] || !IsCodePoint(code)) return kReplacementCharacter;
  position += following;
  return code;
}

void AppendCharacter(char32_t code, std::string& out) {
  if (!IsCodePoint(code)) code = kReplacementCharacter;
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xFF80 >> following | code >> 6 * following);
  for (int i = following - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

bool IsUtf8(std::string_view text) {
  for (size_t position = 0; position < text.size();) {
    const size_t start = position;
    if (NextCharacter(text, position) == kReplacementCharacter && position == start + 1) {
      return false;
    }
  }
  return true;
}

size_t CountCharacters(std::string_view text) {
  size_t count = 0;
  for (size_t position = 0; position < text.size(); ++count) NextCharacter(text, position);
  return count;
}

std::u32string Decode(std::string_view text) {
  std::u32string characters;
  for (size_t position = 0; position < text.size();) characters += NextCharacter(text, position);
  return characters;
}

std::string Encode(std::u32string_view characters) {
  std::string text;
  for (const char32_t code : characters) AppendCharacter(code, text);
  return text;
}

bool IsSpace(char32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  return (code >= 0x2000 && code <= 0x200A) ||
         std::u32string_view(U"\x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000").contains(code);
}

std::string_view TrimSpace(std::string_view text) {
  size_t begin = text.size();
  size_t end = text.size();
  for (size_t position = 0; position < text.size();) {
    const size_t start = position;
    if (IsSpace(NextCharacter(text, position))) continue;
    if (begin == text.size()) begin = start;
    end = position;
  }
  return text.substr(begin, end - begin);
}

}  // namespace kstage::lang
