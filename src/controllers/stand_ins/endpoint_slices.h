#pragma once

#include <memory>
#include <vector>

#include "controllers/stand_ins/label_index.h"
#include "controllers/stand_ins/pass_pacer.h"
#include "runtime/controller.h"
#include "runtime/derived.h"
#include "runtime/index.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Keeps the EndpointSlices of each Service that has a selector. For OnDemand.
class EndpointSlices {
 public:
  static inline const KindRef& kKind = kService;
  static bool Concerns(const Value& service);
  static std::vector<KindRef> Needs();

  explicit EndpointSlices(Runtime& runtime);

 private:
  Plan Reconcile(const Visit& visit);

  std::shared_ptr<Collection> services_;
  Index slices_;
  // Each node's zone, or "".
  Derived zones_;
  // What a Service reads of each pod that has an address.
  Derived backends_;
  LabelIndex backends_by_label_;
  PassPacer pacer_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
