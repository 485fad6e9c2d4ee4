#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <zlib.h>

#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/escape.h"
#include "lang/gotemplate/library.h"
#include "value/json.h"

namespace kstage::gotemplate {
namespace {

using enum Function::Traits;

// An encoding of so many bits to a letter, padded with = to whole groups.
struct Alphabet {
  std::string_view name;
  std::string_view letters;
  int bits;
  size_t group;
};

constexpr Alphabet kBase64 = {
    "base64", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 6, 4};
constexpr Alphabet kBase32 = {"base32", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 5, 8};

Datum Encode(const Args& a, const Alphabet& alphabet) {
  std::string out;
  uint32_t pending = 0;
  int count = 0;
  const auto emit = [&] {
    count -= alphabet.bits;
    out +=
        alphabet
            .letters[(count < 0 ? pending << -count : pending >> count) % alphabet.letters.size()];
  };
  for (const char byte : a[0].str()) {
    pending = pending << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= alphabet.bits;) emit();
  }
  if (count > 0) emit();
  while (out.size() % alphabet.group != 0) out += '=';
  return a.String(out);
}

// As in sprig, bad input is no error: the complaint is the result.
Datum Decode(const Args& a, const Alphabet& alphabet) {
  std::string text(a[0].str());
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const auto complain = [&](size_t at) {
    return a.String(fmt::format("illegal {} data at input byte {}", alphabet.name, at));
  };
  const size_t end = text.find_last_not_of('=') + 1;
  std::string out;
  uint32_t pending = 0;
  int count = 0;
  for (size_t i = 0; i < end; ++i) {
    const size_t digit = alphabet.letters.find(text[i]);
    if (digit == std::string_view::npos) return complain(i);
    pending = pending << alphabet.bits | digit;
    count += alphabet.bits;
    if (count >= 8) out += static_cast<char>(pending >> (count -= 8));
  }
  if (text.size() % alphabet.group != 0)
    return complain(text.size() - text.size() % alphabet.group);
  return count >= alphabet.bits || text.size() - end >= alphabet.group ? complain(end)
                                                                       : a.String(out);
}

Datum Digest(const Args& a, const EVP_MD* algorithm) {
  const std::string_view text = a[0].str();
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(std::to_address(text.begin()), text.size(), digest, &size, algorithm, nullptr) !=
      1) {
    return a.context.Fail("OpenSSL does not provide this digest");
  }
  return a.String(absl::BytesToHexString({reinterpret_cast<const char*>(digest), size}));
}

Datum Adler32(const Args& a) {
  const std::string_view text = a[0].str();
  return a.String(
      std::to_string(adler32_z(1, reinterpret_cast<const Bytef*>(text.data()), text.size())));
}

Datum FromJson(const Args& a) {
  if (!a.context.Spend(a[0].str().size())) return {};
  Result<Value> value = ParseJson(a[0].str());
  if (!value) return a.strict ? a.context.Fail("{}", value.error().message) : Datum();
  return Thaw(Datum::Borrow(a.context.Keep(*std::move(value))), a.context, Numbers::kMakeFloats);
}

template <bool (*kEscapes)(char32_t)>
Datum ToJsonText(const Args& a) {
  return a.String(EscapeInJson(ToJson(ToValue(a[0], a.context)), kEscapes));
}

Datum ToPrettyJsonText(const Args& a) {
  return a.String(EscapeInJson(ToPrettyJson(ToValue(a[0], a.context)), IsUnsafeInEither));
}

constexpr Function kEncodingFunctions[] = {
    {"b64enc", "s", [](const Args& a) { return Encode(a, kBase64); }},
    {"b64dec", "s", [](const Args& a) { return Decode(a, kBase64); }},
    {"b32enc", "s", [](const Args& a) { return Encode(a, kBase32); }},
    {"b32dec", "s", [](const Args& a) { return Decode(a, kBase32); }},
    {"sha1sum", "s", [](const Args& a) { return Digest(a, EVP_sha1()); }},
    {"sha256sum", "s", [](const Args& a) { return Digest(a, EVP_sha256()); }},
    {"sha512sum", "s", [](const Args& a) { return Digest(a, EVP_sha512()); }},
    {"adler32sum", "s", Adler32},
    {"fromJson", "s", FromJson, kMust},
    {"toJson", "a", ToJsonText<IsUnsafeInEither>, kMust},
    {"toPrettyJson", "a", ToPrettyJsonText, kMust},
    {"toRawJson", "a", ToJsonText<IsUnsafeInYaml>, kMust},
};

}  // namespace

FunctionTable EncodingFunctions() { return kEncodingFunctions; }

}  // namespace kstage::gotemplate
