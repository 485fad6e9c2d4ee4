#pragma once

#include <string>
#include <vector>

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

constexpr std::string_view kApplicationProperties = "/etc/camel/application.properties";
constexpr std::string_view kUserProperties = "/etc/camel/conf.d/user.properties";
constexpr std::string_view kConfigFolder = "/etc/camel/conf.d";
constexpr std::string_view kResourceFolder = "/etc/camel/resources.d";

// A file or folder of the container that comes from a ConfigMap or a Secret.
struct Mount {
  std::string path;
  Value name;
  Value key;  // Null for a folder.
  // The keys in a folder; null for all.
  Value only;
  bool secret = false;
  // If the ConfigMap is ours to make, its `data` or `binaryData`.
  Value content;
};

struct MountList {
  // No two have the same path.
  std::vector<Mount> all;
  // Paths that a later mount wanted too, in vain.
  std::vector<std::string> contested;
};

// The sources, properties and resources, and what the user mounts.
MountList Mounts(const Blueprint& blueprint, Strategy strategy, StatusView status);

}  // namespace kstage::camel
