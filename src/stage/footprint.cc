#include "stage/footprint.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace kstage::stage {
namespace {

bool Encloses(const Value& outer, const Value& inner) {
  return std::ranges::mismatch(outer.items(), inner.items()).in1 == outer.items().end();
}

// A macro's variable may hide `target` or `vars`. That only makes the footprint larger.
class FootprintWalker {
 public:
  FootprintWalker(const Value& text, std::span<const Variable> variables)
      : variables_(variables), meaning_{text} {}

  void Walk(const cel::Expr& expr) {
    for (const std::string_view root : {"target", "self"}) {
      if (const std::optional<Value> field = FieldUnder(root, expr)) return Add(*field);
    }
    if (!expr.operands.empty() && IsIdentifier(expr.operands[0], "vars")) {
      const auto variable = std::ranges::find(variables_, expr.name, &Variable::name);
      if (variable != variables_.end()) {
        meaning_.push_back(variable->footprint.meaning);
        for (const Value& field : variable->footprint.fields) Add(field);
      }
    }
    for (const cel::Expr& operand : expr.operands) Walk(operand);
  }

  Footprint Finish() && { return {Value::Array(meaning_), std::move(fields_)}; }

 private:
  void Add(const Value& field) {
    if (std::ranges::any_of(fields_, [&](const Value& known) { return Encloses(known, field); }))
      return;
    std::erase_if(fields_, [&](const Value& known) { return Encloses(field, known); });
    fields_.push_back(field);
  }

  std::span<const Variable> variables_;
  std::vector<Value> meaning_;
  std::vector<Value> fields_;
};

}  // namespace

Footprint FootprintOf(const cel::Expr& expr, const Value& text,
                      std::span<const Variable> variables) {
  FootprintWalker walker(text, variables);
  walker.Walk(expr);
  return std::move(walker).Finish();
}

bool IsIdentifier(const cel::Expr& expr, std::string_view name) {
  return expr.kind == cel::Expr::Kind::kIdentifier &&
         std::string_view(expr.name).substr(expr.name.starts_with('.') ? 1 : 0) == name;
}

std::optional<Value> FieldUnder(std::string_view root, const cel::Expr& expr) {
  if (IsIdentifier(expr, root)) return Value::Array();
  const bool indexes = expr.kind == cel::Expr::Kind::kIndex && expr.operands[1].literal.is_string();
  if (!indexes && expr.kind != cel::Expr::Kind::kSelect) return std::nullopt;
  return FieldUnder(root, expr.operands[0]).transform([&](const Value& outer) {
    return outer.Appended(indexes ? expr.operands[1].literal.json() : Value(expr.name));
  });
}

std::pair<size_t, Value> ReadingOf(const Value& field, const Value& object) {
  const Value* value = &object;
  for (size_t depth = 0; depth < field.size(); ++depth) {
    const Value* inner = value->FindKey(field.at(depth));
    // The other members of an object that lacks the key make no difference.
    if (inner == nullptr)
      return value->is_object() ? std::pair(field.size() + 1 + depth, Value())
                                : std::pair(depth, *value);
    value = inner;
  }
  return {field.size(), *value};
}

}  // namespace kstage::stage
