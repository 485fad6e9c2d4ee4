#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "base/unicode.h"
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/template.h"

namespace kstage::gotemplate {
namespace {

std::string RandomBytes(const Args& a, bool (*allowed)(unsigned char)) {
  std::string bytes;
  if (a[0].integer() <= 0 || !a.context.Spend(a[0].integer())) return bytes;
  while (std::ssize(bytes) < a[0].integer()) {
    const auto byte = static_cast<unsigned char>(a.context.host().random().Below(256));
    if (allowed(byte)) bytes += static_cast<char>(byte);
  }
  return bytes;
}

Datum RandomBase64(const Args& a) {
  return a.String(absl::Base64Escape(RandomBytes(a, [](unsigned char) { return true; })));
}

Datum RandomInteger(const Args& a) {
  if (a[1].integer() <= a[0].integer())
    return a.context.Fail("the upper bound must be above the lower");
  const auto low = static_cast<uint64_t>(a[0].integer());
  return Datum::Int(
      static_cast<int64_t>(low + a.context.host().random().Below(a[1].integer() - low)));
}

Datum Shuffle(const Args& a) {
  std::u32string characters = DecodeUtf8(a[0].str());
  for (size_t count = characters.size(); count > 1; --count) {
    std::swap(characters[count - 1], characters[a.context.host().random().Below(count)]);
  }
  return a.String(EncodeUtf8(characters));
}

constexpr Function kRandomFunctions[] = {
    {"randInt", "ii", RandomInteger},
    {"randAlpha", "i", [](const Args& a) { return a.String(RandomBytes(a, absl::ascii_isalpha)); }},
    {"randAlphaNum", "i",
     [](const Args& a) { return a.String(RandomBytes(a, absl::ascii_isalnum)); }},
    {"randAscii", "i", [](const Args& a) { return a.String(RandomBytes(a, absl::ascii_isprint)); }},
    {"randNumeric", "i",
     [](const Args& a) { return a.String(RandomBytes(a, absl::ascii_isdigit)); }},
    {"randBytes", "i", RandomBase64},
    {"uuidv4", "", [](const Args& a) { return a.String(a.context.host().random().Uuid()); }},
    {"shuffle", "s", Shuffle},
};

}  // namespace

FunctionTable RandomFunctions() { return kRandomFunctions; }

}  // namespace kstage::gotemplate
