#include "local_cluster/component_flags.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace kstage {
namespace {

std::string FlagOfPatch(const Value& argument) {
  return fmt::format("--{}", absl::StripPrefix(argument["key"].str(), "--"));
}

}  // namespace

void UnsetFlag(Component& component, std::string_view flag) {
  std::erase_if(component.arguments, [&](std::string_view argument) {
    return argument.substr(0, argument.find('=')) == flag;
  });
}

void SetFlags(Component& component, std::initializer_list<std::string> arguments) {
  for (const std::string& argument : arguments) {
    UnsetFlag(component, argument.substr(0, argument.find('=')));
    component.arguments.push_back(argument);
  }
}

void ApplyPatches(const ClusterOptions& options, Component& component) {
  for (const Value& patch : options.patches) {
    if (patch["name"] != component.name) continue;
    for (const Value& argument : patch["extraArgs"].items()) {
      const std::string flag = FlagOfPatch(argument);
      if (argument["override"].boolean()) UnsetFlag(component, flag);
      component.arguments.push_back(
          argument["value"].is_null() ? flag : fmt::format("{}={}", flag, argument["value"].str()));
    }
    for (const Value& variable : patch["extraEnvs"].items()) {
      component.environment =
          component.environment.With(variable["name"].str(), variable["value"].str());
    }
  }
}

std::vector<std::string> PatchedValues(const ClusterOptions& options, std::string_view component,
                                       std::string_view flag) {
  Component patched{.name = std::string(component)};
  ApplyPatches(options, patched);
  std::vector<std::string> values;
  for (std::string_view argument : patched.arguments) {
    if (absl::ConsumePrefix(&argument, fmt::format("{}=", flag))) values.emplace_back(argument);
  }
  return values;
}

std::optional<std::string> PatchedValue(const ClusterOptions& options, std::string_view component,
                                        std::string_view flag) {
  const std::vector<std::string> values = PatchedValues(options, component, flag);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

// The first entry that names it decides, and otherwise "*" does.
bool RunsController(const ClusterOptions& options, std::string_view old_name,
                    std::string_view name) {
  if (!options.components.contains(kControllerManager)) return false;
  const std::vector<std::string> lists =
      PatchedValues(options, kControllerManager, "--controllers");
  bool by_default = lists.empty();
  for (const std::string& list : lists) {
    for (std::string_view entry : absl::StrSplit(list, ',')) {
      const bool off = absl::ConsumePrefix(&entry, "-");
      if (entry == old_name || entry == name) return !off;
      if (entry == "*") by_default = true;
    }
  }
  return by_default;
}

}  // namespace kstage
