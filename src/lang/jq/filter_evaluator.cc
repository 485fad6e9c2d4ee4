#include <algorithm>
#include <cmath>
#include <compare>

#include "base/unicode.h"
#include "lang/jq/filter.h"
#include "lang/ration.h"
#include "value/json.h"

namespace kstage::jq {
namespace {

using Kind = Filter::Kind;

constexpr int64_t kMaxSteps = 10'000'000;
constexpr size_t kBytesPerStep = 8;

bool IsTrue(const Value& value) { return !value.is_null() && value != Value(false); }

std::string_view TypeName(const Value& value) {
  return value.is_array() ? "array" : value.is_number() ? "number" : value.type_name();
}

// jq orders all values: null, false, true, numbers, strings, arrays, objects.
int Rank(const Value& value) {
  if (value.is_null() || value.is_bool()) return value.is_null() ? 0 : value.boolean() ? 2 : 1;
  return value.is_number() ? 3 : value.is_string() ? 4 : value.is_array() ? 5 : 6;
}

// Each method returns false after an error, and leaves the outputs that came before it.
class Evaluator {
 public:
  explicit Evaluator(int64_t steps) : steps_left_(steps) {}

  int64_t steps_left() const { return steps_left_; }

  Result<> Finish(bool succeeded) const {
    if (!succeeded) return Fail("cannot {} {}", failed_action_, failed_type_);
    return {};
  }

  bool Run(const Filter& filter, const Value& input, Outputs& out) {
    if (!Spend(1)) return false;
    const std::vector<Filter>& operands = filter.operands;
    switch (filter.kind) {
      case Kind::kPath:
        return Walk(filter.steps, input, out);
      case Kind::kPipe:
        return ForEach(operands[0], input,
                       [&](const Value& value) { return Run(operands[1], value, out); });
      case Kind::kComma:
        return Run(operands[0], input, out) && Run(operands[1], input, out);
      case Kind::kAlternative:
        return Alternative(filter, input, out);
      case Kind::kOr:
      case Kind::kAnd:
        return Logical(filter, input, out);
      case Kind::kTry:
        return Run(operands[0], input, out) || steps_left_ >= 0;
      case Kind::kSelect:
        return ForEach(operands[0], input,
                       [&](const Value& value) { return !IsTrue(value) || Emit(input, out); });
      default:
        return operands.empty() ? Function(filter, input, out) : Comparison(filter, input, out);
    }
  }

 private:
  bool Spend(size_t steps) { return (steps_left_ -= static_cast<int64_t>(steps)) >= 0; }
  bool Emit(Value value, Outputs& out) {
    out.push_back(std::move(value));
    return Spend(1);
  }
  // The message is put together only if nothing catches the error.
  bool Cannot(std::string_view action, const Value& value) {
    failed_action_ = action;
    failed_type_ = TypeName(value);
    return false;
  }

  template <typename Visit>
  bool ForEach(const Filter& filter, const Value& input, Visit visit) {
    Outputs values;
    const bool succeeded = Run(filter, input, values);
    return std::ranges::all_of(values, visit) && succeeded;
  }

  bool Walk(std::span<const Filter::Step> steps, const Value& start, Outputs& out) {
    const Value* value = &start;
    for (; !steps.empty(); steps = steps.subspan(1)) {
      const auto& [key, optional] = steps.front();
      if (key.is_null()) {
        if (!value->is_array() && !value->is_object())
          return optional || Cannot("iterate over", *value);
        const auto inner = value->is_array() ? value->items() : value->values();
        return Spend(inner.size()) && std::ranges::all_of(inner, [&](const Value& item) {
                 return Walk(steps.subspan(1), item, out);
               });
      }
      if (key.is_string() && value->is_object()) {
        value = value->FindKey(key);
        if (value == nullptr) value = &Value::Null();
      } else if (key.is_int() && value->is_array()) {
        value = &value->at(key.integer() + (key.integer() < 0 ? value->size() : 0));
      } else if (!value->is_null()) {
        return optional || Cannot(key.is_int() ? "read an item of" : "read a field of", *value);
      }
    }
    return Emit(*value, out);
  }

  bool Alternative(const Filter& filter, const Value& input, Outputs& out) {
    const size_t before = out.size();
    return ForEach(filter.operands[0], input,
                   [&](const Value& value) { return !IsTrue(value) || Emit(value, out); }) &&
           (out.size() > before || Run(filter.operands[1], input, out));
  }

