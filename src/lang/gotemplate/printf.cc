#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <cmath>

#include "base/unicode.h"
#include "lang/gotemplate/print.h"
#include "lang/text/number.h"

namespace kstage::gotemplate {
namespace {

using Kind = Datum::Kind;

constexpr int kMaxWidth = 1'000'000;

// One %-clause of a format.
struct Clause {
  std::string flags;
  int width = 0;
  int precision = -1;
  char verb = 'v';

  bool has(char flag) const { return flags.contains(flag); }
  bool is(std::string_view verbs) const { return verbs.contains(verb); }
  bool pads_with_zeros() const { return has('0') && !has('-'); }
  std::string Sign(bool negative) const {
    return negative ? "-" : has('+') && verb != 'v' ? "+" : has(' ') ? " " : "";
  }
};

std::string Repeated(int64_t count, char c) { return std::string(std::max<int64_t>(count, 0), c); }

std::string Padded(const std::string& text, const Clause& clause, bool zeros) {
  const int64_t room = clause.width - static_cast<int64_t>(CountCharacters(text));
  const std::string padding = Repeated(room, zeros ? '0' : ' ');
  return clause.has('-') ? text + padding : padding + text;
}

std::optional<std::string> FormatString(std::string_view text, const Clause& clause) {
  if (!clause.is("vsqxX")) return std::nullopt;
  std::string out(text);
  if (clause.is("xX")) {
    out = (clause.has('#') ? "0x" : "") + absl::BytesToHexString(text.substr(0, clause.precision));
    if (clause.verb == 'X') absl::AsciiStrToUpper(&out);
  } else if (clause.precision >= 0) {
    out = EncodeUtf8(DecodeUtf8(text).substr(0, clause.precision));
  }
  if (clause.verb == 'q' && clause.has('#') && out.find_first_of("`\n\r") == std::string::npos) {
    out = '`' + out + '`';
  } else if (clause.verb == 'q' || (clause.verb == 'v' && clause.has('#'))) {
    out = GoQuote(out, '"', clause.has('+'));
  }
  return Padded(out, clause, clause.pads_with_zeros());
}

std::optional<std::string> FormatInteger(int64_t value, const Clause& clause) {
  if (clause.is("cqU")) {
    std::string text;
    AppendCharacter(value < 0 || value > 0x10FFFF ? kReplacementCharacter : value, text);
    if (clause.verb == 'q') text = GoQuote(text, '\'', clause.has('+'));
    if (clause.verb == 'U') text = fmt::format("U+{:04X}", static_cast<uint64_t>(value));
    return Padded(text, clause, false);
  }
  if (!clause.is("vdboOxX")) return std::nullopt;
  const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
  const char base = clause.is("vd") ? 'd' : clause.verb == 'O' ? 'o' : clause.verb;
  std::string digits = fmt::format(fmt::runtime(std::string{'{', ':', base, '}'}), magnitude);
  if (clause.precision == 0 && value == 0) digits.clear();
  std::string prefix = clause.Sign(value < 0);
  const int64_t least = clause.precision >= 0      ? clause.precision
                        : clause.pads_with_zeros() ? clause.width - std::ssize(prefix)
                                                   : 0;
  digits.insert(0, Repeated(least - std::ssize(digits), '0'));
  if (clause.verb == 'O') prefix += "0o";
  if (clause.has('#') && clause.is("bxX")) prefix += {'0', clause.verb};
  if (clause.has('#') && clause.verb == 'o' && !digits.starts_with('0')) prefix += '0';
  return Padded(prefix + digits, clause, false);
}

std::optional<std::string> FormatFloat(double value, const Clause& clause) {
  if (!clause.is("veEfFgG")) return std::nullopt;
  if (!std::isfinite(value)) return Padded(lang::FormatDouble(value, 6), clause, false);
  const double magnitude = std::abs(value);
  const int precision = clause.precision < 0 ? 6 : clause.precision;
  std::string digits = clause.is("eE")        ? fmt::format("{:.{}e}", magnitude, precision)
                       : clause.is("fF")      ? fmt::format("{:.{}f}", magnitude, precision)
                       : clause.precision < 0 ? lang::FormatDouble(magnitude, 6)
                                              : fmt::format("{:.{}g}", magnitude, precision);
  if (clause.is("EG")) absl::AsciiStrToUpper(&digits);
  const std::string sign = clause.Sign(std::signbit(value));
  if (clause.pads_with_zeros()) {
    digits.insert(0, Repeated(clause.width - std::ssize(sign) - std::ssize(digits), '0'));
  }
  return Padded(sign + digits, clause, false);
}

// Nothing if the verb does not suit the value.
std::optional<std::string> FormatScalar(const Datum& datum, const Clause& clause,
                                        Context& context) {
  if (datum.is_absent() || datum.is(Kind::kBool)) {
    if (!clause.is(datum.is_absent() ? "v" : "vt")) return std::nullopt;
    return Padded(ToText(datum, context), clause, false);
  }
  if (datum.is(Kind::kFloat) || (datum.is(Kind::kNumber) && clause.is("eEfFgG"))) {
    return FormatFloat(datum.number(), clause);
  }
  const bool has_name = datum.is(Kind::kNumber) || datum.flavor() >= Datum::Flavor::kDuration;
  if (datum.is_integer() && !(has_name && clause.is("vsqxX"))) {
    return FormatInteger(datum.integer(), clause);
  }
  return FormatString(ToText(datum, context), clause);
}

class Printer {
 public:
  Printer(std::string_view format, std::span<const Datum> args, Context& context)
      : rest_(format), args_(args), context_(context) {}

