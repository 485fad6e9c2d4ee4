#pragma once

#include <string>
#include <string_view>

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

// Reads an IntegrationKit, which may be null.
class KitView {
 public:
  explicit KitView(Value kit = {}) : kit_(std::move(kit)) {}

  bool exists() const { return !kit_.is_null(); }
  ObjectKey key() const { return ObjectKey::Of(kit_); }
  std::string_view phase() const { return kit_["status"]["phase"].str(); }
  bool ready() const { return phase() == "Ready" && !image().str().empty(); }
  bool failed() const { return phase() == "Error"; }
  std::string_view failure() const { return kit_["status"]["failure"]["reason"].str(); }
  const Value& image() const { return kit_["status"]["image"]; }
  int64_t priority() const;
  // "jvm" or "native".
  Value mode() const;
  // As its labels give it.
  CamelRuntime runtime() const;
  // The folders of its artifacts, as a class path; null if it lists none.
  Value ClassPath() const;

  // Equal for kits that can stand in for each other, their sources aside. Null if it is not to be
  // shared.
  Value MatchKey() const;
  // False if it embeds sources, and those are others.
  bool FitsSourcesOf(const Blueprint& blueprint) const;

 private:
  const Value& label(std::string_view key) const { return kit_["metadata"]["labels"][key]; }

  Value kit_;
};

constexpr int64_t kJvmPriority = 1000;

// The kit that an Integration needs for one build mode, without a name.
Value KitManifest(const Blueprint& blueprint, const CamelRuntime& runtime, const Value& mode,
                  const Value& ns);

}  // namespace kstage::camel
