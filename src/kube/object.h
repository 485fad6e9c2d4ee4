#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "kube/condition.h"
#include "kube/kind.h"
#include "kube/owner.h"
#include "value/value.h"

namespace kstage {

// Names an object among those of its kind. Keys sort by namespace, then name.
struct ObjectKey {
  Value ns;  // A string; empty for a kind without namespaces.
  Value name;

  ObjectKey() = default;
  ObjectKey(std::string_view ns, std::string_view name) : ns(ns), name(name) {}
  static ObjectKey Of(const Value& object);

  // "namespace/name", or "name".
  std::string ToString() const;

  bool operator==(const ObjectKey&) const = default;
  bool operator<(const ObjectKey& other) const {
    return ns == other.ns ? name.str() < other.name.str() : ns.str() < other.ns.str();
  }
  template <typename H>
  friend H AbslHashValue(H state, const ObjectKey& key) {
    return H::combine(std::move(state), key.ns, key.name);
  }
};

// Reads the fields that all Kubernetes objects have. The object may be null, and must outlive the
// view.
class ObjectView {
 public:
  explicit ObjectView(const Value& object) : object_(object), metadata_(object["metadata"]) {}

  bool exists() const { return !object_.is_null(); }
  std::string_view api_version() const { return object_["apiVersion"].str(); }
  std::string_view kind() const { return object_["kind"].str(); }
  std::string_view name() const { return metadata_["name"].str(); }
  std::string_view ns() const { return metadata_["namespace"].str(); }
  ObjectKey key() const { return ObjectKey::Of(object_); }
  const Value& uid() const { return metadata_["uid"]; }
  const Value& resource_version() const { return metadata_["resourceVersion"]; }
  const Value& generation() const { return metadata_["generation"]; }
  const Value& observed_generation() const { return status()["observedGeneration"]; }
  // The epoch, if it has no such time.
  Time created() const;
  bool terminating() const { return !metadata_["deletionTimestamp"].is_null(); }

  const Value& labels() const { return metadata_["labels"]; }
  const Value& annotations() const { return metadata_["annotations"]; }
  // Empty if absent.
  std::string_view label(std::string_view key) const { return labels()[key].str(); }
  std::string_view annotation(std::string_view key) const { return annotations()[key].str(); }

  std::span<const Value> finalizers() const { return metadata_["finalizers"].items(); }
  bool has_finalizer(std::string_view finalizer) const;
  // Read each with OwnerView.
  std::span<const Value> owners() const { return metadata_["ownerReferences"].items(); }
  // The owner that has `controller: true`.
  OwnerView controller() const;

  const Value& conditions() const { return status()["conditions"]; }
  ConditionView condition(std::string_view type) const {
    return ConditionView::In(conditions(), type);
  }
  ConditionView readiness() const { return condition("Ready"); }
  bool ready() const { return readiness().is_true(); }

  const Value& object() const { return object_; }
  const Value& metadata() const { return metadata_; }
  const Value& spec() const { return object_["spec"]; }
  const Value& status() const { return object_["status"]; }

  // "Pod default/web"
  std::string Describe() const;

 private:
  const Value& object_;
  const Value& metadata_;
};

// The first item of a list whose `field` is `wanted`, or null. Kubernetes' lists are keyed so.
const Value& FindBy(std::span<const Value> items, std::string_view field, const Value& wanted);

}  // namespace kstage
