// The part of the Parser that reads what is inside an action.

#include <algorithm>
#include <ranges>

#include "base/unicode.h"
#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/parser.h"
#include "lang/text/number.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

bool IsCall(const Expression& expression) {
  return expression.kind >= Expression::Kind::kLibraryCall;
}

bool CallsLibrary(const Expression& expression, std::string_view name) {
  return expression.kind == Expression::Kind::kLibraryCall && expression.name.str() == name;
}

bool ChangesOneEntry(const Expression& call) {
  return CallsLibrary(call, "set") || CallsLibrary(call, "unset");
}

bool MakesOwnDict(const Expression& call) {
  return CallsLibrary(call, "dict") || ChangesOneEntry(call);
}

bool IsConstantWord(std::string_view word) {
  return word == "true" || word == "false" || word == "nil";
}

std::optional<Datum> ParseNumber(std::string_view text) {
  if (const auto integer = ParseIntegerLiteral(text)) return Datum::Int(*integer);
  const bool hex = text.contains('x') || text.contains('X');
  if (text.find_first_of(hex ? "pP" : ".eE") == std::string_view::npos) return std::nullopt;
  std::string digits(text);
  std::erase(digits, '_');
  return lang::ParseDouble(digits).transform(Datum::Float);
}

}  // namespace

Expression Parser::ParsePipeline(std::vector<size_t>* variables) {
  std::vector<const Token*> names;
  if (Peek().kind == Token::Kind::kVariable && (At(":=", 1) || At("=", 1) || At(",", 1))) {
    names.push_back(&Take());
    if (variables != nullptr && Accept(",")) {
      if (Peek().kind != Token::Kind::kVariable) Expected("a variable");
      names.push_back(&Take());
    }
  }
  const bool declares = !names.empty() && !Accept("=");
  if (declares) Expect(":=");
  Expression value = ParseCommands();

  std::vector<size_t> slots;
  for (const Token* name : names) {
    if (declares) scope_.variables.emplace_back(name->text, scope_.slot_count++);
    slots.push_back(FindVariable(*name));
    NoteAssignment(slots.back(), variables == nullptr && MakesOwnDict(value));
  }
  if (variables != nullptr) *variables = slots;
  if (variables != nullptr || slots.empty()) return value;
  Expression assignment{
      .kind = Expression::Kind::kAssign, .offset = names[0]->offset, .index = slots[0]};
  Adopt(assignment, std::move(value));
  return assignment;
}

Expression Parser::ParseCommands() {
  Expression value = ParseCommand(std::nullopt);
  while (Accept("|") && !At("}}") && !At(")")) value = ParseCommand(std::move(value));
  return value;
}

Expression Parser::ParseCommand(std::optional<Expression> piped) {
  if (At("nil")) Stop(Peek().offset, "nil can only be an argument");
  Expression command = ParseOperand();
  const size_t own_args = command.args.size();
  while (Peek().kind != Token::Kind::kEnd && !At("|") && !At(")") && !At("}}")) {
    if (!Peek().spaced) Expected("a space");
    Expression arg = ParseOperand();
    if (IsCall(arg)) CheckCall(arg);
    Adopt(command, std::move(arg));
  }
  command.piped = piped.has_value();
  if (piped) Adopt(command, *std::move(piped));
  if (IsCall(command)) {
    CheckCall(command);
  } else if (command.kind != Expression::Kind::kField && command.args.size() > own_args) {
    Stop(command.offset, "this is not a function, so it takes no arguments");
  }
  return command;
}

Expression Parser::ParseOperand() {
  const bool starts_at_dot = Peek().kind == Token::Kind::kField;
  Expression operand =
      starts_at_dot ? Expression{Expression::Kind::kDot, Peek().offset} : ParseTerm();
  while (Peek().kind == Token::Kind::kField &&
         (!Peek().spaced || (starts_at_dot && operand.kind == Expression::Kind::kDot))) {
    if (operand.kind == Expression::Kind::kConstant)
      Stop(Peek().offset, "a constant has no fields");
    if (IsCall(operand)) CheckCall(operand);
    const Token& token = Take();
    Expression field{Expression::Kind::kField, token.offset,
                     token.text.substr(token.text.empty() ? 0 : 1)};
    Adopt(field, std::move(operand));
    operand = std::move(field);
  }
  return operand;
}

Expression Parser::ParseTerm() {
  const Token& token = Peek();
  if (Accept(".")) return {Expression::Kind::kDot, token.offset};
  if (Accept("(")) {
    StopIfTooDeep(++depth_, token.offset);
    Expression group{Expression::Kind::kGroup, token.offset};
    Adopt(group, ParsePipeline());
    Expect(")");
    --depth_;
    return group;
  }
  if (token.kind == Token::Kind::kVariable) {
    return {
        .kind = Expression::Kind::kVariable, .offset = token.offset, .index = FindVariable(Take())};
  }
  if (token.kind == Token::Kind::kWord && !IsConstantWord(token.text))
    return ResolveFunction(Take());
  if (token.kind != Token::Kind::kSymbol) return ParseConstant(Take());
  Expected("a value");
  return {};
}

