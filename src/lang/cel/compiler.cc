#include "lang/cel/compiler.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "lang/cel/rationed_node.h"
#include "lang/cel/typed_reading.h"
#include "lang/text/wording.h"

namespace kstage::cel {
namespace {

constexpr std::string_view kTypeNames[] = {"null_type",
                                           "bool",
                                           "int",
                                           "uint",
                                           "double",
                                           "string",
                                           "bytes",
                                           "list",
                                           "map",
                                           "type",
                                           "optional_type",
                                           "net.IP",
                                           "net.CIDR",
                                           "google.protobuf.Duration",
                                           "google.protobuf.Timestamp"};

// An item of a list, or a key or value of a map, as it is written in brackets.
struct Item {
  NodePtr node;
  bool optional = false;
  size_t offset = 0;

  // Nothing for an optional item that is absent.
  std::optional<Datum> Evaluate(Frame& frame) const {
    Datum value = node->Evaluate(frame);
    if (!optional) return value;
    if (!value.is(Datum::Kind::kOptional)) return Mismatch(value, "an optional", offset);
    if (value.held() == nullptr) return std::nullopt;
    return *value.held();
  }
};

Datum BuildList(const std::vector<Item>& items, Frame& frame) {
  std::vector<Datum> values;
  values.reserve(items.size());
  for (const Item& item : items) {
    std::optional<Datum> value = item.Evaluate(frame);
    if (!value) continue;
    if (value->is_error()) return *value;
    values.push_back(*std::move(value));
  }
  return Datum::List(std::move(values));
}

Datum BuildMap(const std::vector<Item>& items, Frame& frame) {
  std::vector<Datum::Entry> entries;
  for (size_t i = 0; i < items.size(); i += 2) {
    Datum key = items[i].node->Evaluate(frame);
    if (key.is_error()) return key;
    std::optional<Datum> value = items[i + 1].Evaluate(frame);
    if (!value) continue;
    if (value->is_error()) return *value;
    entries.emplace_back(std::move(key), *std::move(value));
  }
  return Datum::Map(std::move(entries));
}

// For a map whose keys are constant, so that they are checked and sorted only once.
NodePtr RecordNode(Datum model, std::vector<Item> items, size_t offset) {
  return MakeNode([model = std::move(model), items = std::move(items), offset](Frame& frame) {
    absl::InlinedVector<Datum, 12> values;
    for (size_t i = 1; i < items.size(); i += 2) {
      if (values.emplace_back(items[i].node->Evaluate(frame)).is_error()) return values.back();
    }
    return frame.Admit(model.WithValues(values), offset);
  });
}

}  // namespace

Shape Shape::Element() const { return lists > 0 ? Shape{type, lists - 1} : Shape{ElementOf(type)}; }

bool Shape::IsList() const {
  return lists > 0 || (type != nullptr && type->kind == schema::Type::Kind::kList);
}

Result<Program> Compiler::Finish(const Expr& root) {
  Compiled compiled = Compile(root);
  if (error_) return std::unexpected(*error_);
  program_.root_ = RationedNode(std::move(compiled.node), root.begin);
  program_.offset_ = root.begin;
  if (compiled.shape.lists <= 1) {
    program_.result_ = {.type = compiled.shape.type, .is_list = compiled.shape.lists == 1};
  }
  return std::move(program_);
}

Result<Program> Compiler::FinishFunction(const Expr& body,
                                         std::span<const std::string> parameters) {
  for (const std::string& name : parameters) locals_.push_back({name});
  program_.parameter_count_ = program_.local_count_ = parameters.size();
  program_.root_ = Compile(body).node;
  program_.node_count_ = node_count_;
  if (error_) return std::unexpected(*error_);
  return std::move(program_);
}

Compiled Compiler::Compile(const Expr& expr) {
  ++node_count_;
  switch (expr.kind) {
    case Expr::Kind::kLiteral:
      return Constant(expr.literal);
    case Expr::Kind::kIdentifier:
      return Identifier(expr);
    case Expr::Kind::kSelect:
      return Select(expr);
    case Expr::Kind::kIndex:
      return Index(expr);
    case Expr::Kind::kCall:
    case Expr::Kind::kMethod:
      return Call(expr);
    case Expr::Kind::kList:
    case Expr::Kind::kMap:
      return Collection(expr);
    case Expr::Kind::kOptional:
      return Reject(expr.offset, "\"?\" marks an item only inside a list or a map");
    case Expr::Kind::kConditional:
      return Conditional(expr);
    case Expr::Kind::kOr:
    case Expr::Kind::kAnd:
      return Logical(expr);
    case Expr::Kind::kNot:
    case Expr::Kind::kNegate:
      return Unary(expr);
    default:
      return Binary(expr);
  }
}

Compiled Compiler::Reject(size_t offset, std::string message) {
  if (!error_) error_ = Error{std::move(message), offset};
  return {ConstantNode({})};
}

Compiled Compiler::Unknown(size_t offset, std::string message) {
  if (environment_.checked) return Reject(offset, std::move(message));
  return {ConstantNode(Datum::Failure({std::move(message), offset}))};
}

Compiled Compiler::Constant(Datum value) { return {ConstantNode(value), {}, std::move(value)}; }

Compiled Compiler::Fold(NodePtr node) {
  Datum value = node->Evaluate(folding_);
  if (value.is_error()) return {std::move(node)};
  return Constant(std::move(value));
}

std::optional<std::string> Compiler::QualifiedName(const Expr& expr) const {
  if (expr.kind == Expr::Kind::kIdentifier) {
    if (std::ranges::contains(locals_, expr.name, &Local::name)) return std::nullopt;
    return expr.name.substr(expr.name.starts_with('.') ? 1 : 0);
  }
  if (expr.kind != Expr::Kind::kSelect || expr.optional) return std::nullopt;
  std::optional<std::string> name = QualifiedName(expr.operands[0]);
  if (name) name->append(".").append(expr.name);
  return name;
}

Compiled Compiler::Identifier(const Expr& expr) {
  for (size_t place = locals_.size(); place-- > 0;) {
    if (locals_[place].name != expr.name) continue;
    return {MakeNode([place](Frame& frame) { return frame.locals[place]; }), locals_[place].shape};
  }
  const std::string name = QualifiedName(expr).value_or(expr.name);
  if (auto global = Global(name, expr.offset)) return *std::move(global);
  return UnknownVariable(name, expr.offset);
}

std::optional<Compiled> Compiler::Global(const std::string& name, size_t offset) {
  const auto& variables = environment_.variables;
  const auto variable = std::ranges::find(variables, name, &Variable::name);
  if (variable == variables.end()) {
    if (std::ranges::contains(kTypeNames, name)) return Constant(Datum::TypeNamed(name));
    return std::nullopt;
  }
  const size_t slot = variable - variables.begin();
  NoteRead(slot);
  NodePtr node = MakeNode([slot, offset](Frame& frame) {
    Result<Datum> value = frame.activation->Get(slot);
    return value ? *std::move(value) : Datum::Failure({value.error().message, offset});
  });
  return Compiled{std::move(node), {variable->type, variable->is_list ? 1 : 0}};
}

void Compiler::NoteRead(size_t slot) {
  if (program_.Reads(slot)) return;
  program_.slots_.insert(std::ranges::lower_bound(program_.slots_, slot), slot);
}

Compiled Compiler::UnknownVariable(const std::string& name, size_t offset) {
  if (std::ranges::contains(environment_.defined, name, &DefinedFunction::name)) {
    return Reject(offset, fmt::format("\"{0}\" is a function; write {0}(...)", name));
  }
  std::vector<std::string_view> names;
  names.reserve(locals_.size() + environment_.variables.size());
  for (const Local& local : locals_) names.push_back(local.name);
  for (const Variable& variable : environment_.variables) {
    if (!variable.name.empty()) names.emplace_back(variable.name);
  }
  std::string hint = lang::DidYouMean(name, names);
  if (hint.empty()) {
    for (const std::string_view known : names) {
      hint.append(hint.empty() ? "; here there are only " : ", ").append(known);
    }
  }
  return Unknown(offset, fmt::format("unknown variable \"{}\"{}", name, hint));
}

Compiled Compiler::Collection(const Expr& expr) {
  std::vector<Item> items;
  bool constant = true;
  std::vector<Datum::Entry> fixed_keys;
  Shape shape;
  for (const Expr& operand : expr.operands) {
    const bool optional = operand.kind == Expr::Kind::kOptional;
    Compiled item = Compile(optional ? operand.operands[0] : operand);
    constant = constant && item.constant;
    if (items.size() % 2 == 0 && item.constant) fixed_keys.emplace_back(*item.constant, Datum());
    shape = items.empty() || shape == item.shape ? item.shape : Shape();
    items.push_back({std::move(item.node), optional, operand.offset});
  }
  const bool is_list = expr.kind == Expr::Kind::kList;
  if (!is_list && !constant && 2 * fixed_keys.size() == items.size() &&
      std::ranges::none_of(items, &Item::optional)) {
    Datum model = Datum::Map(std::move(fixed_keys));
    if (model.is_map()) return {RecordNode(std::move(model), std::move(items), expr.offset)};
  }
  NodePtr node = MakeNode([items = std::move(items), is_list, at = expr.offset](Frame& frame) {
    return frame.Admit(is_list ? BuildList(items, frame) : BuildMap(items, frame), at);
  });
  if (constant) return Fold(std::move(node));
  return {std::move(node), is_list ? shape.InList() : Shape()};
}

}  // namespace kstage::cel
