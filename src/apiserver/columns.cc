#include "apiserver/columns.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "apiserver/json_path.h"
#include "kube/label_selector.h"
#include "kube/node.h"
#include "kube/workload.h"
#include "value/json.h"

namespace kstage::apiserver {
namespace {

using Object = const ObjectView&;
using Words = std::vector<std::string>;

constexpr std::string_view kNoCell = "<none>";

std::string Plain(const Value& value) {
  return value.is_string() ? std::string(value.str()) : ToJson(value);
}

Value Joined(const Words& words, std::string_view otherwise = kNoCell,
             std::string_view separator = ",") {
  return words.empty() ? Value(otherwise) : Value(absl::StrJoin(words, separator));
}

// At most three, and how many more there are.
Value Abbreviated(Words words, std::string_view otherwise) {
  if (words.size() <= 3) return Joined(words, otherwise);
  return fmt::format("{} + {} more...", absl::StrJoin(std::span(words).first(3), ","),
                     words.size() - 3);
}

// What the path finds in each item of a list.
Words Each(const Value& list, std::string_view path) {
  Words words;
  for (const Value& item : list.items()) {
    if (const Value found = FirstAt(item, path); !found.is_null()) words.push_back(Plain(found));
  }
  return words;
}

Value SelectorText(const Value& selector) {
  const Result<LabelSelector> parsed = LabelSelector::FromValue(selector);
  if (!parsed || parsed->empty()) return kNoCell;
  std::string text = parsed->ToString();
  // An expression keeps its form even if it has only one value.
  for (const Value& term : selector["matchExpressions"].items()) {
    const bool in = term["operator"] == "In";
    const std::string_view key = term["key"].str(), value = term["values"].at(0).str();
    absl::StrReplaceAll({{fmt::format("{}{}{}", key, in ? "=" : "!=", value),
                          fmt::format("{} {} ({})", key, in ? "in" : "notin", value)}},
                        &text);
  }
  return text;
}

const Value& WorkloadSpec(Object object) {
  return object.kind() == kCronJob.kind ? object.spec()["jobTemplate"]["spec"] : object.spec();
}

const Value& TemplateSpec(Object object) { return WorkloadSpec(object)["template"]["spec"]; }

Value AgeCell(Object object, Time now) {
  return AgeOf(object.metadata()["creationTimestamp"], now);
}

Value ReadyReplicas(Object object, Time) {
  const WorkloadView workload(object.object());
  return fmt::format("{}/{}", workload.counts().ready(), workload.replicas());
}

Value NodeState(Object node, Time) {
  const std::string state = !node.readiness().exists() ? "Unknown"
                            : node.ready()             ? "Ready"
                                                       : "NotReady";
  return NodeView(node.object()).cordoned() ? state + ",SchedulingDisabled" : state;
}

Value NodeRoles(Object node, Time) {
  std::set<std::string> roles;
  for (auto [key, value] : node.labels().members()) {
    if (key == "kubernetes.io/role") roles.emplace(value.str());
    if (absl::ConsumePrefix(&key, "node-role.kubernetes.io/")) roles.emplace(key);
  }
  roles.erase("");
  return Joined({roles.begin(), roles.end()});
}

Value ReadinessGates(Object pod, Time) {
  const Words gates = Each(pod.spec()["readinessGates"], ".conditionType");
  const auto open = std::ranges::count_if(
      gates, [&](const std::string& type) { return pod.condition(type).is_true(); });
  return gates.empty() ? Value(kNoCell) : Value(fmt::format("{}/{}", open, gates.size()));
}

Words BalancerAddresses(Object object) {
  Words addresses = Each(object.status()["loadBalancer"]["ingress"], ".ip");
  addresses.append_range(Each(object.status()["loadBalancer"]["ingress"], ".hostname"));
  std::ranges::sort(addresses);
  return addresses;
}

Value ExternalAddresses(Object service, Time) {
  const Value& type = service.spec()["type"];
  if (type == "ExternalName") return service.spec()["externalName"];
  Words addresses = type == "LoadBalancer" ? BalancerAddresses(service) : Words();
  addresses.append_range(Each(service.spec()["externalIPs"], ""));
  return Joined(addresses, type == "LoadBalancer" ? "<pending>" : kNoCell);
}

Value ServicePorts(Object service, Time) {
  Words ports;
  for (const Value& port : service.spec()["ports"].items()) {
    ports.push_back(fmt::format("{}{}/{}", port["port"].integer(),
                                port.has("nodePort") ? ":" + Plain(port["nodePort"]) : "",
                                port["protocol"].str()));
  }
  return Joined(ports);
}

Value EndpointAddresses(Object endpoints, Time) {
  Words all;
  for (const Value& subset : endpoints.object()["subsets"].items()) {
    const Words addresses = Each(subset["addresses"], ".ip");
    if (subset["ports"].empty()) all.append_range(addresses);
    for (const std::string& port : Each(subset["ports"], ".port")) {
      for (const std::string& address : addresses) all.push_back(address + ":" + port);
    }
  }
  return Abbreviated(all, kNoCell);
}

Value JobState(Object job, Time) {
  for (const char* type : {"Complete", "Failed"}) {
    if (job.condition(type).is_true()) return type;
  }
  if (job.terminating()) return "Terminating";
  for (const char* type : {"Suspended", "FailureTarget", "SuccessCriteriaMet"}) {
    if (job.condition(type).is_true()) return type;
  }
  return "Running";
}

Value JobCompletions(Object object, Time) {
  const JobView job(object.object());
  const std::string done =
      fmt::format("{}/{}", job.counted("succeeded"), job.completions().value_or(1));
  return !job.completions() && job.parallelism() > 1
             ? fmt::format("{} of {}", done, job.parallelism())
             : done;
}

Value JobDuration(Object job, Time now) {
  const std::optional<Time> start = JobView(job.object()).started();
  return start
             ? HumanDuration(ParseTime(job.status()["completionTime"].str()).value_or(now) - *start)
             : "";
}

Value AccessModes(const Value& modes) {
  Words words;
  for (const char* mode : {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"}) {
    if (!std::ranges::contains(modes.items(), mode)) continue;
    std::string& initials = words.emplace_back(mode);
    std::erase_if(initials, [](char letter) { return std::islower(letter) != 0; });
    std::ranges::replace(initials, 'M', 'X');
  }
  return Joined(words, "");
}

Value VolumePhase(Object volume, Time) {
  return volume.terminating() ? "Terminating" : volume.status()["phase"];
}

// "a/b" of those that are there.
Value Slashed(const Value& first, const Value& second) {
  return first.is_null() ? Value(second.str())
                         : Value(fmt::format("{}/{}", first.str(), second.str()));
}

Value FirstSeen(Object event, Time now) {
  const Value& first = event.object()["firstTimestamp"];
  return AgeOf(first.is_null() ? event.object()["eventTime"] : first, now);
}

Value LastSeen(Object event, Time now) {
  const Value& series = event.object()["series"];
  const Value& last =
      series.is_null() ? event.object()["lastTimestamp"] : series["lastObservedTime"];
  return last.is_null() ? FirstSeen(event, now) : AgeOf(last, now);
}

Value EventObject(Object event, Time) {
  const Value& subject = event.object()["involvedObject"];
  const std::string kind = absl::AsciiStrToLower(subject["kind"].str());
  return subject.has("name") ? Slashed(kind, subject["name"]) : kind;
}

Value EventSource(Object event, Time) {
  const auto either = [&](const char* old_field, const char* field) {
    const Value& old = event.object()["source"][old_field];
    return std::string(old.is_null() ? event.object()[field].str() : old.str());
  };
  const std::string instance = either("host", "reportingInstance");
  return either("component", "reportingComponent") + (instance.empty() ? "" : ", " + instance);
}

Value EventCount(Object event, Time) {
  const Value& series = event.object()["series"];
  return std::max<int64_t>((series.is_null() ? event.object() : series)["count"].integer(), 1);
}

Value AutoscalerTargets(Object autoscaler, Time) {
  Words targets;
  const auto amount = [](const Value& metric, const char* field) -> std::string {
    const Value found = FirstAt(metric, fmt::format(".*.{}", field));
    if (found.has("averageUtilization")) return Plain(found["averageUtilization"]) + "%";
    const Value& value = found.has("averageValue") ? found["averageValue"] : found["value"];
    return value.is_null() ? "<unknown>" : Plain(value);
  };
  for (const auto& [index, metric] : std::views::enumerate(autoscaler.spec()["metrics"].items())) {
    const Value resource = FirstAt(metric, ".*.name");
    targets.push_back(
        fmt::format("{}{}/{}", resource.is_null() ? "" : Plain(resource) + ": ",
                    amount(autoscaler.status()["currentMetrics"].at(index), "current"),
                    amount(metric, "target")));
  }
  return Joined(targets, kNoCell, ", ");
}

Value Subjects(Object binding, std::string_view kind) {
  Words names;
  for (const Value& subject : binding.object()["subjects"].items()) {
    if (subject["kind"] == kind)
      names.push_back(Plain(Slashed(subject["namespace"], subject["name"])));
  }
  return Joined(names, "", ", ");
}

Value SigningState(Object request, Time) {
  std::string state = "Pending";
  if (request.condition("Approved").exists()) state = "Approved";
  if (request.condition("Denied").exists()) state = "Denied";
  if (request.condition("Failed").exists()) state += ",Failed";
  return request.status().has("certificate") ? state + ",Issued" : state;
}

constexpr Column Computed(std::string_view name, Column::Compute compute,
                          std::string_view type = "string") {
  return {.name = name, .compute = compute, .type = type};
}
constexpr Column Counted(std::string_view name, std::string_view path,
                         std::string_view type = "integer") {
  return {.name = name, .path = path, .fallback = "0", .type = type};
}
constexpr Column Wide(Column column) {
  column.wide = true;
  return column;
}

constexpr Column kNameColumn{"Name", ".metadata.name"};
constexpr Column kAgeColumn = Computed("Age", AgeCell);

struct KindsColumn {
  std::string_view kinds;
  Column column;
};

constexpr std::string_view kReplicated = "ReplicaSet ReplicationController";
constexpr std::string_view kVolumes = "PersistentVolume PersistentVolumeClaim";
constexpr std::string_view kBindings = "RoleBinding ClusterRoleBinding";
constexpr std::string_view kTemplated =
    "CronJob DaemonSet Deployment Job ReplicaSet ReplicationController StatefulSet";

// Those that come between the name and the age.
constexpr KindsColumn kBeforeAge[] = {
    {"Pod", Computed("Ready",
                     [](Object o, Time now) -> Value {
                       return PodSummary(PodView(o.object()), now).ready;
                     })},
    {"Pod", Computed("Status",
                     [](Object o, Time now) -> Value {
                       return PodSummary(PodView(o.object()), now).status;
                     })},
    {"Pod", Computed("Restarts",
                     [](Object o, Time now) -> Value {
                       return PodSummary(PodView(o.object()), now).restarts;
                     })},
    {"Node", Computed("Status", NodeState)},
    {"Node", Computed("Roles", NodeRoles)},
    {"Namespace", {"Status", ".status.phase"}},
    {"Secret", {"Type", ".type"}},
    {"ConfigMap Secret", Computed("Data",
                                  [](Object o, Time) -> Value {
                                    return o.object()["data"].size() +
                                           o.object()["binaryData"].size();
                                  })},
    {"ServiceAccount",
     Computed("Secrets", [](Object o, Time) -> Value { return o.object()["secrets"].size(); })},
    {"Service", {"Type", ".spec.type"}},
    {"Service", {"Cluster-IP", ".spec.clusterIP", kNoCell}},
    {"Service", Computed("External-IP", ExternalAddresses)},
    {"Service", Computed("Port(s)", ServicePorts)},
    {"Endpoints", Computed("Endpoints", EndpointAddresses)},
    {"EndpointSlice", {"AddressType", ".addressType"}},
    {"EndpointSlice", Computed("Ports",
                               [](Object o, Time) {
                                 return Abbreviated(Each(o.object()["ports"], ".port"), "<unset>");
                               })},
    {"EndpointSlice", Computed("Endpoints",
                               [](Object o, Time) {
                                 return Abbreviated(Each(o.object()["endpoints"], ".addresses[0]"),
                                                    "<unset>");
                               })},
    {"Deployment StatefulSet", Computed("Ready", ReadyReplicas)},
    {"Deployment", Counted("Up-to-date", ".status.updatedReplicas", "string")},
    {"Deployment", Counted("Available", ".status.availableReplicas", "string")},
    {kReplicated, Counted("Desired", ".spec.replicas")},
    {kReplicated, Counted("Current", ".status.replicas")},
    {kReplicated, Counted("Ready", ".status.readyReplicas")},
    {"DaemonSet", Counted("Desired", ".status.desiredNumberScheduled")},
    {"DaemonSet", Counted("Current", ".status.currentNumberScheduled")},
    {"DaemonSet", Counted("Ready", ".status.numberReady")},
    {"DaemonSet", Counted("Up-to-date", ".status.updatedNumberScheduled")},
    {"DaemonSet", Counted("Available", ".status.numberAvailable")},
    {"DaemonSet", Computed("Node Selector",
                           [](Object o, Time) {
                             return SelectorText(PodSpecView(TemplateSpec(o)).node_selector());
                           })},
    {"ControllerRevision", Computed("Controller",
                                    [](Object o, Time) -> Value {
                                      const Value owner = FirstAt(
                                          o.metadata(), ".ownerReferences[?(@.controller==true)]");
                                      const KindRef kind = KindRef::Of(owner);
                                      if (owner.is_null()) return kNoCell;
                                      return Slashed(absl::AsciiStrToLower(kind.kind) +
                                                         (kind.group().empty() ? "" : ".") +
                                                         std::string(kind.group()),
                                                     owner["name"]);
                                    })},
    {"ControllerRevision", Counted("Revision", ".revision", "string")},
    {"Job", Computed("Status", JobState)},
    {"Job", Computed("Completions", JobCompletions)},
    {"Job", Computed("Duration", JobDuration)},
    {"CronJob", {"Schedule", ".spec.schedule"}},
    {"CronJob", {"Timezone", ".spec.timeZone", kNoCell}},
    {"CronJob",
     Computed(
         "Suspend",
         [](Object o, Time) -> Value { return o.spec()["suspend"].boolean() ? "True" : "False"; },
         "boolean")},
    {"CronJob",
     Computed(
         "Active", [](Object o, Time) -> Value { return o.status()["active"].size(); }, "integer")},
    {"CronJob", Computed("Last Schedule",
                         [](Object o, Time now) -> Value {
                           const Value& last = o.status()["lastScheduleTime"];
                           return last.is_null() ? Value(kNoCell) : AgeOf(last, now);
                         })},
    {"HorizontalPodAutoscaler", Computed("Reference",
                                         [](Object o, Time) {
                                           return Slashed(o.spec()["scaleTargetRef"]["kind"],
                                                          o.spec()["scaleTargetRef"]["name"]);
                                         })},
    {"HorizontalPodAutoscaler", Computed("Targets", AutoscalerTargets)},
    {"HorizontalPodAutoscaler",
     Computed("MinPods", [](Object o, Time) -> Value { return Plain(o.spec()["minReplicas"]); })},
    {"HorizontalPodAutoscaler", Counted("MaxPods", ".spec.maxReplicas", "string")},
    {"HorizontalPodAutoscaler", Counted("Replicas", ".status.currentReplicas", "string")},
    {"PodDisruptionBudget", {"Min Available", ".spec.minAvailable", "N/A"}},
    {"PodDisruptionBudget", {"Max Unavailable", ".spec.maxUnavailable", "N/A"}},
    {"PodDisruptionBudget", Counted("Allowed Disruptions", ".status.disruptionsAllowed")},
    {"PersistentVolumeClaim", Computed("Status", VolumePhase)},
    {"PersistentVolumeClaim", {"Volume", ".spec.volumeName"}},
    {"PersistentVolumeClaim", {"Capacity", ".status.capacity.storage"}},
    {"PersistentVolumeClaim",
     Computed("Access Modes",
              [](Object o, Time) { return AccessModes(o.status()["accessModes"]); })},
    {"PersistentVolume", {"Capacity", ".spec.capacity.storage"}},
    {"PersistentVolume",
     Computed("Access Modes", [](Object o, Time) { return AccessModes(o.spec()["accessModes"]); })},
    {"PersistentVolume", {"Reclaim Policy", ".spec.persistentVolumeReclaimPolicy"}},
    {"PersistentVolume", Computed("Status", VolumePhase)},
    {"PersistentVolume", Computed("Claim",
                                  [](Object o, Time) {
                                    return Slashed(o.spec()["claimRef"]["namespace"],
                                                   o.spec()["claimRef"]["name"]);
                                  })},
    {kVolumes, {"StorageClass", ".spec.storageClassName"}},
    {kVolumes, {"VolumeAttributesClass", ".spec.volumeAttributesClassName", "<unset>"}},
    {"PersistentVolume", {"Reason", ".status.reason"}},
    {"StorageClass", {"Provisioner", ".provisioner"}},
    {"StorageClass", {"ReclaimPolicy", ".reclaimPolicy"}},
    {"StorageClass", {"VolumeBindingMode", ".volumeBindingMode"}},
    {"StorageClass", Computed("AllowVolumeExpansion",
                              [](Object o, Time) -> Value {
                                return o.object()["allowVolumeExpansion"].boolean();
                              })},
    {"Ingress", {"Class", ".spec.ingressClassName", kNoCell}},
    {"Ingress",
     Computed("Hosts",
              [](Object o, Time) { return Abbreviated(Each(o.spec()["rules"], ".host"), "*"); })},
    {"Ingress",
     Computed("Address", [](Object o, Time) { return Joined(BalancerAddresses(o), ""); })},
    {"Ingress",
     Computed("Ports",
              [](Object o, Time) -> Value { return o.spec().has("tls") ? "80, 443" : "80"; })},
    {"NetworkPolicy",
     Computed("Pod-Selector",
              [](Object o, Time) { return SelectorText(o.spec()["podSelector"]); })},
    {kBindings, Computed("Role",
                         [](Object o, Time) {
                           return Slashed(o.object()["roleRef"]["kind"],
                                          o.object()["roleRef"]["name"]);
                         })},
    {"MutatingWebhookConfiguration ValidatingWebhookConfiguration",
     Computed(
         "Webhooks", [](Object o, Time) -> Value { return o.object()["webhooks"].size(); },
         "integer")},
    {"PriorityClass", Counted("Value", ".value")},
    {"PriorityClass",
     Computed(
         "Global-Default",
         [](Object o, Time) -> Value { return o.object()["globalDefault"].boolean(); }, "boolean")},
    {"Lease", {"Holder", ".spec.holderIdentity"}},
    {"RuntimeClass", {"Handler", ".handler"}},
    {"ResourceSlice", {"Node", ".spec.nodeName"}},
    {"ResourceSlice", {"Driver", ".spec.driver"}},
    {"ResourceSlice", {"Pool", ".spec.pool.name"}},
};

constexpr KindsColumn kAfterAge[] = {
    {"Pod", Wide({"IP", ".status.podIPs[0].ip", kNoCell})},
    {"Pod", Wide({"Node", ".spec.nodeName", kNoCell})},
    {"Pod", Wide({"Nominated Node", ".status.nominatedNodeName", kNoCell})},
    {"Pod", Wide(Computed("Readiness Gates", ReadinessGates))},
    {"Node", {"Version", ".status.nodeInfo.kubeletVersion"}},
    {"Node", Wide({"Internal-IP", ".status.addresses[?(@.type=='InternalIP')].address", kNoCell})},
    {"Node", Wide({"External-IP", ".status.addresses[?(@.type=='ExternalIP')].address", kNoCell})},
    {"Node", Wide({"OS-Image", ".status.nodeInfo.osImage", "<unknown>"})},
    {"Node", Wide({"Kernel-Version", ".status.nodeInfo.kernelVersion", "<unknown>"})},
    {"Node", Wide({"Container-Runtime", ".status.nodeInfo.containerRuntimeVersion", "<unknown>"})},
    {kTemplated, Wide(Computed("Containers",
                               [](Object o, Time) {
                                 return Joined(
                                     Each(PodSpecView(TemplateSpec(o)).containers(), ".name"), "");
                               }))},
    {kTemplated, Wide(Computed("Images",
                               [](Object o, Time) {
                                 return Joined(
                                     Each(PodSpecView(TemplateSpec(o)).containers(), ".image"), "");
                               }))},
    {"CronJob DaemonSet Deployment Job ReplicaSet ReplicationController Service",
     Wide(Computed("Selector",
                   [](Object o, Time) { return SelectorText(WorkloadSpec(o)["selector"]); }))},
    {kVolumes, Wide({"VolumeMode", ".spec.volumeMode", "<unset>"})},
    {kBindings, Wide(Computed("Users", [](Object o, Time) { return Subjects(o, "User"); }))},
    {kBindings, Wide(Computed("Groups", [](Object o, Time) { return Subjects(o, "Group"); }))},
    {kBindings, Wide(Computed("ServiceAccounts",
                              [](Object o, Time) { return Subjects(o, "ServiceAccount"); }))},
    {"PriorityClass", {"PreemptionPolicy", ".preemptionPolicy"}},
    {"CertificateSigningRequest", {"SignerName", ".spec.signerName"}},
    {"CertificateSigningRequest", {"Requestor", ".spec.username"}},
    {"CertificateSigningRequest", Computed("RequestedDuration",
                                           [](Object o, Time) -> Value {
                                             const Value& seconds = o.spec()["expirationSeconds"];
                                             return seconds.is_null()
                                                        ? Value(kNoCell)
                                                        : HumanDuration(1s * seconds.integer());
                                           })},
    {"CertificateSigningRequest", Computed("Condition", SigningState)},
};

constexpr Column kEventColumns[] = {Computed("Last Seen", LastSeen),
                                    {"Type", ".type"},
                                    {"Reason", ".reason"},
                                    Computed("Object", EventObject),
                                    Wide({"Subobject", ".involvedObject.fieldPath"}),
                                    Wide(Computed("Source", EventSource)),
                                    {"Message", ".message"},
                                    Wide(Computed("First Seen", FirstSeen)),
                                    Wide(Computed("Count", EventCount)),
                                    Wide(kNameColumn)};

bool IsAmong(std::string_view kind, std::string_view kinds) {
  const Words names = absl::StrSplit(kinds, ' ');
  return std::ranges::contains(names, kind);
}

}  // namespace

std::vector<Column> ColumnsOf(std::string_view kind) {
  if (kind == "Event") return {std::from_range, kEventColumns};
  if (IsAmong(kind, "ClusterRole CSIStorageCapacity CustomResourceDefinition LimitRange Role"))
    return {kNameColumn,
            {.name = "Created At", .path = ".metadata.creationTimestamp", .type = "date"}};
  std::vector<Column> columns{kNameColumn};
  const auto add_from = [&](std::span<const KindsColumn> table) {
    for (const auto& [kinds, column] : table) {
      if (IsAmong(kind, kinds)) columns.push_back(column);
    }
  };
  add_from(kBeforeAge);
  columns.push_back(kAgeColumn);
  add_from(kAfterAge);
  return columns;
}

std::string HumanDuration(Duration duration) {
  constexpr Duration kDay = 24h;
  constexpr Duration kYear = 365 * kDay;
  struct Range {
    Duration below, unit;
    char letter;
    // The second unit, if one is shown.
    Duration minor_unit{};
    char minor_letter = 0;
  };
  constexpr Range kRanges[] = {{2min, 1s, 's'},        {10min, 1min, 'm', 1s, 's'},
                               {3h, 1min, 'm'},        {8h, 1h, 'h', 1min, 'm'},
                               {2 * kDay, 1h, 'h'},    {8 * kDay, kDay, 'd', 1h, 'h'},
                               {2 * kYear, kDay, 'd'}, {8 * kYear, kYear, 'y', kDay, 'd'}};
  if (duration <= -2s) return "<invalid>";
  for (const Range& range : kRanges) {
    if (duration >= range.below) continue;
    const std::string major =
        fmt::format("{}{}", std::max<int64_t>(duration / range.unit, 0), range.letter);
    const int64_t minor = range.minor_letter != 0 ? duration % range.unit / range.minor_unit : 0;
    return minor == 0 ? major : fmt::format("{}{}{}", major, minor, range.minor_letter);
  }
  return fmt::format("{}y", duration / kYear);
}

std::string AgeOf(const Value& time, Time now) {
  const std::optional<Time> then = ParseTime(time.str());
  return then ? HumanDuration(SaturatingAdd(now, -then->time_since_epoch()).time_since_epoch())
              : "<unknown>";
}

}  // namespace kstage::apiserver
