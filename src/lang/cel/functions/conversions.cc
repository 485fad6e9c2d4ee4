#include <absl/strings/escaping.h>

#include <algorithm>

#include "base/unicode.h"
#include "lang/cel/library.h"
#include "lang/cel/to_text.h"
#include "lang/text/number.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

Datum Same(const Args& a) { return a[0]; }

Datum Unconvertible(const Datum& value, std::string_view type) {
  return Failed("cannot convert {} to {}", Describe(value), type);
}

Datum ToInt(const Args& a) {
  const Datum& value = a[0];
  if (value.is(Datum::Kind::kUint) && value.unsigned_integer() <= INT64_MAX) {
    return Datum::Int(static_cast<int64_t>(value.unsigned_integer()));
  }
  if (value.is(Datum::Kind::kDouble) && value.number() > -0x1p63 && value.number() < 0x1p63) {
    return Datum::Int(static_cast<int64_t>(value.number()));
  }
  const auto parsed = value.is_string() ? lang::ParseInteger<int64_t>(value.str()) : std::nullopt;
  return parsed ? Datum::Int(*parsed) : Unconvertible(value, "int");
}

Datum ToUint(const Args& a) {
  const Datum& value = a[0];
  if (value.is(Datum::Kind::kInt) && value.integer() >= 0) return Datum::Uint(value.integer());
  if (value.is(Datum::Kind::kDouble) && value.number() >= 0 && value.number() < 0x1p64) {
    return Datum::Uint(static_cast<uint64_t>(value.number()));
  }
  const auto parsed = value.is_string() ? lang::ParseInteger<uint64_t>(value.str()) : std::nullopt;
  return parsed ? Datum::Uint(*parsed) : Unconvertible(value, "uint");
}

Datum ParseDouble(const Args& a) {
  const auto parsed = lang::ParseDouble(a[0].str());
  return parsed ? Datum::Double(*parsed) : Unconvertible(a[0], "double");
}

Datum ParseBool(const Args& a) {
  constexpr std::string_view kTrue[] = {"1", "t", "T", "true", "True", "TRUE"};
  constexpr std::string_view kFalse[] = {"0", "f", "F", "false", "False", "FALSE"};
  if (std::ranges::contains(kTrue, a[0].str())) return Datum::Bool(true);
  if (std::ranges::contains(kFalse, a[0].str())) return Datum::Bool(false);
  return Unconvertible(a[0], "bool");
}

Datum ToString(const Args& a) {
  const std::optional<std::string> text = ToText(a[0]);
  if (!text) return Unconvertible(a[0], "string");
  return IsUtf8(*text) ? Datum::String(*text) : Failed("the bytes are not UTF-8");
}

Datum DecodeBase64(const Args& a) {
  std::string bytes;
  if (absl::Base64Unescape(a[0].str(), &bytes)) return Datum::Bytes(bytes);
  return Failed("{} is not base64", Describe(a[0]));
}

constexpr Function kConversionFunctions[] = {
    {"dyn", kGlobal | kCheap, "a", Same},
    {"type", kGlobal | kCheap, "a",
     [](const Args& a) { return Datum::TypeNamed(a[0].type_name()); }},
    {"int", kGlobal, "i", Same},
    {"int", kGlobal, "T", [](const Args& a) { return Datum::Int(a[0].timestamp().seconds); }},
    {"int", kGlobal, "D", [](const Args& a) { return Datum::Int(a[0].duration().count()); }},
    {"int", kGlobal, "Q", [](const Args& a) { return Datum::Int(a[0].quantity().ToInt()); }},
    {"int", kGlobal, "a", ToInt},
    {"uint", kGlobal, "u", Same},
    {"uint", kGlobal, "a", ToUint},
    {"double", kGlobal, "n", [](const Args& a) { return Datum::Double(a[0].number()); }},
    {"double", kGlobal, "Q",
     [](const Args& a) { return Datum::Double(a[0].quantity().ToDouble()); }},
    {"double", kGlobal, "s", ParseDouble},
    {"bool", kGlobal, "b", Same},
    {"bool", kGlobal, "s", ParseBool},
    {"string", kGlobal, "s", Same},
    {"string", kGlobal, "a", ToString},
    {"bytes", kGlobal, "y", Same},
    {"bytes", kGlobal, "s", [](const Args& a) { return Datum::Bytes(a[0].str()); }},
    {"base64.encode", kGlobal, "y",
     [](const Args& a) { return Datum::String(absl::Base64Escape(a[0].str())); }},
    {"base64.decode", kGlobal, "s", DecodeBase64},
};

}  // namespace

FunctionTable ConversionFunctions() { return kConversionFunctions; }

}  // namespace kstage::cel
