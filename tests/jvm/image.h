#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/files.h"
#include "value/value.h"

namespace kstage::testing {

// A Camel Quarkus application that Maven has built from a kit's dependencies alone.
class Image {
 public:
  // Blocks, and throws if the build fails. `own_routes` is YAML to be built in.
  Image(const Value& kit, std::string_view own_routes = "");

  // What is to be /deployments/dependencies.
  std::filesystem::path folder() const { return project_.path() / "target/quarkus-app"; }
  // For the kit's `status.artifacts`.
  Value Artifacts() const;

 private:
  ScratchFolder project_;
};

}  // namespace kstage::testing
