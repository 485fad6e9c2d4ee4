#include "lang/text/letters.h"

#include <clocale>
#include <cwctype>

#include "lang/text/utf8.h"

namespace kstage::lang {
namespace {

locale_t Unicode() {
  static const locale_t kLocale = [] {
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return unicode != nullptr ? unicode : newlocale(LC_CTYPE_MASK, "C", nullptr);
  }();
  return kLocale;
}

}  // namespace

char32_t ToUpper(char32_t code) { return towupper_l(code, Unicode()); }
char32_t ToLower(char32_t code) { return towlower_l(code, Unicode()); }
bool IsLetter(char32_t code) { return iswalpha_l(code, Unicode()) != 0; }

bool IsPrintable(char32_t code) {
  if (code < 0xA1) return code >= ' ' && code < 0x7F;
  const bool invisible = code == 0xAD || code == 0xFEFF || (code >= 0x200B && code <= 0x200F) ||
                         (code >= 0x202A && code <= 0x202E) || (code >= 0x2060 && code <= 0x206F);
  const bool unassigned =
      (code >= 0xE000 && code <= 0xF8FF) || (code & 0xFFFE) == 0xFFFE || code >= 0xF0000;
  return !invisible && !unassigned && !IsSpace(code);
}

}  // namespace kstage::lang
