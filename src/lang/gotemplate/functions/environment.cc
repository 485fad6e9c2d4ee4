#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdlib>

#include "lang/gotemplate/library.h"
#include "lang/gotemplate/template.h"
#include "net/host_resolver.h"

namespace kstage::gotemplate {
namespace {

std::string_view Variable(std::string_view name) {
  const char* value = std::getenv(std::string(name).c_str());
  return value == nullptr ? "" : value;
}

// Fills in $NAME and ${NAME}.
Datum Expand(const Args& a) {
  std::string_view rest = a[0].str();
  std::string out;
  while (rest.contains('$') && a.context.AllowsText(out.size()) && a.context.Spend(1)) {
    const size_t dollar = rest.find('$');
    out += rest.substr(0, dollar);
    rest.remove_prefix(dollar + 1);
    const bool braced = rest.starts_with('{');
    if (braced) rest.remove_prefix(1);
    const std::string_view name(rest.begin(), std::ranges::find_if(rest, [&](char c) {
                                  return braced ? c == '}' : !absl::ascii_isalnum(c) && c != '_';
                                }));
    out += name.empty() && !braced ? "$" : Variable(name);
    rest.remove_prefix(std::min(name.size() + (braced ? 1 : 0), rest.size()));
  }
  return a.String(out.append(rest));
}

Datum HostAddress(const Args& a) {
  constexpr int64_t kStepsPerName = 1000;
  if (!a.context.Spend(kStepsPerName)) return {};
  const Result<std::string> address =
      a.context.resolver().Resolve(std::string(a[0].str()), a.context.host().Now());
  return address ? a.String(*address) : a.context.Fail("{}", address.error().message);
}

constexpr Function kEnvironmentFunctions[] = {
    {"env", "s", [](const Args& a) { return a.String(Variable(a[0].str())); },
     Function::kReadsEnvironment},
    {"expandenv", "s", Expand, Function::kReadsEnvironment},
    {"getHostByName", "s", HostAddress, Function::kReadsEnvironment},
};

}  // namespace

FunctionTable EnvironmentFunctions() { return kEnvironmentFunctions; }

}  // namespace kstage::gotemplate
