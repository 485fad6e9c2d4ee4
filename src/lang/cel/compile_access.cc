// Selection, indexing and has().

#include <algorithm>
#include <cmath>

#include "lang/cel/compiler.h"
#include "lang/cel/to_text.h"
#include "lang/cel/typed_reading.h"
#include "lang/text/wording.h"

namespace kstage::cel {
namespace {

using Kind = Datum::Kind;

// What a map gives for a key that it lacks.
Datum Absent(const Datum& map, const Datum& key) {
  const schema::Type* type = map.schema();
  if (AsStruct(type) != nullptr) {
    const schema::Field* field = type->FindField(key.str());
    if (field == nullptr) return Failed("{} has no field {}", type->name, Describe(key));
    return ReadField(*field, map.json().FindKey(key.json()));
  }
  const schema::Type* element = ElementOf(type);
  if (element != nullptr && element->kind == schema::Type::Kind::kQuantity) {
    return Datum::Of(Quantity());
  }
  return Failed("no such key: {}", Describe(key));
}

Datum ItemAt(const Datum& list, const Datum& index, bool optional) {
  const double position = index.number();
  if (!index.is_number() || position != std::trunc(position)) {
    return Failed("a list is indexed by a whole number, not by {}", Describe(index));
  }
  if (position >= 0 && position < static_cast<double>(list.size())) {
    Datum item = list.item(static_cast<size_t>(position));
    return optional ? Datum::Some(std::move(item)) : item;
  }
  if (optional) return Datum::None();
  return Failed("index {} is out of range for a list of {}", Describe(index), list.size());
}

// Once a chain has met an optional, the rest of it is optional too.
Datum Access(const Datum& container, const Datum& key, bool optional) {
  if (container.is_map()) {
    std::optional<Datum> found = container.Find(key);
    if (optional) return found ? Datum::Some(*std::move(found)) : Datum::None();
    return found ? *std::move(found) : Absent(container, key);
  }
  if (container.is_error()) return container;
  if (container.is_list()) return ItemAt(container, key, optional);
  if (container.is(Kind::kOptional)) {
    return container.held() == nullptr ? container : Access(*container.held(), key, true);
  }
  return Failed("cannot read {} of {}", Describe(key), Describe(container));
}

Datum HasKey(const Datum& container, const Datum& key) {
  if (container.is_map()) return Datum::Bool(container.Contains(key));
  if (container.is_error()) return container;
  if (container.is(Kind::kOptional)) {
    return container.held() == nullptr ? Datum::Bool(false) : HasKey(*container.held(), key);
  }
  return Failed("cannot look for {} in {}", Describe(key), Describe(container));
}

// The field is looked up ahead of time, for the struct that the operand is expected to be.
NodePtr FieldNode(NodePtr operand, const schema::Type* type, const schema::Field* field,
                  size_t offset) {
  return MakeNode([operand = std::move(operand), type, field, offset](Frame& frame) {
    const Datum container = operand->Evaluate(frame);
    if (container.schema() == type) return ReadField(*field, container.json().FindKey(field->name));
    return Placed(Access(container, Datum::Borrow(field->name), false), offset);
  });
}

}  // namespace

const schema::Field* Compiler::CheckField(const Expr& select, Shape operand) {
  if (operand.IsList() && operand.type != nullptr) {
    Reject(select.offset, fmt::format("a list has no field \"{0}\"; pick an item with [0], or "
                                      "use .map(x, x.{0})",
                                      select.name));
    return nullptr;
  }
  const schema::Type* type = AsStruct(operand.type);
  if (type == nullptr) return nullptr;
  if (const schema::Field* field = type->FindField(select.name)) return field;
  std::vector<std::string_view> names;
  names.reserve(type->fields.size());
  for (const schema::Field& field : type->fields) names.push_back(field.name.str());
  Reject(select.offset,
         fmt::format("unknown field \"{}\"{}{}{}", select.name, type->name.empty() ? "" : " of ",
                     type->name, lang::DidYouMean(select.name, names)));
  return nullptr;
}

bool Compiler::IsNamespace(const Expr& expr) const {
  const std::optional<std::string> name = QualifiedName(expr);
  if (!name || expr.kind != Expr::Kind::kIdentifier) return false;
  const auto& variables = environment_.variables;
  const auto is_inside = [prefix = *name + "."](const auto& declared) {
    return declared.name.starts_with(prefix);
  };
  return !std::ranges::contains(variables, *name, &Variable::name) &&
         (std::ranges::any_of(variables, is_inside) ||
          std::ranges::any_of(environment_.defined, is_inside));
}

Compiled Compiler::Select(const Expr& expr) {
  if (const auto name = QualifiedName(expr)) {
    if (auto global = Global(*name, expr.begin)) return *std::move(global);
    if (IsNamespace(expr.operands[0])) return UnknownVariable(*name, expr.offset);
  }
  Compiled operand = Compile(expr.operands[0]);
  const schema::Field* field = CheckField(expr, operand.shape);
  const Shape shape = field != nullptr ? Shape{field->type} : operand.shape.Element();
  if (field != nullptr && !expr.optional) {
    return {FieldNode(std::move(operand.node), operand.shape.type, field, expr.offset), shape};
  }
  NodePtr node = MakeNode([operand = std::move(operand.node), key = Datum::String(expr.name),
                           optional = expr.optional, at = expr.offset](Frame& frame) {
    return Placed(Access(operand->Evaluate(frame), key, optional), at);
  });
  return {std::move(node), shape};
}

Compiled Compiler::Has(const Expr& expr) {
  if (expr.operands.size() != 1 || expr.operands[0].kind != Expr::Kind::kSelect) {
    return Reject(expr.offset, "has() takes a field, as in has(a.b); for a key, write 'b' in a");
  }
  const Expr& select = expr.operands[0];
  Compiled operand = Compile(select.operands[0]);
  CheckField(select, operand.shape);
  return {MakeNode([operand = std::move(operand.node), key = Datum::String(select.name),
                    at = select.offset](Frame& frame) {
    return Placed(HasKey(operand->Evaluate(frame), key), at);
  })};
}

Compiled Compiler::Index(const Expr& expr) {
  Compiled operand = Compile(expr.operands[0]);
  NodePtr node =
      MakeNode([operand = std::move(operand.node), index = Compile(expr.operands[1]).node,
                optional = expr.optional, at = expr.offset](Frame& frame) {
        const Datum container = operand->Evaluate(frame);
        Datum key = index->Evaluate(frame);
        if (key.is_error()) return key;
        return Placed(Access(container, key, optional), at);
      });
  return {std::move(node), operand.shape.Element()};
}

}  // namespace kstage::cel
