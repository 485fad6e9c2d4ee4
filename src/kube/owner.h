#pragma once

#include <string_view>

#include "kube/kind.h"
#include "value/value.h"

namespace kstage {

// Reads an entry of `metadata.ownerReferences`, which may be absent.
class OwnerView {
 public:
  explicit OwnerView(const Value& reference) : reference_(reference) {}

  bool exists() const { return !reference_.is_null(); }
  // Whether the owner is of this kind, in whichever version.
  bool is(const KindRef& other) const { return kind() == other.kind && group() == other.group(); }

  std::string_view group() const { return GroupOf(reference_["apiVersion"].str()); }
  std::string_view kind() const { return reference_["kind"].str(); }
  std::string_view name() const { return reference_["name"].str(); }
  const Value& uid() const { return reference_["uid"]; }
  bool controls() const { return reference_["controller"].boolean(); }
  bool blocks_deletion() const { return reference_["blockOwnerDeletion"].boolean(); }

  const Value& value() const { return reference_; }

 private:
  const Value& reference_;
};

enum class Ownership {
  kOwner,
  kController,
  // A controller whose deletion in the foreground waits for the dependent.
  kBlockingController,
};

// The entry of a dependent's `metadata.ownerReferences` that names `owner`.
Value OwnerReference(const Value& owner, Ownership ownership);

}  // namespace kstage
