#include "base/unicode.h"

#include <simdutf.h>
#include <utf8proc.h>

#include <array>
#include <cstring>

namespace kstage {
namespace {

bool IsInCategories(char32_t code, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= first && category <= last;
}

}  // namespace

bool IsCodePoint(char32_t code) {
  return utf8proc_codepoint_valid(static_cast<utf8proc_int32_t>(code));
}

bool IsUtf8(std::string_view text) { return simdutf::validate_utf8(text.data(), text.size()); }

Result<std::string> ToUtf8(std::string bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  std::u16string units(bytes.size() / 2 - 1, 0);
  std::memcpy(units.data(), bytes.data() + 2, 2 * units.size());
  std::string text(3 * units.size(), 0);
  const simdutf::result result =
      bytes.starts_with("\xff")
          ? simdutf::convert_utf16le_to_utf8_with_errors(units.data(), units.size(), text.data())
          : simdutf::convert_utf16be_to_utf8_with_errors(units.data(), units.size(), text.data());
  if (result.is_err()) return Fail("invalid UTF-16 at byte {}", 2 + 2 * result.count);
  if (bytes.size() % 2 != 0) return Fail("invalid UTF-16 at byte {}", bytes.size() - 1);
  text.resize(result.count);
  return text;
}

char32_t NextCharacter(std::string_view text, size_t& position) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + position),
                       static_cast<utf8proc_ssize_t>(text.size() - position), &code);
  position += size > 0 ? size : 1;
  return size > 0 ? code : kReplacementCharacter;
}

void AppendCharacter(char32_t code, std::string& out) {
  std::array<utf8proc_uint8_t, 4> bytes;
  const utf8proc_ssize_t size = utf8proc_encode_char(
      static_cast<utf8proc_int32_t>(IsCodePoint(code) ? code : kReplacementCharacter),
      bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

size_t CountCharacters(std::string_view text) {
  size_t count = 0;
  for (size_t position = 0; position < text.size(); ++count) NextCharacter(text, position);
  return count;
}

std::u32string DecodeUtf8(std::string_view text) {
  std::u32string characters;
  for (size_t position = 0; position < text.size();) characters += NextCharacter(text, position);
  return characters;
}

std::string EncodeUtf8(std::u32string_view characters) {
  std::string text;
  for (const char32_t code : characters) AppendCharacter(code, text);
  return text;
}

std::string_view Truncated(std::string_view text, size_t size) {
  if (text.size() <= size) return text;
  const std::string_view start = text.substr(0, size);
  return start.substr(0, simdutf::trim_partial_utf8(start.data(), start.size()));
}

char32_t ToUpper(char32_t code) {
  // The library gives it a capital, which Unicode's simple mapping does not.
  constexpr char32_t kSharpS = 0xDF;
  return code == kSharpS ? code : utf8proc_toupper(static_cast<utf8proc_int32_t>(code));
}

char32_t ToLower(char32_t code) { return utf8proc_tolower(static_cast<utf8proc_int32_t>(code)); }

bool IsLetter(char32_t code) {
  return IsInCategories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

// Letters, marks, numbers, punctuation and symbols.
bool IsPrintable(char32_t code) {
  return code == ' ' || IsInCategories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_SO);
}

bool IsSpace(char32_t code) {
  return (code >= '\t' && code <= '\r') || code == 0x85 ||
         IsInCategories(code, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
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

}  // namespace kstage
