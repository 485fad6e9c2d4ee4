#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "local_cluster/cluster_folder.h"
#include "local_cluster/cluster_options.h"

namespace kstage {

// A flag is named with its dashes.
void UnsetFlag(Component& component, std::string_view flag);
// Each argument replaces those of its flag.
void SetFlags(Component& component, std::initializer_list<std::string> arguments);

// Adds the arguments and variables of the user's `componentsPatches` and --extra-args.
void ApplyPatches(const ClusterOptions& options, Component& component);
// The values that those give a flag, in order.
std::vector<std::string> PatchedValues(const ClusterOptions& options, std::string_view component,
                                       std::string_view flag);
// The last of them, which is the one that counts for most flags.
std::optional<std::string> PatchedValue(const ClusterOptions& options, std::string_view component,
                                        std::string_view flag);

// Whether the cluster has a controller manager that runs this controller. It has two names: the
// first is the older, such as "serviceaccount".
bool RunsController(const ClusterOptions& options, std::string_view old_name,
                    std::string_view name);
inline bool MakesAccounts(const ClusterOptions& options) {
  return RunsController(options, "serviceaccount", "serviceaccount-controller");
}

}  // namespace kstage