  bool Logical(const Filter& filter, const Value& input, Outputs& out) {
    const bool decisive = filter.kind == Kind::kOr;
    return ForEach(filter.operands[0], input, [&](const Value& left) {
      if (IsTrue(left) == decisive) return Emit(decisive, out);
      return ForEach(filter.operands[1], input,
                     [&](const Value& right) { return Emit(IsTrue(right), out); });
    });
  }

  // The right operand is the outer loop.
  bool Comparison(const Filter& filter, const Value& input, Outputs& out) {
    return ForEach(filter.operands[1], input, [&](const Value& right) {
      return ForEach(filter.operands[0], input, [&](const Value& left) {
        return Emit(Holds(filter.kind, Compare(left, right)), out);
      });
    });
  }

  static bool Holds(Kind comparison, std::partial_ordering order) {
    if (comparison == Kind::kNotEqual) return order != 0;
    if (order == 0) return comparison != Kind::kLess && comparison != Kind::kGreater;
    return order < 0 ? comparison == Kind::kLess || comparison == Kind::kLessOrEqual
                     : comparison == Kind::kGreater || comparison == Kind::kGreaterOrEqual;
  }

  std::partial_ordering CompareAll(std::span<const Value> a, std::span<const Value> b) {
    Spend(std::min(a.size(), b.size()));
    return std::lexicographical_compare_three_way(
        a.begin(), a.end(), b.begin(), b.end(),
        [&](const Value& x, const Value& y) { return Compare(x, y); });
  }

  std::partial_ordering Compare(const Value& a, const Value& b) {
    if (a == b) return std::partial_ordering::equivalent;
    if (Rank(a) != Rank(b)) return Rank(a) <=> Rank(b);
    if (a.is_int() && b.is_int()) return a.integer() <=> b.integer();
    if (a.is_number()) return a.number() <=> b.number();
    Spend(a.str().size() / kBytesPerStep);
    if (a.is_string()) return a.str() <=> b.str();
    if (a.is_array()) return CompareAll(a.items(), b.items());
    const std::partial_ordering by_keys = CompareAll(a.keys(), b.keys());
    return by_keys != 0 ? by_keys : CompareAll(a.values(), b.values());
  }

  bool Length(const Value& input, Outputs& out) {
    if (input.is_bool()) return Cannot("take the length of", input);
    if (input.is_int() && input.integer() != INT64_MIN) return Emit(std::abs(input.integer()), out);
    if (input.is_number()) return Emit(std::abs(input.number()), out);
    if (!input.is_string()) return Emit(input.size(), out);
    return Spend(input.str().size() / kBytesPerStep) && Emit(CountCharacters(input.str()), out);
  }

  bool ToString(const Value& input, Outputs& out) {
    if (input.is_string()) return Emit(input, out);
    const std::string text = ToJson(input);
    return Spend(text.size() / kBytesPerStep) && Emit(text, out);
  }

  bool Function(const Filter& filter, const Value& input, Outputs& out) {
    const Value& argument = filter.literal;
    switch (filter.kind) {
      case Kind::kLiteral:
        return Emit(argument, out);
      case Kind::kNot:
        return Emit(!IsTrue(input), out);
      case Kind::kLength:
        return Length(input, out);
      case Kind::kToString:
        return ToString(input, out);
      case Kind::kType:
        return Emit(TypeName(input), out);
      case Kind::kHas:
        if (!input.is_object() && !input.is_null()) return Cannot("look for a key in", input);
        return Emit(input.FindKey(argument) != nullptr, out);
      case Kind::kStartsWith:
      case Kind::kEndsWith:
        if (!input.is_string()) return Cannot("look for text in", input);
        return Emit(filter.kind == Kind::kStartsWith ? input.str().starts_with(argument.str())
                                                     : input.str().ends_with(argument.str()),
                    out);
      default:
        return true;
    }
  }

  int64_t steps_left_;
  std::string_view failed_action_;
  std::string_view failed_type_;
};

}  // namespace

Result<> RunFilter(const Filter& filter, const Value& input, Time now, lang::Ration& ration,
                   Outputs& outputs) {
  const bool full = ration.Take([&] { return now; }) == lang::Ration::Share::kFull;
  const int64_t allowed = full ? kMaxSteps : ration.SmallShareOf(kMaxSteps);
  Evaluator evaluator(allowed);
  const bool succeeded = evaluator.Run(filter, input, outputs);
  if (evaluator.steps_left() >= 0) {
    ration.NoteSuccess(allowed - evaluator.steps_left());
    return evaluator.Finish(succeeded);
  }
  if (!full) return FailAt(0, "the program keeps running away, so it is held to {} steps", allowed);
  ration.NoteWaste(1, now);
  return FailAt(0, "the program takes more than {} steps", kMaxSteps);
}

}  // namespace kstage::jq
