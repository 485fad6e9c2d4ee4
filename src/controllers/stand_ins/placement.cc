#include "controllers/stand_ins/placement.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "kube/node.h"

namespace kstage::stand_ins {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

using Amounts = std::map<std::string_view, Quantity>;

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

Value NodeShape::Of(const Value& node) {
  const NodeView view(node);
  if (!view.exists()) return {};
  Value taints = view.taints();
  if (!view.ready()) {
    const char* key = view.readiness().status() == "Unknown" ? "node.kubernetes.io/unreachable"
                                                             : "node.kubernetes.io/not-ready";
    taints = taints.Appended(Value::Object({{"key", key}, {"effect", "NoSchedule"}}));
  }
  return Value::Array(
      {view.key().name, view.labels(), taints, view.cordoned(), view.allocatable()});
}

const Value& PinnedNode(PodSpecView pod_spec) {
  const Value& terms = pod_spec.required_node_affinity()["nodeSelectorTerms"];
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

NodeSelector::NodeSelector(const Value& selector) {
  if (selector.is_null()) return;
  terms_.emplace();
  for (const Value& term : selector["nodeSelectorTerms"].items()) {
    Result<LabelSelector> labels = SelectorOf(term["matchExpressions"]);
    Result<LabelSelector> fields = SelectorOf(term["matchFields"]);
    // A term that is empty or malformed selects no node.
    if (!labels || !fields || (labels->empty() && fields->empty())) continue;
    terms_->push_back({*std::move(labels), *std::move(fields)});
  }
}

bool NodeSelector::Selects(const Value& labels, const Value& name) const {
  return !terms_ || std::ranges::any_of(*terms_, [&](const Term& term) {
    return term.labels.Matches(labels) &&
           (term.fields.empty() || term.fields.Matches(Value::Object({{"metadata.name", name}})));
  });
}

Constraints::Constraints(PodSpecView pod_spec)
    : node_selector_(pod_spec.node_selector()),
      tolerations_(pod_spec.tolerations()),
      affinity_(pod_spec.required_node_affinity()) {}

Value Constraints::KeyOf(PodSpecView pod_spec) {
  return Value::Array(
      {pod_spec.node_selector(), pod_spec.tolerations(), pod_spec.required_node_affinity()});
}

bool Constraints::Selects(NodeShape shape) const {
  const Value& labels = shape.labels();
  for (const auto& [key, value] : node_selector_.members()) {
    if (labels[key] != value) return false;
  }
  return affinity_.Selects(shape);
}

bool Constraints::Tolerates(const Value& taint) const {
  return TaintView(taint).IsToleratedBy(tolerations_);
}

bool Constraints::IsRepelled(NodeShape shape, Purpose purpose) const {
  for (const Value& taint : shape.taints().items()) {
    const std::string_view effect = TaintView(taint).effect();
    const bool applies =
        effect == "NoExecute" || (effect == "NoSchedule" && purpose == Purpose::kToStart);
    if (applies && !Tolerates(taint)) return true;
  }
  return false;
}

Requests RequestsOf(PodSpecView pod_spec) {
  // An init container runs alone, but for the sidecars that have started before it.
  Amounts running;
  Amounts peak;
  for (const Value& container : pod_spec.init_containers().items()) {
    const Amounts with_it = Plus(running, ContainerView(container).requests());
    Raise(peak, with_it);
    if (ContainerView(container).is_sidecar()) running = with_it;
  }
  for (const Value& container : pod_spec.containers().items()) {
    running = Plus(std::move(running), ContainerView(container).requests());
  }
  Raise(peak, running);
  for (const auto& [name, amount] : Plus({}, pod_spec.requests())) {
    peak[name] = amount;
  }
  peak["pods"] = Quantity::FromInt(1);

  Requests requests;
  for (const auto& [name, amount] : Plus(std::move(peak), pod_spec.overhead())) {
    if (amount > Quantity()) requests.emplace_back(name, amount);
  }
  return requests;
}

std::vector<HostPort> HostPortsOf(PodSpecView pod_spec) {
  std::vector<HostPort> ports;
  const auto add = [&](const Value& container) {
    for (const Value& port : container["ports"].items()) {
      if (port["hostPort"].integer() <= 0) continue;
      ports.push_back({port["hostPort"].integer(),
                       port.has("protocol") ? port["protocol"] : Value("TCP"),
                       port["hostIP"].str() == "0.0.0.0" ? Value() : port["hostIP"]});
    }
  };
  for (const Value& container : pod_spec.init_containers().items()) {
    if (ContainerView(container).is_sidecar()) add(container);
  }
  std::ranges::for_each(pod_spec.containers().items(), add);
  return ports;
}

Value RequestsKeyOf(PodSpecView pod_spec) {
  return Value::Array({pod_spec.containers(), pod_spec.init_containers(), pod_spec.overhead(),
                       pod_spec.requests()});
}

}  // namespace kstage::stand_ins
