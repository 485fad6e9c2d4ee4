#pragma once

#include <memory>
#include <string_view>

#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Keeps the ServiceAccount "default" and the ConfigMap "kube-root-ca.crt" in each namespace.
class NamespaceDefaults {
 public:
  // Without a `root_authority` there is no ConfigMap.
  NamespaceDefaults(Runtime& runtime, std::string_view root_authority);

 private:
  Plan Reconcile(const Visit& visit);

  // What the ConfigMap holds, or null.
  Value bundle_;
  std::shared_ptr<Collection> namespaces_;
  std::shared_ptr<Collection> accounts_;
  std::shared_ptr<Collection> bundles_;
  Prerequisites listed_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
