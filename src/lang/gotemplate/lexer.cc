#include "lang/gotemplate/lexer.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/unicode.h"
#include "lang/text/number.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kNotFound = std::string_view::npos;

bool IsBlank(char c) { return kBlanks.contains(c); }
bool IsNamePart(char c) { return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c); }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Result<std::vector<Token>> Run() {
    while (at_ < source_.size()) {
      start_ = at_;
      at_ = std::min(source_.find("{{", at_), source_.size());
      const bool trims = Peek(2) == '-' && IsBlank(Peek(3));
      std::string_view text = Text();
      if (trims) text = text.substr(0, text.find_last_not_of(kBlanks) + 1);
      if (!text.empty()) tokens_.push_back({Token::Kind::kText, start_, text});
      if (at_ == source_.size()) break;
      start_ = at_;
      at_ += trims ? 4 : 2;
      KSTAGE_TRY(Accept("/*") ? Comment() : Action());
    }
    tokens_.push_back({Token::Kind::kEnd, source_.size()});
    return std::move(tokens_);
  }

 private:
  char Peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  std::string_view Text() const { return source_.substr(start_, at_ - start_); }
  bool Accept(std::string_view text) {
    if (!source_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }
  void SkipWhile(bool (*belongs)(char)) {
    while (belongs(Peek())) ++at_;
  }

  // Also skips the white space that a trim marker removes.
  bool AcceptClose() {
    if (Accept("}}")) return true;
    if (!IsBlank(Peek()) || source_.substr(at_ + 1, 3) != "-}}") return false;
    at_ += 4;
    SkipWhile(IsBlank);
    return true;
  }

  Result<> Comment() {
    const size_t end = source_.find("*/", at_);
    if (end == kNotFound) return FailAt(start_, "the comment has no closing \"*/\"");
    at_ = end + 2;
    if (!AcceptClose()) return FailAt(at_, "expected \"}}}}\" directly after the comment");
    return {};
  }

  Result<> Action() {
    const size_t open = start_;
    tokens_.push_back({Token::Kind::kOpen, open, "{{"});
    for (bool spaced = false;;) {
      start_ = at_;
      if (AcceptClose()) break;
      if (at_ == source_.size()) return FailAt(open, "this \"{{{{\" has no closing \"}}}}\"");
      if (IsBlank(Peek())) {
        ++at_;
        spaced = true;
        continue;
      }
      std::string value;
      KSTAGE_ASSIGN(const Token::Kind kind, Scan(value));
      tokens_.push_back({kind, start_, Text(), std::exchange(spaced, false), std::move(value)});
    }
    tokens_.push_back({Token::Kind::kSymbol, start_, "}}"});
    return {};
  }

  Result<Token::Kind> Scan(std::string& value) {
    const char c = Peek();
    if (c == '"' || c == '\'' || c == '`') return Quoted(value);
    if (absl::ascii_isdigit(c) || c == '+' || c == '-' ||
        (c == '.' && absl::ascii_isdigit(Peek(1)))) {
      return Number();
    }
    if (Accept(":=")) return Token::Kind::kSymbol;
    ++at_;
    if (std::string_view("()|,=").contains(c)) return Token::Kind::kSymbol;
    if (c != '.' && c != '$' && !IsNamePart(c)) {
      return FailAt(start_, "unexpected {} in an action", lang::Excerpt(Text()));
    }
    SkipWhile(IsNamePart);
    if (c == '.' && (Peek() == '-' || Peek() == '/')) {
      return FailAt(at_, "a field name cannot hold \"{}\"; write (index .map \"the-key\")", Peek());
    }
    if (Text() == ".") return Token::Kind::kSymbol;
    return c == '.' ? Token::Kind::kField : c == '$' ? Token::Kind::kVariable : Token::Kind::kWord;
  }

  // Takes all that looks like one number; the parser finds out whether it is one.
  Token::Kind Number() {
    for (++at_; IsNamePart(Peek()) || Peek() == '.' ||
                ((Peek() == '+' || Peek() == '-') &&
                 std::string_view("eEpP").contains(source_[at_ - 1]));) {
      ++at_;
    }
    return Token::Kind::kNumber;
  }

  Result<Token::Kind> Quoted(std::string& value) {
    const char quote = source_[at_++];
    const bool raw = quote == '`';
    while (Peek() != quote) {
      if (at_ == source_.size() || (!raw && Peek() == '\n')) {
        return FailAt(start_, "the string has no closing quote");
      }
      if (raw || Peek() != '\\') {
        if (const char c = source_[at_++]; !raw || c != '\r') value += c;
      } else if (const size_t backslash = at_; !Escape(quote, value)) {
        return FailAt(backslash, "invalid escape; write \\\\ for a backslash, or use backquotes");
      }
    }
    ++at_;
    return quote == '\'' ? Token::Kind::kCharacter : Token::Kind::kString;
  }

  bool Escape(char quote, std::string& value) {
    constexpr std::string_view kLetters = "abfnrtv\\";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\";
    const char letter = Peek(1);
    if (letter == quote || kLetters.contains(letter)) {
      value += letter == quote ? quote : kMeanings[kLetters.find(letter)];
      at_ += 2;
      return true;
    }
    const bool octal = letter >= '0' && letter <= '3';
    const bool unicode = letter == 'u' || letter == 'U';
    if (!octal && !unicode && letter != 'x') return false;
    at_ += octal ? 1 : 2;
    const size_t length = octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : 2;
    const std::string_view digits = source_.substr(at_, length);
    const auto code = lang::ParseInteger<uint32_t>(digits, octal ? 8 : 16);
    if (digits.size() < length || digits[0] == '+' || !code || !IsCodePoint(*code)) return false;
    at_ += length;
    if (unicode || quote == '\'') {
      AppendCharacter(*code, value);
    } else {
      value += static_cast<char>(*code);
    }
    return true;
  }

  std::string_view source_;
  size_t start_ = 0;
  size_t at_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

Result<std::vector<Token>> Tokenize(std::string_view source) { return Lexer(source).Run(); }

}  // namespace kstage::gotemplate
