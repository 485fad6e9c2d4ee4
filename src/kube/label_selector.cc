#include "kube/label_selector.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "kube/names.h"

namespace kstage {
namespace {

using Operator = LabelSelector::Operator;
using Requirement = LabelSelector::Requirement;

std::optional<int64_t> ToInteger(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

class SelectorParser {
 public:
  explicit SelectorParser(std::string_view text) : text_(text) {}

  Result<std::vector<Requirement>> ParseAll() {
    std::vector<Requirement> all;
    if (AtEnd()) return all;
    do {
      KSTAGE_ASSIGN(Requirement next, ParseRequirement());
      all.push_back(std::move(next));
    } while (Take(","));
    if (!AtEnd()) return Expected("a comma");
    return all;
  }

 private:
  Result<Requirement> ParseRequirement() {
    const bool negated = Take("!");
    Requirement result{.key = std::string(PeekWord())};
    if (!IsQualifiedName(result.key)) return Expected("a label key");
    position_ += result.key.size();
    if (negated || AtEnd() || text_[position_] == ',') {
      result.op = negated ? Operator::kDoesNotExist : Operator::kExists;
      return result;
    }
    if (const std::string_view word = PeekWord(); word == "in" || word == "notin") {
      position_ += word.size();
      result.op = word == "in" ? Operator::kIn : Operator::kNotIn;
      KSTAGE_ASSIGN(result.values, ParseSet());
      return result;
    }
    KSTAGE_ASSIGN(result.op, ParseSign());
    if (result.op >= Operator::kGreaterThan && !ToInteger(PeekWord())) {
      return Expected("an integer");
    }
    KSTAGE_ASSIGN(std::string value, ParseValue());
    result.values.push_back(std::move(value));
    return result;
  }

  Result<Operator> ParseSign() {
    if (Take("==") || Take("=")) return Operator::kIn;
    if (Take("!=")) return Operator::kNotIn;
    if (Take(">")) return Operator::kGreaterThan;
    if (Take("<")) return Operator::kLessThan;
    return Expected("=, !=, in, notin, < or >");
  }

  Result<std::vector<std::string>> ParseSet() {
    if (!Take("(")) return Expected("\"(\"");
    std::vector<std::string> values;
    do {
      KSTAGE_ASSIGN(std::string value, ParseValue());
      values.push_back(std::move(value));
    } while (Take(","));
    if (!Take(")")) return Expected("a comma or \")\"");
    return values;
  }

  Result<std::string> ParseValue() {
    const std::string_view word = PeekWord();
    if (!IsLabelValue(word)) return Expected("a label value");
    position_ += word.size();
    return std::string(word);
  }

  bool AtEnd() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    return position_ == text_.size();
  }

  bool Take(std::string_view token) {
    if (AtEnd() || !text_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  std::string_view PeekWord() {
    if (AtEnd()) return {};
    return text_.substr(position_, text_.find_first_of(" \t\r\n=!(),<>", position_) - position_);
  }

  std::unexpected<Error> Expected(std::string_view what) const {
    return FailAt(position_, "in label selector {:?}: expected {} at column {}", text_, what,
                  position_ + 1);
  }

  std::string_view text_;
  size_t position_ = 0;
};

Result<> AddEqualities(const Value& labels, std::vector<Requirement>& out) {
  if (!labels.is_null() && !labels.is_object()) {
    return Fail("matchLabels must be an object, not {}", labels.type_name());
  }
  for (const auto& [key, value] : labels.members()) {
    if (!value.is_string()) {
      return Fail("the value of label {:?} must be a string, not {}", key, value.type_name());
    }
    out.push_back({std::string(key), Operator::kIn, {std::string(value.str())}});
  }
  return {};
}

Result<Operator> OperatorNamed(std::string_view name) {
  if (name == "In") return Operator::kIn;
  if (name == "NotIn") return Operator::kNotIn;
  if (name == "Exists") return Operator::kExists;
  if (name == "DoesNotExist") return Operator::kDoesNotExist;
  return Fail("operator {:?} is not In, NotIn, Exists or DoesNotExist", name);
}

Result<Requirement> FromExpression(const Value& expression) {
  Requirement result{.key = std::string(expression["key"].str())};
  if (result.key.empty()) return Fail("each of matchExpressions needs a key");
  KSTAGE_ASSIGN(result.op, OperatorNamed(expression["operator"].str()));
  const Value& values = expression["values"];
  if ((!values.is_null() && !values.is_array()) ||
      !std::ranges::all_of(values.items(), &Value::is_string)) {
    return Fail("the values for key {:?} must be a list of strings", result.key);
  }
  for (const Value& value : values.items()) result.values.emplace_back(value.str());
  const bool takes_values = result.op == Operator::kIn || result.op == Operator::kNotIn;
  if (takes_values == result.values.empty()) {
    return Fail("operator {} on key {:?} {}", expression["operator"].str(), result.key,
                takes_values ? "needs values" : "takes no values");
  }
  return result;
}

bool Holds(const Requirement& requirement, const Value* label) {
  if (label == nullptr) {
    return requirement.op == Operator::kNotIn || requirement.op == Operator::kDoesNotExist;
  }
  switch (requirement.op) {
    case Operator::kIn:
      return std::ranges::contains(requirement.values, label->str());
    case Operator::kNotIn:
      return !std::ranges::contains(requirement.values, label->str());
    case Operator::kExists:
      return true;
    case Operator::kDoesNotExist:
      return false;
    case Operator::kGreaterThan:
    case Operator::kLessThan:
      break;
  }
  const std::optional<int64_t> actual = ToInteger(label->str());
  const std::optional<int64_t> bound = ToInteger(requirement.values.front());
  return actual && (requirement.op == Operator::kGreaterThan ? actual > bound : actual < bound);
}

std::string Describe(const Requirement& requirement) {
  const auto& [key, op, values] = requirement;
  if (op == Operator::kExists) return key;
  if (op == Operator::kDoesNotExist) return "!" + key;
  if (op == Operator::kGreaterThan) return key + ">" + values.front();
  if (op == Operator::kLessThan) return key + "<" + values.front();
  if (values.size() == 1) return key + (op == Operator::kIn ? "=" : "!=") + values.front();
  return fmt::format("{} {} ({})", key, op == Operator::kIn ? "in" : "notin",
                     fmt::join(values, ","));
}

}  // namespace

Result<LabelSelector> LabelSelector::Parse(std::string_view text) {
  LabelSelector selector;
  KSTAGE_ASSIGN(selector.requirements_, SelectorParser(text).ParseAll());
  return selector;
}

Result<LabelSelector> LabelSelector::FromValue(const Value& selector) {
  if (!selector.is_object()) {
    return Fail("a label selector must be an object, not {}", selector.type_name());
  }
  LabelSelector result;
  if (std::ranges::all_of(selector.values(), &Value::is_string)) {
    KSTAGE_TRY(AddEqualities(selector, result.requirements_));
    return result;
  }
  for (const auto& [key, value] : selector.members()) {
    if (key != "matchLabels" && key != "matchExpressions") {
      return Fail(
          "a label selector has matchLabels and matchExpressions, or only strings; found {:?}",
          key);
    }
  }
  KSTAGE_TRY(AddEqualities(selector["matchLabels"], result.requirements_));
  const Value& expressions = selector["matchExpressions"];
  if (!expressions.is_null() && !expressions.is_array()) {
    return Fail("matchExpressions must be a list, not {}", expressions.type_name());
  }
  for (const Value& expression : expressions.items()) {
    KSTAGE_ASSIGN(Requirement requirement, FromExpression(expression));
    result.requirements_.push_back(std::move(requirement));
  }
  return result;
}

bool Requirement::Matches(const Value& labels) const { return Holds(*this, labels.Find(key)); }

bool LabelSelector::Matches(const Value& labels) const {
  return std::ranges::all_of(requirements_,
                             [&](const Requirement& it) { return it.Matches(labels); });
}

std::string LabelSelector::ToString() const {
  std::string text;
  for (const Requirement& requirement : requirements_) {
    if (!text.empty()) text += ',';
    text += Describe(requirement);
  }
  return text;
}

}  // namespace kstage
