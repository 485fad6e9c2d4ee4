#pragma once

// Unicode's classes of characters, from the C library's C.UTF-8 locale. Where that is not
// installed, only ASCII has letters.
namespace kstage::lang {

char32_t ToUpper(char32_t code);
char32_t ToLower(char32_t code);
inline bool IsUpper(char32_t code) { return ToLower(code) != code; }
bool IsLetter(char32_t code);
// Neither a control or formatting character, nor a space other than U+0020.
bool IsPrintable(char32_t code);

}  // namespace kstage::lang
