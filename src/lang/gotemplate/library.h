#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "lang/gotemplate/context.h"
#include "lang/gotemplate/datum.h"
#include "lang/text/regex.h"

namespace kstage::gotemplate {

// The arguments of one call, which fit its signature.
struct Args {
  std::span<const Datum> all;
  Context& context;
  // Called by its `must` name: what would be passed over in silence is an error.
  bool strict = false;
  // The first argument, if the signature marks it as a regular expression and it is constant.
  const lang::Regex* regex = nullptr;

  const Datum& operator[](size_t index) const { return all[index]; }
  size_t size() const { return all.size(); }
  Datum String(std::string_view text) const { return context.String(text); }
};

struct Function {
  enum Traits : unsigned {
    kMust = 1,   // `toDate` is also `mustToDate`, and `date_modify` also `must_date_modify`.
    kCheap = 2,  // Its work does not grow with its arguments.
    kChangesDicts = 4,
    kReadsEnvironment = 8,
  };

  std::string_view name;
  // A letter for each argument. After the last, * means any number of it, and ? at most one.
  //   a any   b bool   i int   f float   s string   r regular expression   l list
  //   d dict or nothing   t time   D duration   v version   n number from an object
  std::string_view signature;
  // Fails through the Context.
  Datum (*call)(const Args& args);
  unsigned traits = 0;

  size_t min_args() const;
  size_t max_args() const;
  // Converts the arguments to fit the signature, pays for them, and calls.
  Datum Invoke(std::span<Datum> args, Context& context, bool strict = false,
               const lang::Regex* regex = nullptr) const;
};

struct NamedFunction {
  const Function* function = nullptr;
  bool strict = false;
};

// The function is null if there is none of that name.
NamedFunction FindFunction(std::string_view name);
// The receiver is the first argument. Null if there is none.
const Function* FindMethod(const Datum& receiver, std::string_view name);
std::vector<std::string_view> FunctionNames();
// One of sprig's functions for keys, certificates and passwords, which are not provided.
bool IsCryptoFunction(std::string_view name);

using FunctionTable = std::span<const Function>;

FunctionTable BuiltinFunctions();
FunctionTable KwokFunctions();
FunctionTable StringFunctions();
FunctionTable WordFunctions();
FunctionTable NumberFunctions();
FunctionTable LogicFunctions();
FunctionTable ListFunctions();
FunctionTable DictFunctions();
FunctionTable RegexFunctions();
FunctionTable RandomFunctions();
FunctionTable EncodingFunctions();
FunctionTable DateFunctions();
FunctionTable PathFunctions();
FunctionTable UrlFunctions();
FunctionTable VersionFunctions();
FunctionTable EnvironmentFunctions();

FunctionTable NumberMethods();
FunctionTable DateMethods();
FunctionTable VersionMethods();

}  // namespace kstage::gotemplate