Expression Parser::ParseConstant(const Token& token) {
  Expression constant{Expression::Kind::kConstant, token.offset};
  if (token.kind == Token::Kind::kString) {
    constant.name = token.value;
    constant.constant = Datum::View(constant.name.str());
  } else if (token.kind == Token::Kind::kWord) {
    constant.constant = token.text == "nil" ? Datum::Nil() : Datum::Bool(token.text == "true");
  } else if (token.kind == Token::Kind::kCharacter) {
    const std::u32string characters = DecodeUtf8(token.value);
    if (characters.size() != 1)
      Stop(token.offset, "single quotes hold one character; use double quotes");
    constant.constant = Datum::Int(characters[0]);
  } else if (const auto number = ParseNumber(token.text)) {
    constant.constant = *number;
  } else {
    Stop(token.offset,
         fmt::format("{} is not a number that fits 64 bits", lang::Excerpt(token.text)));
  }
  return constant;
}

Expression Parser::ResolveFunction(const Token& word) {
  const std::string_view name = word.text;
  Expression call{Expression::Kind::kHostCall, word.offset, name};
  const auto host = std::ranges::find(host_functions_, name, &HostFunction::name);
  call.index = host - host_functions_.begin();
  if (host != host_functions_.end()) return call;

  call.kind = name == "and"  ? Expression::Kind::kAnd
              : name == "or" ? Expression::Kind::kOr
                             : Expression::Kind::kLibraryCall;
  if (call.kind != Expression::Kind::kLibraryCall) return call;
  call.callee = FindFunction(name);
  if (call.callee.function == nullptr) {
    std::vector<std::string_view> names = FunctionNames();
    for (const HostFunction& function : host_functions_) names.emplace_back(function.name);
    Stop(
        word.offset,
        IsCryptoFunction(name)
            ? fmt::format(
                  "\"{}\" is one of sprig's cryptographic functions, which are not supported", name)
            : fmt::format("unknown function {}{}", lang::Excerpt(name),
                          lang::DidYouMean(name, names)));
    return {};
  }
  const unsigned traits = call.callee.function->traits;
  if ((traits & Function::kReadsEnvironment) != 0 && !options_.allow_environment) {
    Stop(word.offset,
         fmt::format("\"{}\" reads this process's surroundings, which is not allowed here", name));
  }
  return call;
}

void Parser::CheckCall(Expression& call) {
  const Function* function = call.callee.function;
  std::pair<size_t, size_t> range(1, SIZE_MAX);
  if (function != nullptr) range = {function->min_args(), function->max_args()};
  if (call.kind == Expression::Kind::kHostCall) {
    range = {host_functions_[call.index].min_args, host_functions_[call.index].max_args};
  }
  const size_t count = call.args.size();
  if (count < range.first || count > range.second) {
    return Stop(call.offset, fmt::format("\"{}\" takes {}, but is given {}", call.name.str(),
                                         lang::CountOfArguments(range.first, range.second), count));
  }
  const Value literal =
      count > 0 && call.args[0].kind == Expression::Kind::kConstant ? call.args[0].name : Value();
  tree_.uses.push_back({std::string(call.name.str()), call.offset, literal});
  if (function != nullptr && (function->traits & Function::kChangesDicts) != 0) NoteChange(call);
  if (function == nullptr || !function->signature.starts_with('r') || !literal.is_string()) return;
  if (Result<lang::Regex> regex = lang::Regex::Compile(literal.str())) {
    call.regex = *std::move(regex);
  } else if (call.name.str() != "regexMatch") {  // Which then answers false.
    Stop(call.args[0].offset, regex.error().message);
  }
}

// Filling a dict of the template's own, the usual way to collect things, copies no objects.
void Parser::NoteChange(const Expression& call) {
  const Expression& dict = call.args[0];
  if (ChangesOneEntry(call) && dict.kind == Expression::Kind::kVariable &&
      !scope_.may_borrow.contains(dict.index)) {
    scope_.changed.insert(dict.index);
  } else {
    tree_.changes_dicts = true;
  }
}

void Parser::NoteAssignment(size_t slot, bool own_dict) {
  if (own_dict) return;
  scope_.may_borrow.insert(slot);
  if (scope_.changed.contains(slot)) tree_.changes_dicts = true;
}

size_t Parser::FindVariable(const Token& variable) {
  std::vector<std::string_view> names;
  for (const auto& [name, slot] : std::views::reverse(scope_.variables)) {
    if (name == variable.text) return slot;
    names.push_back(name);
  }
  Stop(variable.offset, fmt::format("unknown variable {}{}", lang::Excerpt(variable.text),
                                    lang::DidYouMean(variable.text, names)));
  return 0;
}

void Parser::Adopt(Expression& parent, Expression arg) {
  parent.height = std::max(parent.height, arg.height + 1);
  StopIfTooDeep(parent.height, parent.offset);
  parent.args.push_back(std::move(arg));
}

}  // namespace kstage::gotemplate
