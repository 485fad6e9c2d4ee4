#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/integration/blueprint.h"
#include "controllers/integration/traits.h"

namespace kstage::camel {

// Reads an IntegrationKit, which may be null.
class KitView {
 public:
  explicit KitView(Value kit = {}) : kit_(std::move(kit)) {}

  bool exists() const { return !kit_.is_null(); }
  ObjectKey key() const { return ObjectKey::Of(kit_); }
  // The image that it is made from, if it needs no build; or else null.
  Value given_image() const { return FirstOf({view().spec()["image"]}); }
  // In normal form.
  Value traits() const { return WithTraits({}, view().spec()["traits"]); }

  bool ready() const { return status().phase() == "Ready" && !image().str().empty(); }
  bool failed() const { return status().phase() == "Error"; }
  std::string_view failure() const { return view().status()["failure"]["reason"].str(); }
  const Value& image() const { return status().image(); }
  int64_t priority() const;
  // "jvm" or "native".
  Value mode() const;
  // As its labels give it.
  CamelRuntime runtime() const;
  // The folders of its artifacts, as a class path; null if it lists none.
  Value ClassPath() const;
  // The program of a native kit, if its artifacts name one; or else null.
  Value Runner() const;
  bool has_configuration() const { return !view().spec()["configuration"].empty(); }

  // Equal for kits that can stand in for each other, their sources aside. Null if it is not to be
  // shared.
  Value MatchKey() const;
  // The texts of the sources that are built into it, as a sorted set.
  Value SourceTexts() const;
  // Whether it holds the sources that `wanted` does, or, if those are none, all of the
  // Integration's.
  bool FitsSourcesOf(const KitView& wanted, const Blueprint& blueprint) const;

 private:
  ObjectView view() const { return ObjectView(kit_); }
  StatusView status() const { return StatusView(view().status()); }
  const Value& label(std::string_view key) const { return view().labels()[key]; }
  const Value& dependencies() const { return view().spec()["dependencies"]; }
  std::span<const Value> sources() const { return view().spec()["sources"].items(); }
  // Where its artifacts are in the image.
  std::vector<std::string_view> targets() const;

  Value kit_;
};

constexpr int64_t kJvmPriority = 1000;

// The kit that an Integration needs for one build mode, without a name. The runtime and the
// dependencies are those of the status.
Value KitManifest(const Blueprint& blueprint, Strategy strategy, StatusView status,
                  const Value& mode, const Value& ns);

}  // namespace kstage::camel
