#include "controllers/integration/environment.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/version.h"
#include "controllers/integration/files.h"

namespace kstage::camel {
namespace {

// A later variable takes the place of its namesake, so that "$(NAME)" in between still resolves.
class Variables {
 public:
  void Set(std::string_view name, const Value& value) { Put(name, "value", value); }
  void SetFrom(std::string_view name, const Value& source) { Put(name, "valueFrom", source); }
  void SetFromField(std::string_view name, std::string_view path) {
    SetFrom(name, Value().WithPath({"fieldRef", "fieldPath"}, path));
  }
  Value list() const { return Value::Array(list_); }

 private:
  void Put(std::string_view name, std::string_view field, const Value& value) {
    const Value variable = Fields({{"name", name}, {field, value}});
    const auto old =
        std::ranges::find(list_, name, [](const Value& v) { return VariableView(v).name(); });
    if (old == list_.end()) return list_.push_back(variable);
    *old = variable;
  }

  std::vector<Value> list_;
};

}  // namespace

bool LooksLikeReference(std::string_view value) {
  return value.starts_with("secret:") || value.starts_with("configmap:");
}

Value ValueSource(std::string_view value) {
  static const RE2 kReference(R"((configmap|secret):([a-zA-Z0-9][a-zA-Z0-9.-]*)/(.+))");
  std::string_view type;
  std::string_view name;
  std::string_view key;
  if (!RE2::FullMatch(value, kReference, &type, &name, &key)) return {};
  return Fields({{type == "secret" ? "secretKeyRef" : "configMapKeyRef",
                  Fields({{"name", name}, {"key", key}})}});
}

Value Environment(const Blueprint& blueprint, Strategy strategy, StatusView status) {
  Variables variables;
  variables.Set(kDigestVariable, blueprint.digest());
  variables.Set("CAMEL_K_INTEGRATION", blueprint.name());
  variables.Set("CAMEL_K_OPERATOR_ID", blueprint.operator_id());
  variables.Set("CAMEL_K_VERSION", Version());
  variables.Set("CAMEL_K_RUNTIME_VERSION", status.runtime().version);
  variables.Set("CAMEL_K_CONF", kApplicationProperties);
  variables.Set("CAMEL_K_CONF_D", kConfigFolder);
  variables.Set("CAMEL_K_MOUNT_PATH_CONFIGMAPS", fmt::format("{}/_configmaps", kConfigFolder));
  variables.Set("CAMEL_K_MOUNT_PATH_SECRETS", fmt::format("{}/_secrets", kConfigFolder));
  if (status.runtime().plain()) {
    variables.Set("QUARKUS_CONFIG_LOCATIONS",
                  fmt::format("{},{}", kApplicationProperties, kUserProperties));
  }
  // Knative refuses references to a pod's fields.
  if (strategy == Strategy::kKnative) {
    variables.Set("NAMESPACE", blueprint.integration().ns());
  } else {
    variables.SetFromField("NAMESPACE", "metadata.namespace");
    variables.SetFromField("POD_NAME", "metadata.name");
  }
  for (const Value& pair : blueprint.Configured("env")) {
    const auto [name, value] = Assignment::Parse(pair.str());
    variables.Set(name, value);
  }
  for (const Value& pair : blueprint.traits().variables()) {
    const auto [name, value] = Assignment::Parse(pair.str());
    if (const Value source = ValueSource(value); source.is_null()) {
      variables.Set(name, value);
    } else {
      variables.SetFrom(name, source);
    }
  }
  // Ready pods are counted by it.
  variables.Set(kDigestVariable, blueprint.digest());
  return variables.list();
}

}  // namespace kstage::camel
