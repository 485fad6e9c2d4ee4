#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

constexpr Syntax kVariableName{
    [](std::string_view text) {
      return std::ranges::all_of(text, [](char c) { return absl::ascii_isprint(c) && c != '='; });
    },
    "printable ASCII without ="};

constexpr Syntax kHeaderName{[](std::string_view text) {
                               const auto allowed = [](char c) {
                                 return absl::ascii_isalnum(c) || c == '-';
                               };
                               return !text.empty() && std::ranges::all_of(text, allowed);
                             },
                             "the name of an HTTP header: letters, digits and dashes"};

void CheckPorts(const Field& ports) {
  std::vector<Value> names;
  for (const Field& port : ports.items()) {
    if (port["name"].is_filled() && port["name"].Is(kPortName)) port["name"].IsNewIn(names);
    if (port["containerPort"].integer() == 0) {
      port["containerPort"].Required();
    } else {
      port["containerPort"].Between(1, 65535);
    }
    port["hostPort"].Between(1, 65535);
    port["protocol"].IsNeededOneOf({"SCTP", "TCP", "UDP"});
  }
}

void CheckValueSource(const Field& variable) {
  const Field source = variable["valueFrom"];
  if (!source.is_set()) return;
  if (source["fieldRef"].is_set()) {
    CheckFieldRef(source["fieldRef"], {"metadata.name", "metadata.namespace", "metadata.uid",
                                       "spec.nodeName", "spec.serviceAccountName", "status.hostIP",
                                       "status.hostIPs", "status.podIP", "status.podIPs"});
  }
  if (source["resourceFieldRef"].is_set()) CheckResourceRef(source["resourceFieldRef"], false);
  for (const char* kind : {"configMapKeyRef", "secretKeyRef"}) {
    if (!source[kind].is_set()) continue;
    source[kind]["name"].Is(kDnsSubdomain);
    source[kind]["key"].IsNeeded(kFileKey);
  }
  if (source.value().size() != 1) source.Invalid("must have exactly one source");
  if (variable["value"].is_filled())
    source.Invalid("may not be specified when `value` is not empty");
}

void CheckVariables(const Field& container) {
  for (const Field& variable : container["env"].items()) {
    variable["name"].IsNeeded(kVariableName);
    CheckValueSource(variable);
  }
  for (const Field& source : container["envFrom"].items()) {
    source["prefix"].MayBe(kVariableName);
    int count = 0;
    for (const char* kind : {"configMapRef", "secretRef"}) {
      if (!source[kind].is_set()) continue;
      if (source[kind]["name"].Needed()) CheckNamePrefix(source[kind]["name"], kDnsSubdomain);
      ++count;
    }
    if (count != 1) container["envFrom"].Invalid("must have one of configMapRef and secretRef");
  }
}

// Of a probe or a lifecycle hook.
void CheckHandler(const Field& handler, const Value& pod_spec) {
  int count = 0;
  for (const std::string_view kind : {"exec", "httpGet", "tcpSocket", "grpc", "sleep"}) {
    const Field action = handler[kind];
    if (!action.is_set()) continue;
    if (++count > 1) {
      action.Forbidden("may not specify more than 1 handler type");
    } else if (kind == "exec") {
      action["command"].Needed();
    } else if (kind == "sleep") {
      action.Holding(action["seconds"].value())
          .Between(0, pod_spec["terminationGracePeriodSeconds"].integer());
    } else {
      CheckPortNumberOrName(action["port"]);
      if (kind == "httpGet") action["scheme"].IsOneOf({"HTTP", "HTTPS"});
      for (const Value& header : action.value()["httpHeaders"].items())
        action["httpHeaders"].Holding(header["name"]).Is(kHeaderName);
    }
  }
  if (count == 0) handler.Required("must specify a handler type");
}

void CheckProbesAndHooks(const Field& container, const Value& pod_spec, bool allowed) {
  constexpr std::string_view kOnlySidecars = "an init container needs restartPolicy Always for it";
  for (const std::string_view name : {"livenessProbe", "readinessProbe", "startupProbe"}) {
    const Field probe = container[name];
    if (!allowed) probe.NotAllowed(kOnlySidecars);
    if (!allowed || !probe.is_set()) continue;
    CheckHandler(probe, pod_spec);
    for (const char* number : {"initialDelaySeconds", "timeoutSeconds", "periodSeconds",
                               "successThreshold", "failureThreshold"}) {
      probe[number].AtLeast(0);
    }
    probe["terminationGracePeriodSeconds"].AtLeast(1);
    if (name == "readinessProbe") {
      if (probe["terminationGracePeriodSeconds"].is_set())
        probe["terminationGracePeriodSeconds"].Invalid("must not be set for readinessProbes");
    } else if (probe["successThreshold"].integer() != 1) {
      probe["successThreshold"].Invalid("must be 1");
    }
  }
  if (!allowed) return container["lifecycle"].NotAllowed(kOnlySidecars);
  for (const char* hook : {"postStart", "preStop"}) {
    if (container["lifecycle"][hook].is_set()) CheckHandler(container["lifecycle"][hook], pod_spec);
  }
}

