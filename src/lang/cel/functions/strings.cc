#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/unicode.h"
#include "lang/cel/library.h"
#include "lang/text/split.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

constexpr size_t kNotFound = std::string_view::npos;

// The byte at which the character with this index starts; the end counts as one.
std::optional<size_t> ByteOf(std::string_view text, int64_t index) {
  size_t position = 0;
  for (; index > 0 && position < text.size(); --index) NextCharacter(text, position);
  return index == 0 ? std::optional(position) : std::nullopt;
}

Datum OutOfRange(const Datum& index) { return Failed("index {} is out of range", index.integer()); }

Datum Length(std::string_view text) {
  return Datum::Int(static_cast<int64_t>(CountCharacters(text)));
}

Datum CharAt(const Args& a) {
  const std::string_view text = a[0].str();
  const auto begin = ByteOf(text, a[1].integer());
  if (!begin) return OutOfRange(a[1]);
  size_t end = *begin;
  if (end < text.size()) NextCharacter(text, end);
  return Datum::String(text.substr(*begin, end - *begin));
}

Datum IndexInText(const Args& a) {
  const std::string_view text = a[0].str();
  const auto from = a.size() > 2 ? ByteOf(text, a[2].integer()) : 0;
  if (!from) return OutOfRange(a[2]);
  const size_t found = lang::Search(text, a[1].str(), *from);
  return found == kNotFound ? Datum::Int(-1) : Length(text.substr(0, found));
}

Datum LastIndexInText(const Args& a) {
  const std::string_view text = a[0].str();
  const std::string_view part = a[1].str();
  const auto from = a.size() > 2 ? ByteOf(text, a[2].integer()) : text.size();
  if (!from) return OutOfRange(a[2]);
  // Searching forwards in the reversed texts takes linear time, which rfind does not.
  const std::string_view head = text.substr(0, *from + part.size());
  const size_t found = lang::Search(std::string(head.rbegin(), head.rend()),
                                    std::string(part.rbegin(), part.rend()));
  if (found == kNotFound) return Datum::Int(-1);
  return Length(head.substr(0, head.size() - found - part.size()));
}

Datum Substring(const Args& a) {
  const std::string_view text = a[0].str();
  const auto begin = ByteOf(text, a[1].integer());
  if (!begin) return OutOfRange(a[1]);
  const auto end = a.size() > 2 ? ByteOf(text, a[2].integer()) : text.size();
  if (!end || *end < *begin) return OutOfRange(a[2]);
  return Datum::String(text.substr(*begin, *end - *begin));
}

Datum TooLong() { return Failed("the text is longer than {} bytes", kMaxTextBytes); }

Datum Replace(const Args& a) {
  const int64_t count = a.size() > 3 ? a[3].integer() : -1;
  const auto text = lang::Replace(a[0].str(), a[1].str(), a[2].str(), count, kMaxTextBytes);
  return text ? Datum::String(*text) : TooLong();
}

Datum Split(const Args& a) {
  const int64_t count = a.size() > 2 ? a[2].integer() : -1;
  // There can be as many parts as bytes.
  if (a[0].str().size() > kMaxTextBytes) return TooLong();
  std::vector<Datum> parts;
  for (const std::string_view part : lang::Split(a[0].str(), a[1].str(), count)) {
    parts.push_back(Datum::String(part));
  }
  return Datum::List(std::move(parts));
}

Datum Join(const Args& a) {
  std::string text;
  for (size_t i = 0; i < a[0].size(); ++i) {
    const Datum item = a[0].item(i);
    if (!item.is_string()) return Failed("join needs strings, but got {}", item.type_name());
    if (i > 0 && a.size() > 1) text += a[1].str();
    text += item.str();
    if (text.size() > kMaxTextBytes) return TooLong();
  }
  return Datum::String(text);
}

Datum ReverseText(const Args& a) {
  std::u32string characters = DecodeUtf8(a[0].str());
  std::ranges::reverse(characters);
  return Datum::String(EncodeUtf8(characters));
}

Datum Quote(const Args& a) {
  constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kLetters = "abfnrtv\\\"";
  std::string text = "\"";
  for (const char c : a[0].str()) {
    const size_t escape = kEscaped.find(c);
    if (escape != kNotFound) text += '\\';
    text += escape == kNotFound ? c : kLetters[escape];
  }
  return Datum::String(text + '"');
}

std::vector<Datum> Matches(const Args& a, int64_t limit) {
  std::vector<Datum> found;
  a.regex->ForEachMatch(a[0].str(), [&](lang::Regex::Groups groups) {
    if (limit != 0) found.push_back(Datum::String(groups[0]));
    return static_cast<int64_t>(found.size()) != limit && a.frame.Spend(1);
  });
  return found;
}

Datum Find(const Args& a) {
  const std::vector<Datum> found = Matches(a, 1);
  return found.empty() ? Datum::String("") : found[0];
}

constexpr Function kStringFunctions[] = {
    {"size", kEither, "s", [](const Args& a) { return Length(a[0].str()); }},
    {"size", kEither | kCheap, "y",
     [](const Args& a) { return Datum::Int(std::ssize(a[0].str())); }},
    {"contains", kMethod, "ss",
     [](const Args& a) { return Datum::Bool(lang::Search(a[0].str(), a[1].str()) != kNotFound); }},
    {"startsWith", kMethod, "ss",
     [](const Args& a) { return Datum::Bool(a[0].str().starts_with(a[1].str())); }},
    {"endsWith", kMethod, "ss",
     [](const Args& a) { return Datum::Bool(a[0].str().ends_with(a[1].str())); }},
    {"matches", kEither, "sr",
     [](const Args& a) { return Datum::Bool(a.regex->FoundIn(a[0].str())); }},
    {"find", kMethod, "sr", Find},
    {"findAll", kMethod, "sr", [](const Args& a) { return Datum::List(Matches(a, -1)); }},
    {"findAll", kMethod, "sri",
     [](const Args& a) { return Datum::List(Matches(a, a[2].integer())); }},
    {"charAt", kMethod, "si", CharAt},
    {"indexOf", kMethod, "ss", IndexInText},
    {"indexOf", kMethod, "ssi", IndexInText},
    {"lastIndexOf", kMethod, "ss", LastIndexInText},
    {"lastIndexOf", kMethod, "ssi", LastIndexInText},
    {"substring", kMethod, "si", Substring},
    {"substring", kMethod, "sii", Substring},
    {"lowerAscii", kMethod, "s",
     [](const Args& a) { return Datum::String(absl::AsciiStrToLower(a[0].str())); }},
    {"upperAscii", kMethod, "s",
     [](const Args& a) { return Datum::String(absl::AsciiStrToUpper(a[0].str())); }},
    {"trim", kMethod, "s", [](const Args& a) { return Datum::String(TrimSpace(a[0].str())); }},
    {"replace", kMethod, "sss", Replace},
    {"replace", kMethod, "sssi", Replace},
    {"split", kMethod, "ss", Split},
    {"split", kMethod, "ssi", Split},
    {"join", kMethod, "l", Join},
    {"join", kMethod, "ls", Join},
    {"reverse", kMethod, "s", ReverseText},
    {"strings.quote", kGlobal, "s", Quote},
};

}  // namespace

FunctionTable StringFunctions() { return kStringFunctions; }

}  // namespace kstage::cel
