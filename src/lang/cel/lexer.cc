#include "lang/cel/lexer.h"

#include <absl/strings/ascii.h>

#include "base/unicode.h"
#include "lang/text/number.h"
#include "lang/text/wording.h"

namespace kstage::cel {
namespace {

bool IsNamePart(unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Result<Token> Next() {
    SkipBlanks();
    start_ = at_;
    if (at_ == source_.size()) return Finish(Token::Kind::kEnd);
    const char c = Peek();
    if (absl::ascii_isdigit(c) || (c == '.' && absl::ascii_isdigit(Peek(1)))) return Number();
    if (IsNamePart(c) || c == '"' || c == '\'') return WordOrString();
    if (c == '`') return QuotedName();
    for (const std::string_view pair : {"&&", "||", "==", "!=", "<=", ">="}) {
      if (Accept(pair)) return Finish(Token::Kind::kSymbol);
    }
    NextCharacter(source_, at_);
    if (std::string_view("()[]{}.,:?+-*/%!<>").contains(c)) return Finish(Token::Kind::kSymbol);
    const bool half = c == '=' || c == '&' || c == '|';
    return FailAt(start_, "unexpected character {}{}", lang::Excerpt(Text()),
                  half ? fmt::format("; did you mean \"{0}{0}\"?", c) : "");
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
  void SkipWhile(bool (*belongs)(unsigned char)) {
    while (at_ < source_.size() && belongs(source_[at_])) ++at_;
  }
  void SkipBlanks() {
    for (SkipWhile(absl::ascii_isspace); Accept("//"); SkipWhile(absl::ascii_isspace)) {
      SkipWhile([](unsigned char c) { return c != '\n'; });
    }
  }
  Token Finish(Token::Kind kind, Datum literal = {}) const {
    return {kind, start_, Text(), std::move(literal)};
  }
  Token Literal(Datum literal) const { return Finish(Token::Kind::kLiteral, std::move(literal)); }

  // Returns whether there was either.
  bool SkipFractionAndExponent() {
    const size_t before = at_;
    if (Peek() == '.' && absl::ascii_isdigit(Peek(1))) {
      ++at_;
      SkipWhile(absl::ascii_isdigit);
    }
    const size_t sign = Peek(1) == '+' || Peek(1) == '-' ? 1 : 0;
    if (absl::ascii_tolower(Peek()) == 'e' && absl::ascii_isdigit(Peek(1 + sign))) {
      at_ += 1 + sign;
      SkipWhile(absl::ascii_isdigit);
    }
    return at_ != before;
  }

  Result<Token> Number() {
    const bool hex = absl::ascii_isxdigit(Peek(2)) && (Accept("0x") || Accept("0X"));
    SkipWhile(hex ? absl::ascii_isxdigit : absl::ascii_isdigit);
    if (!hex && SkipFractionAndExponent()) {
      if (const auto number = lang::ParseDouble(Text())) return Literal(Datum::Double(*number));
    } else if (const auto n =
                   lang::ParseInteger<uint64_t>(Text().substr(hex ? 2 : 0), hex ? 16 : 10)) {
      if (Accept("u") || Accept("U")) return Literal(Datum::Uint(*n));
      if (*n <= uint64_t{1} << 63) return Literal(Datum::Int(static_cast<int64_t>(*n)));
    }
    return FailAt(start_, "the number is out of range");
  }

  Result<Token> WordOrString() {
    SkipWhile(IsNamePart);
    if (Peek() == '"' || Peek() == '\'') {
      const std::string prefix = absl::AsciiStrToLower(Text());
      if (prefix.empty() || prefix == "r" || prefix == "b" || prefix == "br" || prefix == "rb") {
        return String(prefix.contains('r'), prefix.contains('b'));
      }
    }
    if (Text() == "true" || Text() == "false") return Literal(Datum::Bool(Text() == "true"));
    if (Text() == "null") return Literal({});
    return Finish(Text() == "in" ? Token::Kind::kSymbol : Token::Kind::kName);
  }

  Result<Token> QuotedName() {
    ++at_;
    SkipWhile(
        [](unsigned char c) { return IsNamePart(c) || std::string_view("./- ").contains(c); });
    if (Text().size() > 1 && Accept("`")) return Finish(Token::Kind::kQuotedName);
    return FailAt(at_, "a name in backquotes may hold only letters, digits, spaces and _ . - /");
  }

  Result<Token> String(bool raw, bool bytes) {
    const bool triple = Peek(1) == Peek() && Peek(2) == Peek();
    const std::string_view quote = source_.substr(at_, triple ? 3 : 1);
    at_ += quote.size();
    std::string text;
    while (!Accept(quote)) {
      if (at_ == source_.size() || (!triple && (Peek() == '\n' || Peek() == '\r'))) {
        return FailAt(start_, "the string has no closing quote");
      }
      if (raw || Peek() != '\\') {
        text += source_[at_++];
      } else if (const size_t backslash = at_; !Escape(bytes, text)) {
        return FailAt(backslash, "invalid escape; write \\\\ for a backslash, or use r'...'");
      }
    }
    return Literal(bytes ? Datum::Bytes(text) : Datum::String(text));
  }

  bool Escape(bool bytes, std::string& text) {
    constexpr std::string_view kLetters = "abfnrtv\\'\"`?";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"`?";
    const char letter = Peek(1);
    if (const size_t simple = kLetters.find(letter); simple != std::string_view::npos) {
      text += kMeanings[simple];
      at_ += 2;
      return true;
    }
    const bool octal = letter >= '0' && letter <= '3';
    const bool unicode = letter == 'u' || letter == 'U';
    if (!octal && absl::ascii_tolower(letter) != 'x' && (!unicode || bytes)) return false;
    at_ += octal ? 1 : 2;
    const size_t length = octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : 2;
    const std::string_view digits = source_.substr(at_, length);
    const auto code = lang::ParseInteger<uint32_t>(digits, octal ? 8 : 16);
    if (digits.size() < length || digits[0] == '+' || !code || !IsCodePoint(*code)) return false;
    at_ += length;
    if (bytes) {
      text += static_cast<char>(*code);
    } else {
      AppendCharacter(*code, text);
    }
    return true;
  }

  std::string_view source_;
  size_t start_ = 0;
  size_t at_ = 0;
};

}  // namespace

Result<std::vector<Token>> Tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  do {
    KSTAGE_ASSIGN(tokens.emplace_back(), lexer.Next());
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

}  // namespace kstage::cel
