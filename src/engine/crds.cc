#include "engine/crds.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "endpoint/rule_kinds.h"
#include "engine/configuration.h"
#include "kubelet/usage_rule.h"
#include "stage/compiler.h"

namespace kstage {
namespace {

// A server that pruned a misspelt field would hide the mistake, and a selector would match more
// than its author meant. It keeps the field instead, and we refuse the object with a message.
Value KeepingUnknownFields(const Value& schema) {
  Value result = schema;
  for (const std::string_view nested : {"items", "additionalProperties"}) {
    if (schema.has(nested)) result = result.With(nested, KeepingUnknownFields(schema[nested]));
  }
  if (!schema.has("properties")) return result;
  std::vector<Value> properties;
  for (const Value& property : schema["properties"].values()) {
    properties.push_back(KeepingUnknownFields(property));
  }
  return result.With("properties", schema["properties"].WithValues(properties))
      .With("x-kubernetes-preserve-unknown-fields", true);
}

Value Column(std::string_view name, std::string_view type, std::string_view path) {
  return Value::Object({{"name", name}, {"type", type}, {"jsonPath", path}});
}

Value Crd(const KindRef& kind, std::string_view plural, std::string_view scope, const Form& form,
          const Value& columns = Value::Array()) {
  const std::string singular = absl::AsciiStrToLower(kind.kind);
  const std::string group(kind.group());
  const Value version = Value::Object({
      {"name", kind.api_version.substr(group.size() + 1)},
      {"served", true},
      {"storage", true},
      {"subresources", Value::Object({{"status", Value::Object()}})},
      {"additionalPrinterColumns",
       columns.Appended(Column("Age", "date", ".metadata.creationTimestamp"))},
      {"schema", Value::Object({{"openAPIV3Schema", KeepingUnknownFields(form.schema())}})},
  });
  const Value names = Value::Object({{"kind", kind.kind},
                                     {"listKind", kind.kind + "List"},
                                     {"singular", singular},
                                     {"plural", plural}});
  return Value::Object({
      {"apiVersion", "apiextensions.k8s.io/v1"},
      {"kind", "CustomResourceDefinition"},
      {"metadata", Value::Object({{"name", fmt::format("{}.{}", plural, group)}})},
      {"spec", Value::Object({{"group", group},
                              {"scope", scope},
                              {"names", names},
                              {"versions", Value::Array({version})}})},
  });
}

}  // namespace

std::vector<Value> Crds() {
  using kubelet::kClusterResourceUsage, kubelet::kResourceUsage;
  const Value stage_columns =
      Value::Array({Column("Target", "string", ".spec.resourceRef.kind"),
                    Column("Problem", "string",
                           R"(.status.conditions[?(@.type=="kstage.dev/Working")].reason)")});
  std::vector crds{
      Crd(stage::kStageKind, "stages", "Cluster", stage::StageForm(), stage_columns),
      Crd(kResourceUsage, "resourceusages", "Namespaced", kubelet::UsageForm(kResourceUsage)),
      Crd(kClusterResourceUsage, "clusterresourceusages", "Cluster",
          kubelet::UsageForm(kClusterResourceUsage))};
  for (const endpoint::RuleKind& kind : endpoint::kRuleKinds) {
    crds.push_back(
        Crd(kind.ref(), kind.plural, kind.namespaced ? "Namespaced" : "Cluster", kind.form()));
  }
  return crds;
}

std::vector<Value> CrdsOf(const Configuration& configuration) {
  std::vector<Value> crds = configuration.crds;
  const Value& enabled = configuration.options["enableCRDs"];
  if (enabled.empty()) return crds;
  for (const Value& crd : Crds()) {
    if (std::ranges::contains(enabled.items(), crd["spec"]["names"]["kind"])) crds.push_back(crd);
  }
  return crds;
}

}  // namespace kstage
