#pragma once

#include "controllers/integration/api.h"
#include "controllers/integration/views.h"
#include "runtime/controller.h"
#include "runtime/index.h"
#include "runtime/trigger.h"

namespace kstage::camel {

// What others need of an IntegrationPlatform. It may stand for none.
class PlatformView {
 public:
  explicit PlatformView(Value summary = {}) : summary_(std::move(summary)) {}

  bool exists() const { return !summary_.is_null(); }
  bool ready() const { return summary_["ready"].boolean(); }
  const Value& name() const { return summary_["name"]; }
  const Value& ns() const { return summary_["namespace"]; }
  PlatformSpecView spec() const { return PlatformSpecView(summary_["spec"]); }

 private:
  Value summary_;
};

// Makes platforms Ready, and finds them for others.
class Platforms {
 public:
  Platforms(Runtime& runtime, const Settings& settings);

  // Each looks in the object's namespace, and then in the operator's.
  PlatformView Named(const Value& object, const Value& name, Reader& reader);
  // The one that the object names, or else any that is ours.
  PlatformView For(const Value& object, Reader& reader);

 private:
  PlatformView Search(const Value& object, const Value& name, Reader& reader);
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  const Settings& settings_;
  std::shared_ptr<Collection> platforms_;
  // Under [namespace, name]; and if it is ours, under [namespace, null].
  Index index_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::camel
