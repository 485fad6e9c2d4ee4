#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "local_cluster/release.h"
#include "value/document.h"

namespace kstage {

// A field of KwokctlConfiguration's `options`.
struct ClusterOption {
  enum class Type { kSwitch, kText, kCount, kNumber, kList };
  enum class Support {
    kFull,
    kIgnored,  // With a warning.
    kRefused,  // Unless it is zero or false.
  };

  std::string key;
  Type type = Type::kText;
  std::string flag;      // Empty if it has none.
  std::string variable;  // Likewise.
  // What it does, or why it is ignored or refused.
  std::string help;
  Support support = Support::kFull;
};

std::vector<ClusterOption> ClusterOptionTable();

// What the user has asked of a cluster, with defaults, and checked.
struct ClusterOptions {
  // By the keys of the table.
  Value values;
  // Those that are processes.
  std::set<std::string, std::less<>> components;
  // In an embedded cluster, those whose work its API server's process does.
  std::set<std::string, std::less<>> built_in;
  // Whether the user has named a runtime, rather than take the default.
  bool names_runtime = false;
  // Whether the kubelet stands in for metrics-server.
  bool metrics_api = true;
  // Whether the user has also asked for that by name, as kwokctl needs it.
  bool names_metrics_server = false;
  // The version that is asked for, if any.
  std::optional<Release> kubernetes;
  // As in KwokctlConfiguration's `componentsPatches`.
  std::vector<Value> patches;

  bool embedded() const { return values["runtime"] == "embedded"; }
  bool has(std::string_view component) const {
    return components.contains(component) || built_in.contains(component);
  }
  const Value& operator[](std::string_view key) const { return values[key]; }
  std::string text(std::string_view key) const { return std::string(values[key].str()); }
};

// Lays the KWOK_ variables over the KwokctlConfigurations, and the flags over both. Beside the keys
// of the table, `flags` may have "extraArgs". The result is of use only if there is no error.
ClusterOptions ReadClusterOptions(std::span<const Document> documents, const Value& flags,
                                  Diagnostics& diagnostics);

// The documents as one configuration: KwokctlConfigurations are merged into one, which also has the
// variables and the defaults, and so are KwokConfigurations. The others follow as they are.
std::vector<Value> MergedConfiguration(std::span<const Document> documents,
                                       Diagnostics& diagnostics);

}  // namespace kstage