void CheckResizePolicies(const Field& policies, const Value& pod_spec) {
  std::vector<Value> resources;
  for (const Field& policy : policies.items()) {
    policy.Holding(policy["resourceName"].value()).IsNewIn(resources);
    policies.Holding(policy["resourceName"].value()).IsNeededOneOf({"cpu", "memory"});
    const Field restart = policies.Holding(policy["restartPolicy"].value());
    restart.IsNeededOneOf({"NotRequired", "RestartContainer"});
    if (pod_spec["restartPolicy"] == "Never" && restart.str() != "NotRequired")
      restart.Invalid("must be NotRequired in a pod that never restarts");
  }
}

void CheckContainer(const Field& container, const Value& pod_spec, std::span<const Value> volumes) {
  container["name"].IsNeeded(kDnsLabel);
  container["image"].Needed();
  container["terminationMessagePolicy"].IsNeededOneOf({"File", "FallbackToLogsOnError"});
  container["imagePullPolicy"].IsNeededOneOf({"Always", "IfNotPresent", "Never"});
  CheckPorts(container["ports"]);
  CheckVariables(container);
  CheckMounts(container, pod_spec["volumes"], volumes);
  CheckResizePolicies(container["resizePolicy"], pod_spec);
}

void CheckEphemeralLimits(const Field& container) {
  constexpr std::string_view kWhy = "not for an ephemeral container";
  for (const char* part :
       {"ports", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe", "resizePolicy"}) {
    container[part].NotAllowed(kWhy);
  }
  if (container["resources"].is_filled()) container["resources"].Forbidden(kWhy);
  for (const Field& mount : container["volumeMounts"].items()) {
    mount["subPath"].NotAllowed(kWhy);
    mount["subPathExpr"].NotAllowed(kWhy);
  }
}

void CheckHostPorts(const Field& container, std::vector<Value>& taken) {
  for (const Field& port : container["ports"].items()) {
    if (!port["hostPort"].is_set()) continue;
    const std::string place = fmt::format("{}/{}/{}", port["hostIP"].str(), port["protocol"].str(),
                                          port["hostPort"].integer());
    port["hostPort"].Holding(place).IsNewIn(taken);
  }
}

}  // namespace

void CheckPortNumberOrName(const Field& port) {
  if (port.value().is_string()) {
    port.Is(kPortName);
  } else {
    port.Holding(port.integer()).Between(1, 65535);
  }
}

void CheckFieldRef(const Field& reference, Field::Words allowed) {
  const Field field = reference["fieldPath"];
  if (!field.Needed()) return;
  const std::string_view path = field.str();
  const std::string_view map = path.substr(0, path.find("['"));
  const bool of_map = map == "metadata.labels" || map == "metadata.annotations";
  if (reference["apiVersion"].str() == "v1") {
    if (of_map && map != path && path.ends_with("']")) {
      const std::string_view key = path.substr(map.size() + 2, path.size() - map.size() - 4);
      reference.Holding(map == "metadata.labels" ? std::string(key) : absl::AsciiStrToLower(key))
          .Is(kQualifiedName);
      return;
    }
    if (field.IsAmong({"metadata.annotations", "metadata.labels", "metadata.name",
                       "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.restartPolicy",
                       "spec.serviceAccountName", "spec.schedulerName", "status.phase",
                       "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"})) {
      field.IsOneOf(allowed);
      return;
    }
  }
  field.Invalid("field label not supported");
}

void CheckContainers(const Field& pod_spec, std::span<const Value> volumes) {
  const Value& spec = pod_spec.value();
  std::vector<Value> names;
  std::vector<Value> host_ports;
  pod_spec["containers"].Needed();
  for (const Field& container : pod_spec["containers"].items()) {
    CheckContainer(container, spec, volumes);
    CheckProbesAndHooks(container, spec, true);
    container["name"].IsNewIn(names);
    CheckHostPorts(container, host_ports);
  }
  for (const Field& container : pod_spec["initContainers"].items()) {
    CheckContainer(container, spec, volumes);
    CheckProbesAndHooks(container, spec, container["restartPolicy"].str() == "Always");
    if (container["name"].is_filled() || std::ranges::contains(names, ""))
      container["name"].IsNewIn(names);
    host_ports.clear();
    CheckHostPorts(container.Called(pod_spec["initContainers"].path() + "[0]"), host_ports);
  }
  const std::vector<Value> targets = names;
  for (const Field& container : pod_spec["ephemeralContainers"].items()) {
    if (const Field target = container["targetContainerName"];
        target.is_filled() && !std::ranges::contains(targets, target.value())) {
      target.NotFound();
    }
    CheckContainer(container, spec, volumes);
    container["name"].IsNewIn(names);
    CheckEphemeralLimits(container);
  }
}

}  // namespace kstage::validation
