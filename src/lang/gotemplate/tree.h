#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/gotemplate/datum.h"
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/template.h"
#include "lang/ration.h"
#include "lang/text/regex.h"
#include "net/host_resolver.h"

namespace kstage::gotemplate {

// A pipeline, or a part of one. `a | f b` is held as the call f(b, a).
struct Expression {
  enum class Kind {
    kConstant,
    kDot,
    kVariable,  // The variable in slot `index`.
    kAssign,    // Gives args[0] to that variable.
    kGroup,     // (args[0])
    kField,     // args[0].name, which may be a method with further arguments.
    kLibraryCall,
    kHostCall,  // The host function number `index`.
    kAnd,
    kOr,
  };

  Kind kind = Kind::kConstant;
  size_t offset = 0;
  // Of a field or a function. For a string constant, what `constant` points into.
  Value name;
  Datum constant;
  size_t index = 0;
  NamedFunction callee;
  std::optional<lang::Regex> regex;
  std::vector<Expression> args;
  // The last argument came through a pipe, and so is evaluated first.
  bool piped = false;
  size_t height = 1;
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind { kText, kPrint, kEvaluate, kIf, kWith, kRange, kBreak, kContinue, kCall };

  Kind kind = Kind::kText;
  size_t offset = 0;
  std::string_view text;
  Expression expression;
  // The slots that a range sets: none, the element's, or the key's and the element's.
  std::vector<size_t> variables;
  // Of a call: a position in Tree::definitions.
  size_t callee = 0;
  Block body;
  Block otherwise;
};

struct Definition {
  std::string name;
  Block body;
  // The first slot is `$`.
  size_t slot_count = 1;
  bool defined = false;
  size_t first_use = 0;
};

struct Tree {
  std::string source;
  // The first is the template itself.
  std::vector<Definition> definitions;
  std::vector<FunctionUse> uses;
  // Whether it may change a dict of the dot or from the host, which must then be copied.
  bool changes_dicts = false;

  // What lasts from one rendering to the next.
  mutable lang::Ration ration;
  mutable HostResolver resolver;
};

}  // namespace kstage::gotemplate
