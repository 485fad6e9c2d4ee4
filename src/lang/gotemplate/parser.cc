#include "lang/gotemplate/parser.h"

#include <algorithm>

#include "base/unicode.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

// A blank definition gives way to any other of the same name.
bool IsBlank(const Block& block) {
  return std::ranges::all_of(block, [](const Statement& statement) {
    return statement.kind == Statement::Kind::kText && TrimSpace(statement.text).empty();
  });
}

}  // namespace

Result<> Parser::Run() {
  tree_.definitions.push_back({.defined = true});
  Block body = ParseBlock();
  if (Peek().kind != Token::Kind::kEnd) {
    Stop(Peek(1).offset,
         fmt::format("this \"{}\" has no \"if\", \"with\" or \"range\"", Peek(1).text));
  }
  tree_.definitions[0].body = std::move(body);
  tree_.definitions[0].slot_count = scope_.slot_count;
  for (const Definition& definition : tree_.definitions) {
    if (definition.defined) continue;
    Stop(definition.first_use,
         fmt::format("no template {} is defined", lang::Excerpt(definition.name)));
  }
  if (error_) return std::unexpected(*error_);
  std::ranges::sort(tree_.uses, {}, &FunctionUse::offset);
  return {};
}

const Token& Parser::Peek(size_t ahead) const {
  return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
}

const Token& Parser::Take() {
  const Token& token = Peek();
  if (token.kind != Token::Kind::kEnd) ++at_;
  return token;
}

bool Parser::At(std::string_view text, size_t ahead) const {
  const Token& token = Peek(ahead);
  return (token.kind == Token::Kind::kSymbol || token.kind == Token::Kind::kWord) &&
         token.text == text;
}

bool Parser::Accept(std::string_view text) {
  if (!At(text)) return false;
  Take();
  return true;
}

void Parser::Expect(std::string_view text) {
  if (!Accept(text)) Expected(lang::Excerpt(text));
}

void Parser::Expected(std::string_view what) {
  Stop(Peek().offset, fmt::format("expected {}, but found {}", what, lang::Excerpt(Peek().text)));
}

void Parser::Stop(size_t offset, std::string message) {
  if (!error_) error_ = Error{std::move(message), offset};
  at_ = tokens_.size() - 1;
}

void Parser::StopIfTooDeep(size_t depth, size_t offset) {
  if (depth <= kMaxNesting) return;
  Stop(offset, fmt::format("the template is nested more than {} deep", kMaxNesting));
}

Block Parser::ParseBlock() {
  StopIfTooDeep(++depth_, Peek().offset);
  const size_t outer_variables = scope_.variables.size();
  Block block;
  while (Peek().kind != Token::Kind::kEnd && !At("end", 1) && !At("else", 1)) {
    const Token& token = Take();
    if (token.kind == Token::Kind::kText) {
      block.push_back({Statement::Kind::kText, token.offset, token.text});
    } else {
      ParseAction(block);
    }
  }
  scope_.variables.resize(outer_variables);
  --depth_;
  return block;
}

void Parser::ParseAction(Block& block) {
  const Token& first = Peek();
  if (At("if") || At("with") || At("range")) return block.push_back(ParseControl(Take()));
  if (At("template") || At("block")) return block.push_back(ParseCall(Take()));
  if (Accept("define")) {
    if (depth_ > 1) Stop(first.offset, "\"define\" cannot be inside another action");
    const size_t index = ParseDefinitionName();
    Expect("}}");
    return ParseDefinition(index, first);
  }
  if (Accept("break") || Accept("continue")) {
    if (!scope_.in_range) Stop(first.offset, fmt::format("\"{}\" is outside a range", first.text));
    block.push_back({first.text == "break" ? Statement::Kind::kBreak : Statement::Kind::kContinue,
                     first.offset});
  } else {
    Expression pipeline = ParsePipeline();
    const Statement::Kind kind = pipeline.kind == Expression::Kind::kAssign
                                     ? Statement::Kind::kEvaluate
                                     : Statement::Kind::kPrint;
    block.push_back({.kind = kind, .offset = first.offset, .expression = std::move(pipeline)});
  }
  Expect("}}");
}

Statement Parser::ParseControl(const Token& keyword) {
  const bool is_range = keyword.text == "range";
  Statement control{is_range               ? Statement::Kind::kRange
                    : keyword.text == "if" ? Statement::Kind::kIf
                                           : Statement::Kind::kWith,
                    keyword.offset};
  const size_t outer_variables = scope_.variables.size();
  control.expression = ParsePipeline(is_range ? &control.variables : nullptr);
  Expect("}}");
  const bool was_in_range = std::exchange(scope_.in_range, scope_.in_range || is_range);
  control.body = ParseBlock();
  scope_.in_range = was_in_range;

  const bool has_else = At("else", 1);
  if (has_else) at_ += 2;
  if (has_else && !is_range && At(keyword.text)) {
    StopIfTooDeep(++depth_, Peek().offset);
    control.otherwise.push_back(ParseControl(Take()));
    --depth_;
  } else {
    if (has_else) {
      Expect("}}");
      control.otherwise = ParseBlock();
    }
    ExpectEnd(keyword);
  }
  scope_.variables.resize(outer_variables);
  return control;
}

void Parser::ExpectEnd(const Token& keyword) {
  if (Take().kind == Token::Kind::kEnd) {
    Stop(keyword.offset, fmt::format("this \"{}\" has no {{{{ end }}}}", keyword.text));
  }
  Expect("end");
  Expect("}}");
}

Statement Parser::ParseCall(const Token& keyword) {
  Statement call{
      .kind = Statement::Kind::kCall, .offset = keyword.offset, .callee = ParseDefinitionName()};
  const bool defines = keyword.text == "block";
  if (defines || !At("}}")) call.expression = ParsePipeline();
  Expect("}}");
  if (defines) ParseDefinition(call.callee, keyword);
  return call;
}

size_t Parser::ParseDefinitionName() {
  if (Peek().kind != Token::Kind::kString) Expected("a template's name in quotes");
  const Token& name = Take();
  const auto [entry, added] = definition_named_.emplace(name.value, tree_.definitions.size());
  if (added) tree_.definitions.push_back({.name = name.value, .first_use = name.offset});
  return entry->second;
}

void Parser::ParseDefinition(size_t index, const Token& keyword) {
  Scope outer = std::exchange(scope_, {});
  Block body = ParseBlock();
  ExpectEnd(keyword);
  Definition& definition = tree_.definitions[index];
  if (IsBlank(definition.body)) {
    definition.body = std::move(body);
    definition.slot_count = scope_.slot_count;
    definition.defined = true;
  } else if (!IsBlank(body)) {
    Stop(keyword.offset,
         fmt::format("the template {} is defined twice", lang::Excerpt(definition.name)));
  }
  scope_ = std::move(outer);
}

}  // namespace kstage::gotemplate
