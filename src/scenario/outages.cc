#include "scenario/outages.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "kubelet/outage.h"

namespace kstage {

Result<Outage> Outage::Parse(Kind kind, std::string_view text, Duration length) {
  const size_t at = text.rfind('@');
  const std::optional<Duration> time =
      at == std::string_view::npos ? std::nullopt : ParseDuration(text.substr(at + 1));
  if (at == 0 || !time || *time < 0s)
    return Fail("{:?} is not SELECTOR@TIME, such as topology.kubernetes.io/zone=a@5m", text);
  if (*time > length)
    return Fail("{:?} comes after the end, at {}; raise --for", text, FormatDuration(length));
  Result<LabelSelector> selector = LabelSelector::Parse(text.substr(0, at));
  if (!selector) return Fail("{:?} has a bad selector: {}", text, selector.error().message);
  return Outage{kind, *std::move(selector), *time, std::string(text)};
}

Outages::Outages(Executor& executor, EmbeddedCluster& cluster, const std::vector<Outage>& outages)
    : executor_(executor), cluster_(cluster) {
  for (const Outage& outage : outages)
    timers_.emplace_back(executor).After(outage.at, [this, outage] { Begin(outage); });
}

void Outages::Begin(const Outage& outage) {
  if (!connection_) connection_ = cluster_.Connect();
  std::vector<Value> nodes = cluster_.Objects(kNode);
  std::erase_if(nodes,
                [&](const Value& n) { return !outage.nodes.Matches(ObjectView(n).labels()); });
  if (nodes.empty())
    errors_.push_back({.message = fmt::format("{:?} selects no node", outage.text)});
  if (outage.kind == Outage::Kind::kDrain) {
    drains_.emplace_back(executor_, *connection_, nodes);
    return;
  }
  const auto resource = std::make_shared<const Resource>(*cluster_.catalog().FindResource(kNode));
  for (const Value& node : nodes) {
    const ApiResult<Value> marked = cluster_.Handle(
        {.verb = Request::Verb::kPatch,
         .resource = resource,
         .name = std::string(ObjectView(node).name()),
         .body = Value().WithPath({"metadata", "annotations", kubelet::kDownAnnotation}, "true")});
    if (!marked) errors_.push_back({.message = marked.error().message});
  }
}

Diagnostics Outages::Conclude() const {
  Diagnostics diagnostics = errors_;
  for (const Drain& drain : drains_) {
    if (drain.done()) continue;
    diagnostics.push_back(
        {.severity = Diagnostic::Severity::kWarning, .message = "at the end, " + drain.Obstacle()});
  }
  return diagnostics;
}

}  // namespace kstage
