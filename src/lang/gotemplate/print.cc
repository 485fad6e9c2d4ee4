#include "lang/gotemplate/print.h"

#include "base/time.h"
#include "base/unicode.h"
#include "lang/gotemplate/semantic_version.h"
#include "lang/gotemplate/time_layout.h"
#include "lang/text/number.h"
#include "value/json.h"

namespace kstage::gotemplate {
namespace {

using Kind = Datum::Kind;

std::string IntegerText(const Datum& datum) {
  switch (datum.flavor()) {
    case Datum::Flavor::kDuration:
      return FormatDuration(Duration(datum.integer()));
    case Datum::Flavor::kMonth:
      return std::string(kMonthNames[datum.integer() - 1]);
    case Datum::Flavor::kWeekday:
      return std::string(kDayNames[datum.integer()]);
    default:
      return std::to_string(datum.integer());
  }
}

void AppendContainer(const Datum& datum, Context& context, std::string& out) {
  const Context::Level level(context);
  if (!level || !context.Spend(datum.size())) return;
  out += datum.is_list() ? "[" : "map[";
  std::string_view separator;
  for (const Datum& item : datum.Items()) {
    out += std::exchange(separator, " ");
    AppendText(item, context, out);
  }
  for (const auto& [key, value] : datum.Entries()) {
    if (context.failed()) return;
    out.append(std::exchange(separator, " ")).append(key).append(":");
    AppendText(value, context, out);
  }
  out += ']';
}

}  // namespace

void AppendText(const Datum& datum, Context& context, std::string& out) {
  if (!context.AllowsText(out.size() + datum.str().size())) return;
  switch (datum.kind()) {
    case Kind::kString:
      out += datum.str();
      break;
    case Kind::kBool:
      out += datum.boolean() ? "true" : "false";
      break;
    case Kind::kInt:
      out += IntegerText(datum);
      break;
    case Kind::kFloat:
      out += lang::FormatDouble(datum.number(), 6);
      break;
    case Kind::kNumber:
      AppendJson(*datum.json(), out);
      break;
    case Kind::kList:
    case Kind::kDict:
      AppendContainer(datum, context, out);
      break;
    case Kind::kTime:
      out += FormatMoment(datum.moment(), "2006-01-02 15:04:05.999999999 -0700 MST");
      break;
    case Kind::kVersion:
      out += SemanticVersion::Parse(datum.str())->ToString();
      break;
    default:
      out += "<nil>";
  }
}

std::string ToText(const Datum& datum, Context& context) {
  std::string text;
  AppendText(datum, context, text);
  return text;
}

std::string GoQuote(std::string_view text, char quote, bool ascii_only) {
  constexpr std::u32string_view kEscaped = U"\a\b\f\n\r\t\v\\";
  constexpr std::string_view kLetters = "abfnrtv\\";
  std::string out(1, quote);
  for (size_t position = 0; position < text.size();) {
    const size_t start = position;
    const char32_t code = NextCharacter(text, position);
    const size_t escape = kEscaped.find(code);
    if (escape != std::u32string_view::npos || text[start] == quote) {
      out += '\\';
      out += text[start] == quote ? quote : kLetters[escape];
    } else if (position == start + 1 && (code < ' ' || code >= 0x7F)) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[start]));
    } else if (code < 0x80 || (!ascii_only && IsPrintable(code))) {
      out += text.substr(start, position - start);
    } else {
      out += code < 0x10000 ? fmt::format("\\u{:04x}", +code) : fmt::format("\\U{:08x}", +code);
    }
  }
  return out + quote;
}

}  // namespace kstage::gotemplate
