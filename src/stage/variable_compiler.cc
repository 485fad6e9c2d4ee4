#include "stage/variable_compiler.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace kstage::stage {
namespace {

constexpr int kLongestChainOfDefinitions = 100;

bool IsWordLetter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

void CheckName(const Cursor& at, absl::flat_hash_set<std::string_view>& seen) {
  const std::string_view name = at.value().str();
  if (name.empty() || absl::ascii_isdigit(name[0]) || !std::ranges::all_of(name, IsWordLetter)) {
    at.Error(fmt::format("\"{}\" is not an identifier", name),
             "use letters, digits and underscores");
  } else if (!seen.insert(name).second) {
    at.Error(fmt::format("the name \"{}\" is used twice", name));
  }
}

class VariableCompiler {
 public:
  VariableCompiler(const Cursor& spec, CelScope& scope, Stage& stage)
      : definitions_(spec["definitions"].items()), scope_(scope), stage_(stage) {
    for (const Cursor& item : definitions_) unused_.emplace(item.value()["name"].str(), &item);
    for (const Value& own : spec.value()["variables"].items()) unused_.erase(own["name"].str());
  }

  void Add(const Cursor& item, int depth) {
    AddDefinitionsNamedIn(item.value()["expression"], depth);
    absl::flat_hash_set<std::string_view> seen;
    for (const Cursor& parameter : item["parameters"].items()) CheckName(parameter, seen);
    std::optional<Variable> variable = scope_.CompileVariable(item);
    if (!variable) return scope_.DeclareBroken(item["name"].text(), !seen.empty());
    variable->is_definition = depth > 0;
    scope_.Declare(stage_.variables.emplace_back(*std::move(variable)));
  }

  // In any text inside `field`, as CEL or as a template names them.
  void AddDefinitionsNamedIn(const Value& field, int depth) {
    if (unused_.empty()) return;
    for (const auto inner : {field.items(), field.values()}) {
      for (const Value& value : inner) AddDefinitionsNamedIn(value, depth);
    }
    const std::string_view text = field.str();
    for (const std::string_view lead : {"vars.", "var \""}) {
      for (size_t at = text.find(lead); at != std::string_view::npos;
           at = text.find(lead, at + 1)) {
        const std::string_view rest = text.substr(at + lead.size());
        AddDefinition({rest.begin(), std::ranges::find_if_not(rest, IsWordLetter)}, depth + 1);
      }
    }
  }

 private:
  // One that leads back to itself finds itself unknown.
  void AddDefinition(std::string_view name, int depth) {
    const auto found = unused_.extract(name);
    if (!found) return;
    const Cursor& item = *found.mapped();
    if (depth <= kLongestChainOfDefinitions) return Add(item, depth);
    item["name"].Error(
        fmt::format("definitions use one another more than {} deep", kLongestChainOfDefinitions));
    scope_.DeclareBroken(item["name"].text(), !item.value()["parameters"].empty());
  }

  std::vector<Cursor> definitions_;
  absl::flat_hash_map<std::string_view, const Cursor*> unused_;
  CelScope& scope_;
  Stage& stage_;
};

}  // namespace

void CompileVariables(const Cursor& spec, CelScope& scope, Stage& stage) {
  CheckNames(spec["variables"]);
  CheckNames(spec["definitions"]);
  VariableCompiler compiler(spec, scope, stage);
  for (const Cursor& item : spec["variables"].items()) compiler.Add(item, 0);
  compiler.AddDefinitionsNamedIn(spec.value().Without("definitions"), 0);
}

void CheckNames(const Cursor& list) {
  absl::flat_hash_set<std::string_view> seen;
  for (const Cursor& item : list.items()) {
    if (const Cursor name = item["name"]; name.present()) CheckName(name, seen);
  }
}

}  // namespace kstage::stage
