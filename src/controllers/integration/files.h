#pragma once

#include <string>
#include <vector>

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

constexpr std::string_view kApplicationProperties = "/etc/camel/application.properties";
constexpr std::string_view kUserProperties = "/etc/camel/conf.d/user.properties";

// A file or folder of the container that comes from a ConfigMap or a Secret.
struct Mount {
  std::string path;
  Value name;
  Value key;  // Null for all keys, as a folder.
  bool secret = false;
  // If the ConfigMap is ours to make, its `data` or `binaryData`.
  Value content;
};

// The sources, properties and resources, and what the user mounts. No two have the same path.
std::vector<Mount> Mounts(const Blueprint& blueprint, Strategy strategy,
                          const CamelRuntime& runtime);

}  // namespace kstage::camel
