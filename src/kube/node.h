#pragma once

#include <string_view>

#include "kube/object.h"

namespace kstage {

class NodeView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool cordoned() const { return spec()["unschedulable"].boolean(); }
  // Read each with TaintView.
  const Value& taints() const { return spec()["taints"]; }
  const Value& allocatable() const { return status()["allocatable"]; }
};

// Reads an item of a node's `spec.taints`.
class TaintView {
 public:
  explicit TaintView(const Value& taint) : taint_(taint) {}

  std::string_view key() const { return taint_["key"].str(); }
  std::string_view effect() const { return taint_["effect"].str(); }
  // `tolerations` are those of a pod.
  bool IsToleratedBy(const Value& tolerations) const;

 private:
  const Value& taint_;
};

}  // namespace kstage
