#include "endpoint/metrics_api.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>

#include "kube/label_selector.h"
#include "kube/pod.h"
#include "kubelet/usage_sample.h"
#include "runtime/computed_version.h"
#include "value/json.h"

namespace kstage::endpoint {
namespace {

using kubelet::kNodeMetrics, kubelet::kPodMetrics;

HttpResponse Json(int status, const Value& body) {
  return HttpResponse::Text(status, ToJson(body), "application/json");
}

HttpResponse Failure(int code, std::string_view reason, std::string_view message) {
  return Json(code, Value::Object({{"apiVersion", "v1"},
                                   {"kind", "Status"},
                                   {"status", "Failure"},
                                   {"code", code},
                                   {"reason", reason},
                                   {"message", message}}));
}

Value Discovery() {
  const auto resource = [](std::string_view name, const KindRef& kind) {
    return Value::Object({{"name", name},
                          {"singularName", ""},
                          {"kind", kind.kind},
                          {"namespaced", kind == kPodMetrics},
                          {"verbs", Value::Array({"get", "list"})}});
  };
  return Value::Object({{"apiVersion", "v1"},
                        {"kind", "APIResourceList"},
                        {"groupVersion", kPodMetrics.api_version},
                        {"resources", Value::Array({resource("nodes", kNodeMetrics),
                                                    resource("pods", kPodMetrics)})}});
}

// The nodes or pods that a request is about.
struct Selection {
  struct Field {
    std::string parent;
    std::string name;
    std::string value;
    bool equal = true;
  };

  bool Matches(const Value& object) const {
    return labels.Matches(ObjectView(object).labels()) &&
           std::ranges::all_of(fields, [&](const Field& field) {
             return (object[field.parent][field.name].str() == field.value) == field.equal;
           });
  }

