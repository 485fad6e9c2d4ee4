#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/kind.h"
#include "schema/type.h"

namespace kstage {

// What discovery says about a kind.
struct Resource {
  std::string api_version;
  std::string kind;
  std::string plural;
  bool namespaced = false;
  bool listable = true;
  bool watchable = true;
  bool has_status = false;
  bool has_scale = false;
  std::vector<std::string> short_names;

  bool operator==(const Resource&) const = default;
  KindRef ref() const { return {api_version, kind}; }
};

}  // namespace kstage
