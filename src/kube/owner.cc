#include "kube/owner.h"

#include "kube/object.h"

namespace kstage {

Value OwnerReference(const Value& owner, Ownership ownership) {
  const ObjectView view(owner);
  Value reference = Value::Object({{"apiVersion", view.api_version()},
                                   {"kind", view.kind()},
                                   {"name", view.name()},
                                   {"uid", view.uid()}});
  if (ownership != Ownership::kOwner) reference = reference.With("controller", true);
  if (ownership != Ownership::kBlockingController) return reference;
  return reference.With("blockOwnerDeletion", true);
}

}  // namespace kstage
