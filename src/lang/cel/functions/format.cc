#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>

#include "lang/cel/library.h"
#include "lang/cel/to_text.h"
#include "lang/text/number.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

using Kind = Datum::Kind;

constexpr int kMaxPrecision = 100;

std::string Decimal(double number) {
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return lang::FormatDouble(number, 21);
}

void AppendText(const Datum& value, std::string& out);

void AppendMap(const Datum& map, std::string& out) {
  std::vector<std::pair<std::string, Datum>> entries;
  for (const auto& [key, value] : map.Entries()) entries.emplace_back(*ToText(key), value);
  std::ranges::stable_sort(entries, {}, &std::pair<std::string, Datum>::first);
  out += '{';
  std::string_view separator;
  for (const auto& [key, value] : entries) {
    out.append(std::exchange(separator, ", ")).append(key).append(": ");
    AppendText(value, out);
  }
  out += '}';
}

// Stops early once the text is too long.
void AppendText(const Datum& value, std::string& out) {
  if (out.size() > kMaxTextBytes) return;
  if (value.is_map()) return AppendMap(value, out);
  if (value.held() != nullptr) return AppendText(*value.held(), out);
  if (!value.is_list()) {
    out += value.is(Kind::kDouble) ? Decimal(value.number()) : ToText(value).value_or("null");
    return;
  }
  out += '[';
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0) out += ", ";
    AppendText(value.item(i), out);
  }
  out += ']';
}

std::optional<std::string> InBase(char verb, const Datum& value) {
  const std::string format = {'{', ':', verb, '}'};
  if (value.is(Kind::kInt)) return fmt::format(fmt::runtime(format), value.integer());
  if (value.is(Kind::kUint)) return fmt::format(fmt::runtime(format), value.unsigned_integer());
  if (verb == 'b' && value.is_bool()) return value.boolean() ? "1" : "0";
  if (verb == 'd' && value.is(Kind::kDouble)) return Decimal(value.number());
  if ((verb == 'x' || verb == 'X') && (value.is_string() || value.is(Kind::kBytes))) {
    const std::string hex = absl::BytesToHexString(value.str());
    return verb == 'x' ? hex : absl::AsciiStrToUpper(hex);
  }
  return std::nullopt;
}

std::optional<std::string> Clause(char verb, int precision, const Datum& value) {
  if (verb == 's') {
    std::string text;
    AppendText(value, text);
    return text;
  }
  if (std::string_view("dboxX").contains(verb)) return InBase(verb, value);
  if ((verb != 'f' && verb != 'e') || !value.is_number()) return std::nullopt;
  if (!std::isfinite(value.number())) return Decimal(value.number());
  return verb == 'f' ? fmt::format("{:.{}f}", value.number(), precision)
                     : fmt::format("{:.{}e}", value.number(), precision);
}

Datum Format(const Args& a) {
  const std::string_view format = a[0].str();
  std::string out;
  size_t used = 0;
  for (size_t at = 0; at < format.size(); ++at) {
    const bool after_percent = format[at] == '%';
    if (after_percent) ++at;
    if (!after_percent || format.substr(at).starts_with('%')) {
      out += format[at];
      continue;
    }
    std::optional<int> precision = 6;
    if (format.substr(at).starts_with('.')) {
      const size_t digits = at + 1;
      at = std::min(format.find_first_not_of("0123456789", digits), format.size());
      precision = lang::ParseInteger<int>(format.substr(digits, at - digits));
    }
    if (at == format.size()) return Failed("the format ends inside a clause");
    if (!precision || *precision > kMaxPrecision)
      return Failed("a precision is from 0 to {}", kMaxPrecision);
    if (used == a[1].size()) return Failed("the format needs more than {} values", used);
    const Datum value = a[1].item(used++);
    const std::optional<std::string> text = Clause(format[at], *precision, value);
    if (!text) return Failed("%{} cannot format {}", format[at], Describe(value));
    out += *text;
    if (out.size() > kMaxTextBytes)
      return Failed("the text is longer than {} bytes", kMaxTextBytes);
  }
  return Datum::String(out);
}

constexpr Function kFormatFunctions[] = {
    {"format", kMethod, "sl", Format},
};

}  // namespace

FunctionTable FormatFunctions() { return kFormatFunctions; }

}  // namespace kstage::cel
