#include "endpoint/rule_kinds.h"

#include <algorithm>

#include "endpoint/metric.h"

namespace kstage::embedded_files {
std::string_view PodRuleForm();
std::string_view MetricForm();
}  // namespace kstage::embedded_files

namespace kstage::endpoint {
namespace {

void CheckAtMost(const Cursor& number, int64_t most) {
  if (number.value().integer() > most) number.Error(fmt::format("this must be at most {}", most));
}

void CheckItem(std::string_view list, const Cursor& item) {
  for (const Cursor& port : item["ports"].items()) CheckAtMost(port, UINT16_MAX);
  CheckAtMost(item["target"]["port"], UINT16_MAX);
  for (const std::string_view id : {"runAsUser", "runAsGroup"}) {
    CheckAtMost(item["local"]["securityContext"][id], INT32_MAX);
  }
  if (list == "forwards" && item["command"].value().empty() && !item["target"].present()) {
    item.Warn("there is neither a command nor a target, so nothing is forwarded");
  }
  if (list == "execs" && !item["local"].present()) {
    item.Warn("there is no \"local\", so nothing runs", "\"local: {}\" runs commands on this host");
  }
}

}  // namespace

Form RuleKind::form() const {
  static const Form kMetric = Form::FromYaml(embedded_files::MetricForm());
  static const Form kPodRule = Form::FromYaml(embedded_files::PodRuleForm());
  if (!uses_host()) return kMetric;
  const Value& all = kPodRule.schema()["properties"]["spec"]["properties"];
  Value fields = Value::Object({{list, all[list]}});
  if (!namespaced) fields = fields.With("selector", all["selector"]);
  return Form(kPodRule.schema().WithPath({"properties", "spec", "properties"}, fields));
}

const RuleKind* FindRuleKind(std::string_view name) {
  const auto* found = std::ranges::find(kRuleKinds, name, &RuleKind::name);
  return found == kRuleKinds.end() ? nullptr : found;
}

bool CheckRule(const Document& document, Diagnostics& diagnostics) {
  const RuleKind& kind = *FindRuleKind(document.kind());
  Diagnostics found;
  const Cursor root(document, found);
  if (kind.form().Check(root)) {
    if (kind.uses_host()) {
      for (const Cursor& item : root["spec"][kind.list].items()) CheckItem(kind.list, item);
    } else {
      Metric::Compile(root);
    }
  }
  diagnostics.append_range(found);
  return !HasErrors(found);
}

}  // namespace kstage::endpoint
