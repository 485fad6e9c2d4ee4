#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <iterator>

#include "base/unicode.h"
#include "value/json.h"
#include "value/yaml.h"
#include "value/yaml_scalar.h"

namespace kstage {
namespace {

bool NeedsEscape(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 ||
         code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

// Dates and times of day are strings to us, but other YAML readers convert them.
bool LooksTemporal(std::string_view text) {
  if (!absl::ascii_isdigit(text[0])) return false;
  const bool date = text.size() >= 8 && text.find_first_not_of("0123456789") == 4 &&
                    text[4] == '-' && absl::ascii_isdigit(text[5]) &&
                    text.find_first_not_of("0123456789-+:.TtZ ") == std::string_view::npos;
  return date || (text.contains(':') && text.find_first_not_of("0123456789:_") == text.npos);
}

bool LooksLikeSyntax(std::string_view text) {
  const bool lone_indicator =
      std::string_view("-?:").contains(text[0]) && (text.size() == 1 || text[1] == ' ');
  return lone_indicator || std::string_view(" #,[]{}&*!|>'\"%@`").contains(text[0]) ||
         text.starts_with("---") || text.starts_with("...") || text.ends_with(' ') ||
         text.ends_with(':') || text.contains(": ") || text.contains(" #");
}

enum class Style { kPlain, kSingleQuoted, kDoubleQuoted, kLiteral, kBinary };

Style ChooseStyle(const Value& string) {
  const std::string_view text = string.str();
  if (!IsUtf8(text)) return Style::kBinary;
  for (size_t position = 0; position < text.size();) {
    const char32_t code = NextCharacter(text, position);
    if (code != '\n' && NeedsEscape(code)) return Style::kDoubleQuoted;
  }
  if (text.contains('\n')) {
    const bool hidden_space = text.contains(" \n") || text.ends_with(' ');
    return hidden_space || text[0] == ' ' || text[0] == '\n' ? Style::kDoubleQuoted
                                                             : Style::kLiteral;
  }
  if (yaml::ResolvePlain(text) != string || text == "<<" || LooksTemporal(text)) {
    return Style::kDoubleQuoted;
  }
  return LooksLikeSyntax(text) ? Style::kSingleQuoted : Style::kPlain;
}

void AppendDoubleQuoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char32_t code : DecodeUtf8(text)) {
    if (const size_t index = std::u32string_view(U"\"\\\n\r\t").find(code); index < 5) {
      out += {'\\', "\"\\nrt"[index]};
    } else if (NeedsEscape(code)) {
      fmt::format_to(std::back_inserter(out), "\\u{:04X}", static_cast<uint32_t>(code));
    } else {
      AppendCharacter(code, out);
    }
  }
  out += '"';
}

void AppendLiteral(std::string_view text, size_t indent, std::string& out) {
  out += text.ends_with("\n\n") ? "|+" : text.ends_with('\n') ? "|" : "|-";
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    out += '\n';
    if (!line.empty()) out.append(indent, ' ').append(line);
  }
}

// Without `literal_indent`, the string stays on one line.
void AppendString(const Value& string, std::optional<size_t> literal_indent, std::string& out) {
  const std::string_view text = string.str();
  const Style style = ChooseStyle(string);
  if (style == Style::kPlain) {
    out += text;
  } else if (style == Style::kSingleQuoted) {
    out.append("'").append(absl::StrReplaceAll(text, {{"'", "''"}})).append("'");
  } else if (style == Style::kBinary) {
    out.append("!!binary ").append(absl::Base64Escape(text));
  } else if (style == Style::kLiteral && literal_indent) {
    AppendLiteral(text, *literal_indent, out);
  } else {
    AppendDoubleQuoted(text, out);
  }
}

void AppendKey(const Value& key, size_t indent, std::string& out) {
  // YAML looks no further than 1024 characters for the colon of an ordinary key.
  constexpr size_t kLongestSimpleKey = 1000;
  const size_t start = out.size();
  AppendString(key, std::nullopt, out);
  if (out.size() - start > kLongestSimpleKey) {
    out.insert(start, "? ").append("\n").append(indent, ' ');
  }
  out += ':';
}

// Continues the present line, and ends the last. Further lines start at `indent`.
void AppendNode(const Value& value, size_t indent, std::string& out) {
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0) out.append(indent, ' ');
    if (value.is_array()) {
      out += "- ";
      AppendNode(value.at(i), indent + 2, out);
      continue;
    }
    AppendKey(value.keys()[i], indent, out);
    const Value& member = value.values()[i];
    const size_t inner = member.is_array() ? indent : indent + 2;
    if (member.empty()) {
      out += ' ';
    } else {
      out.append("\n").append(inner, ' ');
    }
    AppendNode(member, inner, out);
  }
  if (!value.empty()) return;
  const size_t start = out.size();
  if (value.is_string()) {
    AppendString(value, std::max<size_t>(indent, 2), out);
  } else {
    AppendJson(value, out);
  }
  if (value.is_double() && out.find_first_not_of("-0123456789", start) == out.npos) out += ".0";
  out += '\n';
}

}  // namespace

std::string ToYaml(const Value& value) {
  std::string out;
  AppendNode(value, 0, out);
  return out;
}

}  // namespace kstage
