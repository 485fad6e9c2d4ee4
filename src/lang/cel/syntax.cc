#include "lang/cel/syntax.h"

#include <algorithm>

#include "lang/cel/bounds.h"
#include "lang/cel/lexer.h"
#include "lang/text/wording.h"

namespace kstage::cel {
namespace {

struct Operator {
  std::string_view symbol;
  Expr::Kind kind;
  int precedence;
};

constexpr Operator kOperators[] = {
    {"||", Expr::Kind::kOr, 1},      {"&&", Expr::Kind::kAnd, 2},
    {"==", Expr::Kind::kEqual, 3},   {"!=", Expr::Kind::kNotEqual, 3},
    {"<", Expr::Kind::kLess, 3},     {"<=", Expr::Kind::kLessOrEqual, 3},
    {">", Expr::Kind::kGreater, 3},  {">=", Expr::Kind::kGreaterOrEqual, 3},
    {"in", Expr::Kind::kIn, 3},      {"+", Expr::Kind::kAdd, 4},
    {"-", Expr::Kind::kSubtract, 4}, {"*", Expr::Kind::kMultiply, 5},
    {"/", Expr::Kind::kDivide, 5},   {"%", Expr::Kind::kModulo, 5},
};

constexpr std::string_view kReservedWords[] = {
    "as",  "break", "const",   "continue",  "else",   "for", "function", "if",   "import",
    "let", "loop",  "package", "namespace", "return", "var", "void",     "while"};

// After the first error, the parser sees only the end of the text, and so unwinds by itself.
class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  Result<Expr> ParseAll() {
    Expr expr = Conditional();
    if (Peek().kind != Token::Kind::kEnd) Expected("an operator");
    if (error_) return std::unexpected(*error_);
    return expr;
  }

 private:
  const Token& Peek() const { return tokens_[at_]; }
  const Token& Take() {
    const Token& token = Peek();
    if (token.kind != Token::Kind::kEnd) ++at_;
    end_ = token.offset + token.text.size();
    return token;
  }
  bool At(std::string_view symbol) const {
    return Peek().kind == Token::Kind::kSymbol && Peek().text == symbol;
  }
  bool Accept(std::string_view symbol) {
    if (!At(symbol)) return false;
    Take();
    return true;
  }
  void Expect(std::string_view symbol) {
    if (!Accept(symbol)) Expected(lang::Excerpt(symbol));
  }
  void Expected(std::string_view what) {
    const bool ended = Peek().kind == Token::Kind::kEnd;
    Stop(Peek().offset,
         fmt::format("expected {}, but {}", what,
                     ended ? "the expression ends" : "found " + lang::Excerpt(Peek().text)));
  }
  void Stop(size_t offset, std::string message) {
    if (!error_) error_ = Error{std::move(message), offset};
    at_ = tokens_.size() - 1;
  }
  void StopIfTooDeep(size_t depth, size_t offset) {
    if (depth <= kMaxDepth) return;
    Stop(offset, fmt::format("the expression is nested more than {} deep", kMaxDepth));
  }

  Expr Start(Expr::Kind kind, const Token& token) const {
    return {kind, token.offset, end_, token.offset, std::string(token.text)};
  }
  void Adopt(Expr& parent, Expr operand) {
    parent.height = std::max(parent.height, operand.height + 1);
    parent.end = end_;
    StopIfTooDeep(parent.height, parent.offset);
    parent.operands.push_back(std::move(operand));
  }
  // Makes `expr` the first operand of a new expression, which takes its place.
  void Wrap(Expr& expr, Expr::Kind kind, const Token& token) {
    Expr parent = Start(kind, token);
    parent.begin = expr.begin;
    Adopt(parent, std::move(expr));
    expr = std::move(parent);
  }
  void Close(Expr& expr, std::string_view symbol) {
    Expect(symbol);
    expr.end = end_;
  }

  Expr Conditional() {
    StopIfTooDeep(++depth_, Peek().offset);
    Expr expr = Binary(1);
    if (At("?")) {
      Wrap(expr, Expr::Kind::kConditional, Take());
      Adopt(expr, Binary(1));
      Expect(":");
      Adopt(expr, Conditional());
    }
    --depth_;
    return expr;
  }

  Expr Binary(int least_precedence) {
    Expr expr = Unary();
    while (true) {
      const Operator* op =
          std::ranges::find_if(kOperators, [&](const Operator& o) { return At(o.symbol); });
      if (op == std::end(kOperators) || op->precedence < least_precedence) return expr;
      const Token& token = Take();
      const bool continues =
          expr.kind == op->kind && (op->kind == Expr::Kind::kAnd || op->kind == Expr::Kind::kOr);
      if (!continues) Wrap(expr, op->kind, token);
      Adopt(expr, Binary(op->precedence + 1));
    }
  }

  bool AtNegativeNumber() const {
    if (!At("-")) return false;
    const Datum& literal = tokens_[at_ + 1].literal;
    return literal.is(Datum::Kind::kInt) || literal.is(Datum::Kind::kDouble);
  }