  bool pods = false;
  std::string ns;
  std::string name;
  LabelSelector labels;
  std::vector<Field> fields;
  size_t limit = 0;
  ObjectKey after;  // Where the page before ended.
};

std::optional<Selection> ParsePath(std::span<const std::string> path) {
  Selection selection;
  if (path.size() > 2 && path[0] == "namespaces") {
    selection.ns = path[1];
    path = path.subspan(2);
  }
  selection.pods = path[0] == "pods";
  if (path.size() == 2) selection.name = path[1];
  const bool known = selection.pods || (path[0] == "nodes" && selection.ns.empty());
  if (!known || path.size() > 2) return std::nullopt;
  return selection;
}

Result<Selection::Field> ParseField(std::string_view text) {
  const size_t sign = text.find('=');
  std::string_view path = text.substr(0, sign);
  const bool equal = !path.ends_with('!');
  if (!equal) path.remove_suffix(1);
  if (sign == std::string_view::npos ||
      (path != "metadata.name" && path != "metadata.namespace" && path != "spec.nodeName")) {
    return Fail("{:?} is no test of metadata.name, metadata.namespace or spec.nodeName", text);
  }
  const auto [parent, name] = std::pair<std::string, std::string>(absl::StrSplit(path, '.'));
  return Selection::Field{parent, name, std::string(text.substr(text.rfind('=') + 1)), equal};
}

Result<> ParseQuery(const RequestTarget& target, Selection& selection) {
  KSTAGE_ASSIGN(selection.labels, LabelSelector::Parse(target.First("labelSelector")));
  for (const std::string_view field :
       absl::StrSplit(target.First("fieldSelector"), ',', absl::SkipEmpty())) {
    KSTAGE_ASSIGN(selection.fields.emplace_back(), ParseField(field));
  }
  const std::string_view limit = target.First("limit");
  if (!limit.empty() && !absl::SimpleAtoi(limit, &selection.limit)) {
    return Fail("the limit {:?} is not a count", limit);
  }
  const auto [ns, name] =
      std::pair<std::string, std::string>(absl::StrSplit(target.First("continue"), '/'));
  selection.after = std::max(ObjectKey(ns, name), ObjectKey(selection.ns, ""));
  return {};
}

// A sample is of this moment. An autoscaler ignores a new pod for as long as the window.
Value Stamped(const KindRef& kind, const Value& subject, Time now) {
  return kubelet::MetricsSkeleton(kind, subject)
      .WithPath({"metadata", "creationTimestamp"}, FormatTime(now))
      .With("timestamp", FormatTime(now))
      .With("window", "1s");
}

kubelet::Usage UsageOf(const Meter::Scope& scope, Meter& meter) {
  return {.cpu = meter.Usage(scope, "cpu"), .memory = meter.Usage(scope, "memory")};
}

// Null if it has nothing running on a managed node.
Value PodSample(const Value& pod, Meter& meter) {
  const Value& node = meter.Node(PodView(pod).node_name());
  std::vector<Value> containers;
  for (const Value& container : kubelet::RunningContainers(pod)) {
    if (node.is_null()) return {};
    containers.push_back(
        Value::Object({{"name", container["name"]},
                       {"usage", kubelet::ToValue(UsageOf({node, pod, container}, meter))}}));
  }
  if (containers.empty()) return {};
  return Stamped(kPodMetrics, pod, meter.Now()).With("containers", Value::Array(containers));
}

Value NodeSample(const Value& node, Meter& meter) {
  if (node.is_null()) return {};
  kubelet::Usage total;
  for (const auto& [key, pod] : meter.PodsOn(node)) {
    for (const Value& container : kubelet::RunningContainers(pod)) {
      const kubelet::Usage usage = UsageOf({node, pod, container}, meter);
      total = {total.cpu + usage.cpu, total.memory + usage.memory};
    }
  }
  return Stamped(kNodeMetrics, node, meter.Now()).With("usage", kubelet::ToValue(total));
}

HttpResponse Get(const Selection& selection, Meter& meter) {
  const auto pod = meter.Pods().find(ObjectKey(selection.ns, selection.name));
  Value sample;
  if (!selection.pods) sample = NodeSample(meter.Node(selection.name), meter);
  if (pod != meter.Pods().end()) sample = PodSample(pod->second, meter);
  if (!sample.is_null()) return Json(200, sample);
  return Failure(404, "NotFound",
                 fmt::format("there are no metrics of {:?}: it does not exist, is not managed, or "
                             "does not run",
                             selection.name));
}

HttpResponse List(const Selection& selection, Meter& meter) {
  Value metadata = Value::Object({{"resourceVersion", kComputedVersion}});
  std::vector<Value> items;
  // Returns whether there is room for more.
  const auto add = [&](const Value& object, const auto& sample_of) {
    if (!selection.Matches(object)) return true;
    if (Value sample = sample_of(object, meter); !sample.is_null()) items.push_back(sample);
    if (selection.limit == 0 || items.size() < selection.limit) return true;
    const ObjectView view(object);
    metadata = metadata.With("continue", fmt::format("{}/{}", view.ns(), view.name()));
    return false;
  };
  if (selection.pods) {
    const Index::Bucket& pods = meter.Pods();
    for (const auto& [key, pod] :
         std::ranges::subrange(pods.upper_bound(selection.after), pods.end())) {
      if ((!selection.ns.empty() && key.ns.str() != selection.ns) || !add(pod, PodSample)) break;
    }
  } else {
    for (const Value& node : meter.Nodes()) {
      if (selection.after < ObjectKey::Of(node) && !add(node, NodeSample)) break;
    }
  }
  const KindRef& kind = selection.pods ? kPodMetrics : kNodeMetrics;
  return Json(200, Value::Object({{"apiVersion", kind.api_version},
                                  {"kind", kind.kind + "List"},
                                  {"metadata", metadata},
                                  {"items", Value::Array(items)}}));
}

}  // namespace

bool IsMetricsApi(const RequestTarget& target) {
  const std::vector<std::string>& path = target.segments;
  return path.size() >= 3 && path[0] == "apis" &&
         path[1] + "/" + path[2] == kPodMetrics.api_version;
}

HttpResponse ServeMetricsApi(const HttpRequest& request, const RequestTarget& target,
                             Meter& meter) {
  const std::string_view watch = target.First("watch");
  if (request.method != "GET" || watch == "true" || watch == "1") {
    return Failure(405, "MethodNotAllowed", "metrics can only be got and listed");
  }
  const std::span<const std::string> path = std::span(target.segments).subspan(3);
  if (path.empty()) return Json(200, Discovery());
  std::optional<Selection> selection = ParsePath(path);
  if (!selection) return Failure(404, "NotFound", "there is no such resource");
  if (const Result<> parsed = ParseQuery(target, *selection); !parsed) {
    return Failure(400, "BadRequest", parsed.error().message);
  }
  if (const Result<> ready = meter.Refresh(); !ready) {
    HttpResponse response = Failure(503, "ServiceUnavailable", ready.error().message);
    response.headers.emplace_back("retry-after", "1");
    return response;
  }
  return selection->name.empty() ? List(*selection, meter) : Get(*selection, meter);
}

}  // namespace kstage::endpoint
