#include <algorithm>

#include "base/unicode.h"
#include "lang/gotemplate/library.h"

namespace kstage::gotemplate {
namespace {

constexpr char32_t kDropped = 0xFFFFFFFF;

bool IsDigit(char32_t code) { return code >= '0' && code <= '9'; }
bool IsLower(char32_t code) { return IsLetter(code) && !IsUpper(code); }
bool IsConnector(char32_t code) { return code == '_' || code == '-' || IsSpace(code); }

// Rewrites each character, knowing the one before it; the first follows a space.
template <char32_t (*kRewrite)(char32_t code, char32_t before)>
Datum Rewrite(const Args& a) {
  std::string out;
  char32_t before = ' ';
  for (const char32_t code : DecodeUtf8(a[0].str())) {
    const char32_t rewritten = kRewrite(code, std::exchange(before, code));
    if (rewritten != kDropped) AppendCharacter(rewritten, out);
  }
  return a.String(out);
}

char32_t Upper(char32_t code, char32_t) { return ToUpper(code); }
char32_t Lower(char32_t code, char32_t) { return ToLower(code); }
char32_t SwapCase(char32_t code, char32_t) { return IsUpper(code) ? ToLower(code) : ToUpper(code); }
char32_t NoSpace(char32_t code, char32_t) { return IsSpace(code) ? kDropped : code; }
char32_t Untitle(char32_t code, char32_t before) { return IsSpace(before) ? ToLower(code) : code; }
char32_t Initial(char32_t code, char32_t before) {
  return IsSpace(before) && !IsSpace(code) ? code : kDropped;
}
char32_t Title(char32_t code, char32_t before) {
  const bool in_word =
      before < 0x80 ? IsLetter(before) || IsDigit(before) || before == '_' : !IsSpace(before);
  return in_word ? code : ToUpper(code);
}

// Whether a number at `at` is followed by small letters, as in "http2xx", and so begins a word.
bool NumberLeadsWord(std::u32string_view text, size_t at) {
  while (at < text.size() && IsDigit(text[at])) ++at;
  return at < text.size() && IsLower(text[at]);
}

template <char32_t kConnector>
Datum Connected(const Args& a) {
  const std::u32string text = DecodeUtf8(a[0].str());
  std::u32string out;
  bool word_has_number = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char32_t code = text[i];
    const char32_t before = i > 0 ? text[i - 1] : ' ';
    const bool follows_word = IsLetter(before) || IsDigit(before);
    const bool ends_acronym = i + 1 < text.size() && IsLower(text[i + 1]);
    const bool starts_word = IsUpper(code)
                                 ? !IsUpper(before) || ends_acronym
                                 : IsDigit(code) && !word_has_number && NumberLeadsWord(text, i);
    if (follows_word && starts_word) out += kConnector;
    word_has_number = IsDigit(code) || (word_has_number && IsLower(code));
    out += IsConnector(code) ? kConnector : ToLower(code);
  }
  return a.String(EncodeUtf8(out));
}

// One connector between two words goes; others stay. A word that starts in capitals keeps one.
Datum CamelCase(const Args& a) {
  std::u32string out;
  char32_t before = '_';
  bool in_capitals = false;
  bool seen_word = false;
  for (const char32_t code : DecodeUtf8(a[0].str())) {
    const bool starts_word = IsConnector(std::exchange(before, code)) && !IsConnector(code);
    if (starts_word && seen_word) out.pop_back();
    in_capitals = IsUpper(code) && (starts_word || in_capitals);
    seen_word = seen_word || starts_word;
    out += starts_word ? ToUpper(code) : in_capitals ? ToLower(code) : code;
  }
  return a.String(EncodeUtf8(out));
}

std::string Abbreviated(std::string_view text, int64_t width) {
  if (width < 4 || std::ssize(text) <= width) return std::string(text);
  return std::string(text.substr(0, width - 3)) + "...";
}

Datum AbbreviateBoth(const Args& a) {
  const int64_t width = a[1].integer();
  const std::string_view text = a[2].str();
  if (width < 4 || (a[0].integer() > 0 && width < 7) || std::ssize(text) <= width) return a[2];
  const int64_t start = std::min(a[0].integer(), std::ssize(text) - (width - 3));
  if (start <= 4) return a.String(Abbreviated(text, width));
  return a.String("..." + Abbreviated(text.substr(start), width - 3));
}

Datum Wrap(const Args& a) {
  const auto width = static_cast<size_t>(std::max<int64_t>(a[0].integer(), 1));
  const bool cuts_words = a.size() == 3;
  const std::string_view line_break = cuts_words && !a[1].str().empty() ? a[1].str() : "\n";
  std::string_view rest = a.all.back().str();
  std::string out;
  while (rest.size() > width && a.context.AllowsText(out.size())) {
    if (rest.starts_with(' ')) {
      rest.remove_prefix(1);
      continue;
    }
    size_t end = rest.rfind(' ', width);
    if (end == std::string_view::npos) end = cuts_words ? width : rest.find(' ', width);
    if (end == std::string_view::npos) break;
    out.append(rest.substr(0, end)).append(line_break);
    rest.remove_prefix(rest[end] == ' ' ? end + 1 : end);
  }
  return a.String(out.append(rest));
}

constexpr Function kWordFunctions[] = {
    {"upper", "s", Rewrite<Upper>},
    {"lower", "s", Rewrite<Lower>},
    {"title", "s", Rewrite<Title>},
    {"untitle", "s", Rewrite<Untitle>},
    {"swapcase", "s", Rewrite<SwapCase>},
    {"nospace", "s", Rewrite<NoSpace>},
    {"initials", "s", Rewrite<Initial>},
    {"snakecase", "s", Connected<'_'>},
    {"kebabcase", "s", Connected<'-'>},
    {"camelcase", "s", CamelCase},
    {"abbrev", "is",
     [](const Args& a) { return a.String(Abbreviated(a[1].str(), a[0].integer())); }},
    {"abbrevboth", "iis", AbbreviateBoth},
    {"wrap", "is", Wrap},
    {"wrapWith", "iss", Wrap},
};

}  // namespace

FunctionTable WordFunctions() { return kWordFunctions; }

}  // namespace kstage::gotemplate
