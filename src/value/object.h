#pragma once

#include <span>
#include <string>
#include <string_view>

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

// Reads the fields that all Kubernetes objects have. The object must outlive the view.
class ObjectView {
 public:
  explicit ObjectView(const Value& object) : object_(object), metadata_(object["metadata"]) {}

  std::string_view api_version() const { return object_["apiVersion"].str(); }
  std::string_view kind() const { return object_["kind"].str(); }
  std::string_view name() const { return metadata_["name"].str(); }
  std::string_view ns() const { return metadata_["namespace"].str(); }
  const Value& uid() const { return metadata_["uid"]; }
  const Value& resource_version() const { return metadata_["resourceVersion"]; }
  const Value& labels() const { return metadata_["labels"]; }
  const Value& annotations() const { return metadata_["annotations"]; }
  std::span<const Value> finalizers() const { return metadata_["finalizers"].items(); }
  std::span<const Value> owners() const { return metadata_["ownerReferences"].items(); }
  bool terminating() const { return !metadata_["deletionTimestamp"].is_null(); }

  const Value& metadata() const { return metadata_; }
  const Value& spec() const { return object_["spec"]; }
  const Value& status() const { return object_["status"]; }

  // The entry of status.conditions with this type, or null.
  const Value& condition(std::string_view type) const;

  // "Pod default/web"
  std::string Describe() const;

 private:
  const Value& object_;
  const Value& metadata_;
};

}  // namespace kstage
