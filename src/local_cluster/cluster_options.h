#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  std::set<std::string, std::less<>> components;
  // Whether the kubelet stands in for metrics-server.
  bool metrics_api = true;
  // As in KwokctlConfiguration's `componentsPatches`.
  std::vector<Value> patches;

  const Value& operator[](std::string_view key) const { return values[key]; }
  std::string text(std::string_view key) const { return std::string(values[key].str()); }
};

// Lays the KWOK_ variables over the KwokctlConfigurations, and the flags over both. Beside the keys
// of the table, `flags` may have "extraArgs". The result is of use only if there is no error.
ClusterOptions ReadClusterOptions(std::span<const Document> documents, const Value& flags,
                                  Diagnostics& diagnostics);

}  // namespace kstage
