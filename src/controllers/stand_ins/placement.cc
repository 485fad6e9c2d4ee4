#include "controllers/stand_ins/placement.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "value/object.h"

namespace kstage::stand_ins {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

using Amounts = std::map<std::string_view, Quantity>;

const Value& RequiredAffinity(const Value& pod_spec) {
  return pod_spec["affinity"]["nodeAffinity"][kRequired];
}

Result<LabelSelector> SelectorOf(const Value& expressions) {
  if (expressions.empty()) return LabelSelector();
  return LabelSelector::FromValue(Value::Object({{"matchExpressions", expressions}}));
}

Amounts Plus(Amounts sum, const Value& quantities) {
  for (const auto& [name, text] : quantities.members()) {
    sum[name] = sum[name] + Quantity::FromValue(text).value_or(Quantity());
  }
  return sum;
}

void Raise(Amounts& peak, const Amounts& amounts) {
  for (const auto& [name, amount] : amounts) peak[name] = std::max(peak[name], amount);
}

}  // namespace

Value ShapeOf(const Value& node) {
  if (node.is_null()) return {};
  const ObjectView view(node);
  Value taints = view.spec()["taints"];
  if (const std::string_view ready = view.condition("Ready")["status"].str(); ready != "True") {
    const char* key =
        ready == "Unknown" ? "node.kubernetes.io/unreachable" : "node.kubernetes.io/not-ready";
    taints = taints.Appended(Value::Object({{"key", key}, {"effect", "NoSchedule"}}));
  }
  return Value::Object({{"name", view.metadata()["name"]},
                        {"labels", view.labels()},
                        {"taints", taints},
                        {"cordoned", view.spec()["unschedulable"].boolean()},
                        {"allocatable", view.status()["allocatable"]}});
}

const Value& PinnedNode(const Value& pod_spec) {
  const Value& terms = RequiredAffinity(pod_spec)["nodeSelectorTerms"];
  const Value& field = terms.at(0)["matchFields"].at(0);
  const bool pinned = terms.size() == 1 && field["key"].str() == "metadata.name" &&
                      field["operator"].str() == "In" && field["values"].size() == 1;
  return pinned ? field["values"].at(0) : Value::Null();
}

Value PinnedTo(const Value& pod_spec, const Value& node_name) {
  const Value field = Value::Object(
      {{"key", "metadata.name"}, {"operator", "In"}, {"values", Value::Array({node_name})}});
  return pod_spec.WithPath({"affinity", "nodeAffinity", kRequired, "nodeSelectorTerms"},
                           Value::Array({Value::Object({{"matchFields", Value::Array({field})}})}));
}

Constraints::Constraints(const Value& pod_spec)
    : node_selector_(pod_spec["nodeSelector"]), tolerations_(pod_spec["tolerations"]) {
  const Value& required = RequiredAffinity(pod_spec);
  if (required.is_null()) return;
  terms_.emplace();
  for (const Value& term : required["nodeSelectorTerms"].items()) {
    Result<LabelSelector> labels = SelectorOf(term["matchExpressions"]);
    Result<LabelSelector> fields = SelectorOf(term["matchFields"]);
    // A term that is empty or malformed selects no node.
    if (!labels || !fields || (labels->empty() && fields->empty())) continue;
    terms_->push_back({*std::move(labels), *std::move(fields)});
  }
}

Value Constraints::KeyOf(const Value& pod_spec) {
  return Value::Array(
      {pod_spec["nodeSelector"], pod_spec["tolerations"], RequiredAffinity(pod_spec)});
}

bool Constraints::Selects(const Value& shape) const {
  const Value& labels = shape["labels"];
  for (const auto& [key, value] : node_selector_.members()) {
    if (labels[key] != value) return false;
  }
  return !terms_ || std::ranges::any_of(*terms_, [&](const Term& term) {
    return term.labels.Matches(labels) &&
           (term.fields.empty() ||
            term.fields.Matches(Value::Object({{"metadata.name", shape["name"]}})));
  });
}

bool Constraints::Tolerates(const Value& taint) const {
  return std::ranges::any_of(tolerations_.items(), [&](const Value& toleration) {
    const auto covers = [&](std::string_view field) {
      return toleration[field].str().empty() || toleration[field] == taint[field];
    };
    return covers("effect") && covers("key") &&
           (toleration["operator"].str() == "Exists" ||
            toleration["value"].str() == taint["value"].str());
  });
}

bool Constraints::IsRepelled(const Value& shape, Purpose purpose) const {
  for (const Value& taint : shape["taints"].items()) {
    const std::string_view effect = taint["effect"].str();
    const bool applies =
        effect == "NoExecute" || (effect == "NoSchedule" && purpose == Purpose::kToStart);
    if (applies && !Tolerates(taint)) return true;
  }
  return false;
}

Requests RequestsOf(const Value& pod_spec) {
  // An init container runs alone, but for the sidecars that have started before it.
  Amounts running;
  Amounts peak;
  for (const Value& container : pod_spec["initContainers"].items()) {
    const Amounts with_it = Plus(running, container["resources"]["requests"]);
    Raise(peak, with_it);
    if (container["restartPolicy"].str() == "Always") running = with_it;
  }
  for (const Value& container : pod_spec["containers"].items()) {
    running = Plus(std::move(running), container["resources"]["requests"]);
  }
  Raise(peak, running);
  for (const auto& [name, amount] : Plus({}, pod_spec["resources"]["requests"])) {
    peak[name] = amount;
  }
  peak["pods"] = Quantity::FromInt(1);

  Requests requests;
  for (const auto& [name, amount] : Plus(std::move(peak), pod_spec["overhead"])) {
    if (amount > Quantity()) requests.emplace_back(name, amount);
  }
  return requests;
}

Value RequestsKeyOf(const Value& pod_spec) {
  return Value::Array({pod_spec["containers"], pod_spec["initContainers"], pod_spec["overhead"],
                       pod_spec["resources"]});
}

}  // namespace kstage::stand_ins
