#include "value/object.h"

#include <fmt/format.h>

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

const Value& ObjectView::condition(std::string_view type) const {
  for (const Value& condition : status()["conditions"].items()) {
    if (condition["type"].str() == type) return condition;
  }
  return Value::Null();
}

std::string ObjectView::Describe() const {
  return fmt::format("{} {}", kind(), ObjectKey::Of(object_).ToString());
}

}  // namespace kstage
