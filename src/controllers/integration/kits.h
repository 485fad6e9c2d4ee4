#pragma once

#include <vector>

#include "controllers/integration/kit.h"
#include "controllers/integration/platforms.h"

namespace kstage::camel {

// Hands new kits to the builder, and finds kits for Integrations.
class Kits {
 public:
  Kits(Runtime& runtime, const Settings& settings, Platforms& platforms,
       Prerequisites& prerequisites);

  KitView Get(const ObjectKey& key, Reader& reader) { return KitView(kits_->Get(key, reader)); }
  // The kits that have not failed and can stand in for `manifest`.
  std::vector<KitView> Matching(const Value& manifest, const Blueprint& blueprint, Reader& reader);
  // `manifest` under the name that all who want the same kit arrive at.
  Value Named(const Value& manifest, Reader& reader);

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  const Settings& settings_;
  Platforms& platforms_;
  Prerequisites& prerequisites_;
  std::shared_ptr<Collection> kits_;
  Index by_match_key_;
  Controller controller_;
  Trigger trigger_;
};

// Ready before unfinished, then by priority, then by name. It may stand for none.
KitView Best(const std::vector<KitView>& kits);

}  // namespace kstage::camel
