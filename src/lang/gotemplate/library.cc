#include "lang/gotemplate/library.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "lang/gotemplate/print.h"

namespace kstage::gotemplate {
namespace {

using Kind = Datum::Kind;
using Index = std::map<std::string, NamedFunction, std::less<>>;

std::string MustName(std::string_view name) {
  if (name.contains('_')) return "must_" + std::string(name);
  return "must" + (absl::ascii_toupper(name[0]) + std::string(name.substr(1)));
}

const Index& AllFunctions() {
  static const Index kIndex = [] {
    Index index;
    for (const FunctionTable table :
         {BuiltinFunctions(), KwokFunctions(), StringFunctions(), WordFunctions(),
          NumberFunctions(), LogicFunctions(), ListFunctions(), DictFunctions(), RegexFunctions(),
          RandomFunctions(), EncodingFunctions(), DateFunctions(), PathFunctions(), UrlFunctions(),
          VersionFunctions(), EnvironmentFunctions()}) {
      for (const Function& function : table) {
        index[std::string(function.name)] = {&function};
        if (function.traits & Function::kMust) index[MustName(function.name)] = {&function, true};
      }
    }
    return index;
  }();
  return kIndex;
}

std::string_view Letters(std::string_view signature) {
  return signature.substr(0, signature.find_first_of("*?"));
}

// Converts `arg` where that loses nothing. Returns what was needed if it does not fit.
std::string_view Conform(char letter, Datum& arg, Context& context) {
  switch (letter) {
    case 'b':
      return arg.is(Kind::kBool) ? "" : "true or false";
    case 'i':
      if (arg.is_integer()) return "";
      if (!arg.is_numeric() || std::fmod(arg.number(), 1) != 0 ||
          std::abs(arg.number()) >= 0x1p63) {
        return "an integer";
      }
      arg = Datum::Int(static_cast<int64_t>(arg.number()));
      return "";
    case 'f':
      return arg.is_numeric() ? "" : "a number";
    case 's':
    case 'r':
      if (arg.is(Kind::kNumber)) arg = context.String(ToText(arg, context));
      return arg.is_string() ? "" : "a string";
    case 'l':
      return arg.is_list() ? "" : "a list";
    case 'd':
      return arg.is_dict() || arg.is_absent() ? "" : "a dict";
    case 't':
      return arg.is(Kind::kTime) ? "" : "a time";
    case 'v':
      return arg.is(Kind::kVersion) ? "" : "a version";
    default:
      return "";
  }
}

char ReceiverLetter(const Datum& receiver) {
  if (receiver.flavor() == Datum::Flavor::kDuration) return 'D';
  if (receiver.is(Kind::kTime)) return 't';
  if (receiver.is(Kind::kVersion)) return 'v';
  return receiver.is(Kind::kNumber) ? 'n' : '-';
}

}  // namespace

size_t Function::min_args() const {
  return Letters(signature) == signature ? signature.size() : signature.size() - 2;
}

size_t Function::max_args() const {
  return signature.ends_with('*') ? SIZE_MAX : Letters(signature).size();
}

Datum Function::Invoke(std::span<Datum> args, Context& context, bool strict,
                       const lang::Regex* regex) const {
  const std::string_view letters = Letters(signature);
  size_t steps = 1 + args.size();
  for (size_t i = 0; i < args.size(); ++i) {
    Datum& arg = args[i];
    const std::string_view needed = Conform(letters[std::min(i, letters.size() - 1)], arg, context);
    if (!needed.empty()) {
      return context.Fail("argument {} must be {}, but is {}", i + 1, needed,
                          arg.is_absent() ? "missing or null" : arg.type_name());
    }
    if ((traits & kCheap) == 0) steps += arg.size() + arg.str().size() / kBytesPerStep;
  }
  return context.Spend(steps) ? call({args, context, strict, regex}) : Datum();
}

NamedFunction FindFunction(std::string_view name) {
  const auto found = AllFunctions().find(name);
  return found == AllFunctions().end() ? NamedFunction() : found->second;
}

const Function* FindMethod(const Datum& receiver, std::string_view name) {
  const char letter = ReceiverLetter(receiver);
  for (const FunctionTable table : {NumberMethods(), DateMethods(), VersionMethods()}) {
    for (const Function& method : table) {
      if (method.signature[0] == letter && method.name == name) return &method;
    }
  }
  return nullptr;
}

std::vector<std::string_view> FunctionNames() {
  std::vector<std::string_view> names;
  for (const auto& [name, function] : AllFunctions()) names.emplace_back(name);
  return names;
}

bool IsCryptoFunction(std::string_view name) {
  constexpr std::string_view kNames[] = {"bcrypt",
                                         "htpasswd",
                                         "derivePassword",
                                         "encryptAES",
                                         "decryptAES",
                                         "genPrivateKey",
                                         "buildCustomCert",
                                         "genCA",
                                         "genCAWithKey",
                                         "genSelfSignedCert",
                                         "genSelfSignedCertWithKey",
                                         "genSignedCert",
                                         "genSignedCertWithKey"};
  return std::ranges::contains(kNames, name);
}

}  // namespace kstage::gotemplate