  Expr Unary() {
    if ((!At("!") && !At("-")) || AtNegativeNumber()) return Member();
    StopIfTooDeep(++depth_, Peek().offset);
    const Token& token = Take();
    Expr expr = Start(token.text == "!" ? Expr::Kind::kNot : Expr::Kind::kNegate, token);
    Adopt(expr, Unary());
    --depth_;
    return expr;
  }

  Expr Member() {
    Expr expr = Primary();
    while (true) {
      if (Accept(".")) {
        Selection(expr);
      } else if (At("[")) {
        Wrap(expr, Expr::Kind::kIndex, Take());
        expr.optional = Accept("?");
        Adopt(expr, Conditional());
        Close(expr, "]");
      } else if (At("{") &&
                 (expr.kind == Expr::Kind::kIdentifier || expr.kind == Expr::Kind::kSelect)) {
        Stop(expr.begin, "there are no message types to construct; write a map instead");
      } else {
        return expr;
      }
    }
  }

  void Selection(Expr& expr) {
    const bool optional = Accept("?");
    const bool quoted = Peek().kind == Token::Kind::kQuotedName;
    if (!quoted && Peek().kind != Token::Kind::kName) return Expected("a field name");
    Wrap(expr, Expr::Kind::kSelect, Take());
    expr.optional = optional;
    if (quoted) expr.name = expr.name.substr(1, expr.name.size() - 2);
    if (!quoted && !optional && Accept("(")) Arguments(expr, Expr::Kind::kMethod);
  }

  void Arguments(Expr& call, Expr::Kind kind) {
    call.kind = kind;
    if (!At(")")) {
      do {
        Adopt(call, Conditional());
      } while (Accept(","));
    }
    Close(call, ")");
  }

  Expr Primary() {
    if (Peek().kind == Token::Kind::kLiteral || AtNegativeNumber()) return Literal();
    if (Peek().kind == Token::Kind::kName || At(".")) return Name();
    if (At("[")) return Collection(Expr::Kind::kList, "]");
    if (At("{")) return Collection(Expr::Kind::kMap, "}");
    const size_t begin = Peek().offset;
    if (!Accept("(")) {
      Expected("a value");
      return {};
    }
    Expr expr = Conditional();
    expr.begin = begin;
    Close(expr, ")");
    return expr;
  }

  Expr Literal() {
    const size_t begin = Peek().offset;
    const bool negative = Accept("-");
    Datum value = Take().literal;
    if (value.integer() == INT64_MIN) {
      if (!negative) Stop(begin, "the number is out of range");
    } else if (negative) {
      value = value.is(Datum::Kind::kInt) ? Datum::Int(-value.integer())
                                          : Datum::Double(-value.number());
    }
    return {.begin = begin, .end = end_, .offset = begin, .literal = std::move(value)};
  }

  Expr Name() {
    const size_t begin = Peek().offset;
    const bool rooted = Accept(".");
    if (Peek().kind != Token::Kind::kName) Expected("a name");
    Expr expr = Start(Expr::Kind::kIdentifier, Take());
    expr.begin = begin;
    if (std::ranges::contains(kReservedWords, expr.name)) {
      Stop(expr.offset, fmt::format("\"{}\" is a reserved word", expr.name));
    }
    if (Accept("(")) {
      Arguments(expr, Expr::Kind::kCall);
    } else if (rooted) {
      expr.name.insert(0, ".");
    }
    return expr;
  }

  Expr Collection(Expr::Kind kind, std::string_view closing) {
    Expr expr = Start(kind, Take());
    while (!At(closing)) {
      const Token& mark = Peek();
      const bool optional = Accept("?");
      if (kind == Expr::Kind::kMap) {
        Adopt(expr, Conditional());
        Expect(":");
      }
      Expr item = Conditional();
      if (optional) Wrap(item, Expr::Kind::kOptional, mark);
      Adopt(expr, std::move(item));
      if (!Accept(",")) break;
    }
    Close(expr, closing);
    return expr;
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  size_t end_ = 0;  // Of the last token taken.
  size_t depth_ = 0;
  std::optional<Error> error_;
};

}  // namespace

Result<Expr> Parse(std::string_view source) {
  if (source.size() > kMaxSourceBytes) {
    return FailAt(0, "the expression is longer than {} bytes", kMaxSourceBytes);
  }
  KSTAGE_ASSIGN(std::vector<Token> tokens, Tokenize(source));
  return Parser(std::move(tokens)).ParseAll();
}

std::vector<const Expr*> Conjuncts(const Expr& expr) {
  if (expr.kind != Expr::Kind::kAnd) return {&expr};
  std::vector<const Expr*> conjuncts;
  for (const Expr& operand : expr.operands) {
    for (const Expr* conjunct : Conjuncts(operand)) conjuncts.push_back(conjunct);
  }
  return conjuncts;
}

}  // namespace kstage::cel
