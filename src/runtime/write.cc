#include "runtime/write.h"

#include <utility>

namespace kstage {

Write Write::To(const Value& object, Action action, Value body) {
  return {.action = action,
          .kind = KindRef::Of(object),
          .key = ObjectKey::Of(object),
          .uid = ObjectView(object).uid(),
          .body = std::move(body)};
}

Write Write::GuardedPatch(const Value& object, Value patch, std::string subresource) {
  Write write = To(object, Action::kPatch, std::move(patch));
  write.resource_version = ObjectView(object).resource_version();
  write.subresource = std::move(subresource);
  return write;
}

Write Write::StatusPatch(const Value& object, Value patch, PatchType type) {
  Write write = To(object, Action::kPatch, std::move(patch));
  write.patch_type = type;
  write.subresource = "status";
  return write;
}

Write Write::Event(const Value& object, std::string_view type, std::string_view reason,
                   std::string_view message, std::string_view component) {
  return To(
      object, Action::kEvent,
      Value::Object(
          {{"type", type}, {"reason", reason}, {"message", message}, {"component", component}}));
}

}  // namespace kstage