  std::string Run() {
    while (!rest_.empty() && context_.AllowsText(out_.size())) {
      if (Accept('%')) {
        PrintClause();
      } else {
        out_ += rest_.front();
        rest_.remove_prefix(1);
      }
    }
    if (!indexed_ && next_ < args_.size()) {
      for (size_t i = next_; i < args_.size(); ++i) {
        out_ += i == next_ ? "%!(EXTRA " : ", ";
        PrintWithType(args_[i]);
      }
      out_ += ')';
    }
    return std::move(out_);
  }

 private:
  bool Accept(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  std::string_view TakeAnyOf(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  int TakeNumber() {
    return std::min(lang::ParseInteger<int>(TakeAnyOf("0123456789")).value_or(0), kMaxWidth);
  }

  // Reads `[n]`, if it is there. False if there is no such argument.
  bool TakeIndex() {
    if (!Accept('[')) return true;
    indexed_ = true;
    const size_t index = TakeNumber();
    if (!Accept(']') || index < 1 || index > args_.size()) return false;
    next_ = index - 1;
    return true;
  }

  // Digits, or a star that takes an argument.
  std::optional<int> TakeSize(std::string_view complaint) {
    if (!Accept('*')) return TakeNumber();
    const Datum size = next_ < args_.size() ? args_[next_++] : Datum();
    if (size.is_integer() && std::abs(size.number()) <= kMaxWidth) return size.integer();
    out_ += complaint;
    return std::nullopt;
  }

  void PrintClause() {
    Clause clause{std::string(TakeAnyOf("+-# 0"))};
    bool in_range = TakeIndex();
    const int width = TakeSize("%!(BADWIDTH)").value_or(0);
    if (width < 0) clause.flags += '-';
    clause.width = std::abs(width);
    if (Accept('.')) {
      in_range = TakeIndex() && in_range;
      clause.precision = TakeSize("%!(BADPREC)").value_or(-1);
    }
    in_range = TakeIndex() && in_range;
    if (rest_.empty()) {
      out_ += "%!(NOVERB)";
      return;
    }
    clause.verb = rest_.front();
    rest_.remove_prefix(1);
    if (clause.verb == '%') {
      out_ += '%';
    } else if (!in_range || next_ == args_.size()) {
      out_ += fmt::format("%!{}({})", clause.verb, in_range ? "MISSING" : "BADINDEX");
    } else if (clause.verb == 'T') {
      out_ += Padded(std::string(args_[next_++].type_name()), clause, false);
    } else {
      Print(args_[next_++], clause);
    }
  }

  void PrintWithType(const Datum& datum) {
    if (!datum.is_absent()) out_.append(datum.type_name()).append("=");
    AppendText(datum, context_, out_);
  }

  void Print(const Datum& datum, const Clause& clause) {
    const Context::Level level(context_);
    if (!level || !context_.AllowsText(out_.size())) return;
    if (datum.is_list() || datum.is_dict()) return PrintContainer(datum, clause);
    if (const auto text = FormatScalar(datum, clause, context_)) {
      out_ += *text;
      return;
    }
    out_ += {'%', '!', clause.verb, '('};
    PrintWithType(datum);
    out_ += ')';
  }

  void PrintContainer(const Datum& datum, const Clause& clause) {
    const bool as_source = clause.verb == 'v' && clause.has('#');
    out_ += as_source ? std::string(datum.type_name()) + "{" : datum.is_list() ? "[" : "map[";
    const std::string_view between = as_source ? ", " : " ";
    std::string_view separator;
    for (const Datum& item : datum.Items()) {
      out_ += std::exchange(separator, between);
      Print(item, item.is_absent() ? Clause() : clause);
    }
    for (const auto& [key, value] : datum.Entries()) {
      out_ += std::exchange(separator, between);
      Print(Datum::View(key), clause);
      out_ += ':';
      Print(value, value.is_absent() ? Clause() : clause);
    }
    out_ += as_source ? '}' : ']';
  }

  std::string_view rest_;
  std::span<const Datum> args_;
  Context& context_;
  size_t next_ = 0;
  bool indexed_ = false;
  std::string out_;
};

}  // namespace

std::string Printf(std::string_view format, std::span<const Datum> args, Context& context) {
  return Printer(format, args, context).Run();
}

}  // namespace kstage::gotemplate
