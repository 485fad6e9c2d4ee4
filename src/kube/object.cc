#include "kube/object.h"

#include <fmt/format.h>

#include <algorithm>

namespace kstage {

ObjectKey ObjectKey::Of(const Value& object) {
  static const Value kEmpty("");
  const Value& metadata = object["metadata"];
  const Value& ns = metadata["namespace"];
  const Value& name = metadata["name"];
  ObjectKey key;
  key.ns = ns.is_string() ? ns : kEmpty;
  key.name = name.is_string() ? name : kEmpty;
  return key;
}

std::string ObjectKey::ToString() const {
  return ns.str().empty() ? std::string(name.str()) : fmt::format("{}/{}", ns.str(), name.str());
}

Time ObjectView::created() const {
  return ParseTime(metadata_["creationTimestamp"].str()).value_or(Time());
}

bool ObjectView::has_finalizer(std::string_view finalizer) const {
  return std::ranges::contains(finalizers(), finalizer, &Value::str);
}

OwnerView ObjectView::controller() const {
  for (const Value& owner : owners()) {
    if (OwnerView(owner).controls()) return OwnerView(owner);
  }
  return OwnerView(Value::Null());
}

std::string ObjectView::Describe() const {
  return fmt::format("{} {}", kind(), ObjectKey::Of(object_).ToString());
}

const Value& FindBy(std::span<const Value> items, std::string_view field, const Value& wanted) {
  for (const Value& item : items) {
    if (item[field] == wanted) return item;
  }
  return Value::Null();
}

}  // namespace kstage
