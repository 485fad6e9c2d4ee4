#include <absl/strings/ascii.h>

#include <algorithm>

#include "lang/jq/filter.h"
#include "value/json.h"

namespace kstage::jq {
namespace {

using Kind = Filter::Kind;

// Longer programs go to libjq, which bounds the recursion here and in the evaluator.
constexpr size_t kMaxParts = 200;

struct Operator {
  std::string_view symbol;
  Kind kind;
  int precedence;
};

constexpr int kComparison = 6;
constexpr Operator kOperators[] = {{"|", Kind::kPipe, 1},
                                   {",", Kind::kComma, 2},
                                   {"//", Kind::kAlternative, 3},
                                   {"or", Kind::kOr, 4},
                                   {"and", Kind::kAnd, 5},
                                   {"==", Kind::kEqual, kComparison},
                                   {"!=", Kind::kNotEqual, kComparison},
                                   {"<=", Kind::kLessOrEqual, kComparison},
                                   {">=", Kind::kGreaterOrEqual, kComparison},
                                   {"<", Kind::kLess, kComparison},
                                   {">", Kind::kGreater, kComparison}};

constexpr std::pair<std::string_view, Kind> kPlainFunctions[] = {{"empty", Kind::kEmpty},
                                                                 {"not", Kind::kNot},
                                                                 {"length", Kind::kLength},
                                                                 {"tostring", Kind::kToString},
                                                                 {"type", Kind::kType}};
constexpr std::pair<std::string_view, Kind> kFunctionsOfText[] = {
    {"has", Kind::kHas}, {"startswith", Kind::kStartsWith}, {"endswith", Kind::kEndsWith}};

bool IsNameStart(char c) { return absl::ascii_isalpha(c) || c == '_'; }
bool IsNamePart(char c) { return absl::ascii_isalnum(c) || c == '_'; }

Filter Combine(Kind kind, Filter first, std::optional<Filter> second = std::nullopt) {
  Filter filter{kind};
  filter.operands.push_back(std::move(first));
  if (second) filter.operands.push_back(*std::move(second));
  return filter;
}

// Once it has given up, it sees only the end of the text, and so unwinds by itself.
class Parser {
 public:
  explicit Parser(std::string_view source) : rest_(source) {}

  std::optional<Filter> ParseAll() {
    Filter filter = Binary(1);
    SkipBlanks();
    if (gave_up_ || !rest_.empty()) return std::nullopt;
    return filter;
  }

 private:
  char Peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  std::string_view Take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  void SkipBlanks() { Take(rest_.find_first_not_of(" \t\r\n")); }
  bool At(std::string_view text) {
    SkipBlanks();
    return rest_.starts_with(text) && !(IsNameStart(text[0]) && IsNamePart(Peek(text.size())));
  }
  bool Accept(std::string_view text) { return At(text) && !Take(text.size()).empty(); }
  void Require(bool condition) {
    if (condition) return;
    gave_up_ = true;
    rest_ = {};
  }

  Filter Binary(int least_precedence) {
    Require(++parts_ <= kMaxParts);
    if (gave_up_) return {};
    Filter left = Suffixed(Term());
    for (bool compared = false;;) {
      const Operator* op =
          std::ranges::find_if(kOperators, [&](const Operator& o) { return At(o.symbol); });
      if (op == std::end(kOperators) || op->precedence < least_precedence) return left;
      Take(op->symbol.size());
      // Comparisons do not chain.
      Require(!std::exchange(compared, op->precedence == kComparison) || !compared);
      const bool groups_right = op->kind == Kind::kPipe || op->kind == Kind::kAlternative;
      left = Combine(op->kind, std::move(left), Binary(op->precedence + (groups_right ? 0 : 1)));
    }
  }

  Filter Term() {
    if (At(".")) {
      // The dot of `.a` and `."a"` belongs to the step.
      if (!IsNameStart(Peek(1)) && Peek(1) != '"') {
        Take(1);
        Require(!At("."));
      }
      return {};
    }
    if (At("(")) return Bracketed();
    if (Accept("select")) return Combine(Kind::kSelect, Bracketed());
    for (const auto& [name, kind] : kPlainFunctions) {
      if (Accept(name)) return {kind};
    }
    for (const auto& [name, kind] : kFunctionsOfText) {
      if (!Accept(name)) continue;
      const Filter argument = Bracketed();
      Require(argument.kind == Kind::kLiteral && argument.literal.is_string());
      return {.kind = kind, .literal = argument.literal};
    }
    Filter literal{.kind = Kind::kLiteral, .literal = Literal()};
    // A minus sign would apply after any suffix.
    Require(!At(".") && !At("[") && !At("?"));
    return literal;
  }

  Filter Bracketed() {
    Require(Accept("("));
    Filter inner = Binary(1);
    Require(Accept(")"));
    return inner;
  }

  Value Literal() {
    if (Accept("null")) return {};
    if (Accept("true")) return true;
    if (Accept("false")) return false;
    size_t length = rest_.find_first_not_of("-.0123456789");
    if (Peek() == '"') {
      for (length = 1; length < rest_.size() && Peek(length) != '"'; ++length) {
        if (Peek(length) == '\\') ++length;
      }
      ++length;
    }
    const std::string_view text = Take(length);
    const Value value = ParseJson(text).value_or(Value());
    // libjq remembers how a number was written, which only it can reproduce.
    Require(value.is_string() || (value.is_number() && ToJson(value) == text));
    return value;
  }

  std::optional<Value> Step() {
    if (At(".")) {
      Take(1);
      if (IsNameStart(Peek()))
        return Take(std::ranges::find_if_not(rest_, IsNamePart) - rest_.begin());
      if (Peek() == '"') return Literal();
      Require(Peek() == '[');
    }
    if (!Accept("[")) return std::nullopt;
    if (Accept("]")) return Value();
    Value key = Literal();
    Require((key.is_string() || key.is_int()) && Accept("]"));
    return key;
  }

  // A `?` directly after a step forgives that step alone; any other forgives all before it.
  Filter Suffixed(Filter term) {
    Filter path;
    const auto apply_path = [&] {
      if (path.steps.empty()) return;
      const bool is_identity = term.kind == Kind::kPath && term.steps.empty();
      term = is_identity ? std::exchange(path, {})
                         : Combine(Kind::kPipe, std::move(term), std::exchange(path, {}));
    };
    while (true) {
      Require(++parts_ <= kMaxParts);
      if (std::optional<Value> key = Step()) {
        path.steps.push_back({*std::move(key), AcceptQuestionMark()});
        continue;
      }
      apply_path();
      if (!AcceptQuestionMark()) return term;
      term = Combine(Kind::kTry, std::move(term));
    }
  }

  // `?//` is another operator.
  bool AcceptQuestionMark() { return !At("?//") && Accept("?"); }

  std::string_view rest_;
  size_t parts_ = 0;
  bool gave_up_ = false;
};

}  // namespace

std::optional<Filter> ParseFilter(std::string_view source) { return Parser(source).ParseAll(); }

}  // namespace kstage::jq
