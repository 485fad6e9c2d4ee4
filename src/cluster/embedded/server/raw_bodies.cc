#include "cluster/embedded/server/raw_bodies.h"

#include <absl/strings/escaping.h>

#include <algorithm>

namespace kstage::embedded {
namespace {

bool IsBase64(const Value& text) {
  std::string bytes;
  return text.str().size() % 4 == 0 && absl::Base64Unescape(text.str(), &bytes);
}

}  // namespace

bool HasOnlyBase64(const Kind& kind, const Value& object) {
  const auto has_sound_bundle = [](const Value& hook) {
    return IsBase64(hook["clientConfig"]["caBundle"]);
  };
  if (kind.Is("Secret")) return std::ranges::all_of(object["data"].values(), IsBase64);
  if (kind.Is("ConfigMap")) return std::ranges::all_of(object["binaryData"].values(), IsBase64);
  if (kind.Is("CertificateSigningRequest")) return IsBase64(object["spec"]["request"]);
  if (kind.Is("APIService")) return IsBase64(object["spec"]["caBundle"]);
  if (kind.Is("CustomResourceDefinition"))
    return has_sound_bundle(object["spec"]["conversion"]["webhook"]);
  return !kind.builtin || std::ranges::all_of(object["webhooks"].items(), has_sound_bundle);
}

bool RepeatsItemOfSet(const Value& value, const schema::Type* type) {
  if (type == nullptr) return false;
  const std::span<const Value> items = value.items();
  for (size_t i = 0; i < items.size(); ++i) {
    const bool is_set = type->element != nullptr && !type->atomic && type->key_fields.empty();
    if (is_set ? std::ranges::contains(items.first(i), items[i])
               : RepeatsItemOfSet(items[i], type->element))
      return true;
  }
  return std::ranges::any_of(value.keys(), [&](const Value& key) {
    return RepeatsItemOfSet(value[key.str()], type->MemberType(key.str()));
  });
}

bool HasNullItem(const Value& value, const Value& schema, const Value& before) {
  if (value == before || !schema.is_object()) return false;
  const Value& of_items = schema["items"];
  for (const Value& item : value.items()) {
    if (item.is_null()
            ? of_items.has("type") && !of_items["nullable"].boolean() && !of_items.has("default")
            : HasNullItem(item, of_items, {})) {
      return true;
    }
  }
  return std::ranges::any_of(value.keys(), [&](const Value& key) {
    const Value& property = schema["properties"][key.str()];
    return HasNullItem(value[key.str()],
                       property.is_null() ? schema["additionalProperties"] : property,
                       before[key.str()]);
  });
}

Value WithEmptyPolicies(const Value& body, Value autoscaler) {
  for (const char* direction : {"scaleUp", "scaleDown"}) {
    if (body["spec"]["behavior"][direction]["policies"] == Value::Array())
      autoscaler = autoscaler.WithPath({"spec", "behavior", direction, "policies"}, Value::Array());
  }
  return autoscaler;
}

}  // namespace kstage::embedded
