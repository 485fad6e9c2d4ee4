#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/unicode.h"
#include "value/json.h"

namespace kstage {
namespace {

void AppendEscape(uint8_t byte, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t\b\f";
  constexpr std::string_view kLetters = "\"\\nrtbf";
  if (const size_t i = kSpecial.find(static_cast<char>(byte)); i != std::string_view::npos) {
    out += '\\';
    out += kLetters[i];
  } else {
    out += fmt::format("\\u{:04x}", byte < 0x80 ? byte : 0xfffd);
  }
}

void AppendDouble(double number, std::string& out) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  const double size = std::abs(number);
  const bool plain = size == 0 || (size >= 1e-6 && size < 1e21);
  std::array<char, 48> buffer;
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  out.append(buffer.begin(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  if (!plain && out.compare(out.size() - 4, 3, "e-0") == 0) out.erase(out.size() - 2, 1);
}

void AppendScalar(const Value& value, std::string& out) {
  if (value.is_string()) {
    AppendJsonString(value.str(), out);
  } else if (value.is_int()) {
    const fmt::format_int digits(value.integer());
    out.append(digits.data(), digits.size());
  } else if (value.is_double()) {
    AppendDouble(value.number(), out);
  } else if (value.is_bool()) {
    out += value.boolean() ? "true" : "false";
  } else {
    out += "null";
  }
}

// An indent below 0 means compact.
void Append(const Value& value, int indent, int depth, std::string& out) {
  const bool object = value.is_object();
  if (!object && !value.is_array()) return AppendScalar(value, out);
  const auto new_line = [&](int level) {
    if (indent >= 0) out.append("\n").append(static_cast<size_t>(indent) * level, ' ');
  };
  const std::span<const Value> children = object ? value.values() : value.items();
  out += object ? '{' : '[';
  for (size_t i = 0; i < children.size(); ++i) {
    if (i > 0) out += ',';
    new_line(depth + 1);
    if (object) {
      AppendJsonString(value.keys()[i].str(), out);
      out += ':';
      if (indent >= 0) out += ' ';
    }
    Append(children[i], indent, depth + 1, out);
  }
  if (!children.empty()) new_line(depth);
  out += object ? '}' : ']';
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\') continue;
    size_t next = i;
    NextCharacter(text, next);
    if (next > i + 1) {
      i = next - 1;
      continue;
    }
    out += text.substr(copied, i - copied);
    AppendEscape(byte, out);
    copied = i + 1;
  }
  out += text.substr(copied);
  out += '"';
}

void AppendJson(const Value& value, std::string& out) { Append(value, -1, 0, out); }

std::string ToJson(const Value& value) {
  std::string out;
  AppendJson(value, out);
  return out;
}

std::string ToPrettyJson(const Value& value, int indent) {
  std::string out;
  Append(value, indent, 0, out);
  return out;
}

}  // namespace kstage
