#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kube/label_selector.h"
#include "runtime/index.h"

namespace kstage::stand_ins {

// Finds the objects that a label selector selects, without a pass over their whole namespace.
class LabelIndex {
 public:
  using Entry = Index::Bucket::value_type;

  // The index holds each object's `projection`, which must have its `metadata.labels`; without one
  // it holds the object. With `filed`, it has only the objects of which that holds.
  explicit LabelIndex(std::shared_ptr<Collection> collection,
                      std::function<Value(const Value& object)> projection = nullptr,
                      std::function<bool(ObjectView object)> filed = nullptr);

  // By name, and valid until the reconciler returns. An empty selector selects all. The reader is
  // woken by changes to the objects that have the selector's rarest label.
  std::vector<const Entry*> Select(const Value& ns, const LabelSelector& selector, Reader& reader);

  // Whether nothing there has all of these labels, if that is plain at a glance. It subscribes too.
  bool SurelyLacks(const Value& ns, const Value& labels, Reader& reader);

 private:
  Index index_;
};

// A projection that has an object's labels alone.
Value LabelsOnly(const Value& object);

}  // namespace kstage::stand_ins
