#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "lang/gotemplate/lexer.h"
#include "lang/gotemplate/template.h"
#include "lang/gotemplate/tree.h"

namespace kstage::gotemplate {

// Fills a Tree from the tokens of its source, and resolves variables and functions on the way.
// After the first error it sees only the end of the text, and so unwinds by itself.
class Parser {
 public:
  Parser(std::vector<Token> tokens, std::span<const HostFunction> host_functions,
         CompileOptions options, Tree& tree)
      : tokens_(std::move(tokens)),
        host_functions_(host_functions),
        options_(options),
        tree_(tree) {}

  Result<> Run();

 private:
  // What is in force inside one definition.
  struct Scope {
    std::vector<std::pair<std::string_view, size_t>> variables = {{"$", 0}};
    size_t slot_count = 1;
    bool in_range = false;
    // The slots that may hold a dict from outside, and those that `set` or `unset` is applied to.
    std::set<size_t> may_borrow = {0};
    std::set<size_t> changed;
  };

  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  // For a symbol or a word.
  bool At(std::string_view text, size_t ahead = 0) const;
  bool Accept(std::string_view text);
  void Expect(std::string_view text);
  void Expected(std::string_view what);
  void Stop(size_t offset, std::string message);
  void StopIfTooDeep(size_t depth, size_t offset);

  // Stops before `else`, before `end`, or at the end of the text.
  Block ParseBlock();
  void ParseAction(Block& block);
  Statement ParseControl(const Token& keyword);
  void ExpectEnd(const Token& keyword);
  Statement ParseCall(const Token& keyword);
  size_t ParseDefinitionName();
  void ParseDefinition(size_t index, const Token& keyword);

  // With `variables`, it may set two, and leaves the setting to the caller.
  Expression ParsePipeline(std::vector<size_t>* variables = nullptr);
  Expression ParseCommands();
  Expression ParseCommand(std::optional<Expression> piped);
  Expression ParseOperand();
  Expression ParseTerm();
  Expression ParseConstant(const Token& token);
  Expression ResolveFunction(const Token& word);
  void CheckCall(Expression& call);
  void NoteChange(const Expression& call);
  void NoteAssignment(size_t slot, bool own_dict);
  size_t FindVariable(const Token& variable);
  void Adopt(Expression& parent, Expression arg);

  std::vector<Token> tokens_;
  std::span<const HostFunction> host_functions_;
  CompileOptions options_;
  Tree& tree_;
  std::map<std::string, size_t> definition_named_;
  size_t at_ = 0;
  size_t depth_ = 0;
  Scope scope_;
  std::optional<Error> error_;
};

}  // namespace kstage::gotemplate
