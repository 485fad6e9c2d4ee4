#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "kube/quantity.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

constexpr Syntax kVariableName{
    [](std::string_view text) {
      return std::ranges::all_of(text, [](char c) { return absl::ascii_isprint(c) && c != '='; });
    },
    "printable ASCII without ="};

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
  const Field resource = source["resourceFieldRef"]["resource"];
  if (source["resourceFieldRef"].is_set() && !resource.str().contains(".hugepages-")) {
    resource.IsNeededOneOf({"limits.cpu", "limits.ephemeral-storage", "limits.memory",
                            "requests.cpu", "requests.ephemeral-storage", "requests.memory"});
  }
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
      source[kind]["name"].IsNeeded(kDnsSubdomain);
      ++count;
    }
    if (count != 1) container["envFrom"].Invalid("must have one of configMapRef and secretRef");
  }
}

void CheckMounts(const Field& container, std::span<const Value> volumes) {
  const Field mounts = container["volumeMounts"];
  std::vector<Value> paths;
  for (const Field& mount : mounts.items()) {
    mount["name"].Needed();
    if (!std::ranges::contains(volumes, mount["name"].value())) mount["name"].NotFound();
    const Field path = mount["mountPath"];
    path.Needed();
    if (std::ranges::contains(paths, path.value())) path.Invalid("must be unique");
    paths.push_back(path.value());
    const Field unnumbered = mounts.Holding(mount.value());
    CheckInnerPath(unnumbered["subPath"]);
    CheckInnerPath(unnumbered["subPathExpr"]);
    if (mount["subPath"].is_filled() && mount["subPathExpr"].is_filled())
      mount["subPathExpr"].Invalid("subPathExpr and subPath are mutually exclusive");
    const Field propagation = unnumbered["mountPropagation"];
    if (propagation.is_set()) propagation.IsOneOf({"Bidirectional", "HostToContainer", "None"});
    if (propagation.str() == "Bidirectional" &&
        !container.value()["securityContext"]["privileged"].boolean()) {
      propagation.Forbidden("Bidirectional is only for privileged containers");
    }
  }
}

// Of a probe or a lifecycle hook.
void CheckHandler(const Field& handler) {
  int count = 0;
  for (const std::string_view kind : {"exec", "httpGet", "tcpSocket", "grpc", "sleep"}) {
    const Field action = handler[kind];
    if (!action.is_set()) continue;
    if (++count > 1) {
      action.Forbidden("may not specify more than 1 handler type");
    } else if (kind == "exec") {
      action["command"].Needed();
    } else if (kind == "sleep") {
      action.Holding(action["seconds"].value()).AtLeast(0);
    } else {
      CheckPortNumberOrName(action["port"]);
      if (kind == "httpGet") action["scheme"].IsOneOf({"HTTP", "HTTPS"});
    }
  }
  if (count == 0) handler.Required("must specify a handler type");
}

void CheckProbesAndHooks(const Field& container, bool allowed) {
  constexpr std::string_view kOnlySidecars = "an init container needs restartPolicy Always for it";
  for (const std::string_view name : {"livenessProbe", "readinessProbe", "startupProbe"}) {
    const Field probe = container[name];
    if (!allowed) probe.NotAllowed(kOnlySidecars);
    if (!allowed || !probe.is_set()) continue;
    CheckHandler(probe);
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
    if (container["lifecycle"][hook].is_set()) CheckHandler(container["lifecycle"][hook]);
  }
}

void CheckSecurity(const Field& context) {
  if (!context.is_set()) return;
  context["runAsUser"].Between(0, INT32_MAX);
  context["runAsGroup"].Between(0, INT32_MAX);
  if (context["procMount"].is_set()) context["procMount"].IsOneOf({"Default", "Unmasked"});
  CheckProfiles(context);
  const Value& given = context.value();
  const bool powerful =
      given["privileged"].boolean() ||
      std::ranges::contains(given["capabilities"]["add"].items(), "CAP_SYS_ADMIN");
  if (given["allowPrivilegeEscalation"] == false && powerful)
    context.Invalid("cannot set `allowPrivilegeEscalation` to false in a privileged container");
}

void CheckContainer(const Field& container, std::span<const Value> volumes, bool runs_on) {
  container["name"].IsNeeded(kDnsLabel);
  container["image"].Needed();
  container["terminationMessagePolicy"].IsNeededOneOf({"File", "FallbackToLogsOnError"});
  container["imagePullPolicy"].IsNeededOneOf({"Always", "IfNotPresent", "Never"});
  if (container["restartPolicy"].is_set() && container.path().contains("initContainers"))
    container["restartPolicy"].IsOneOf({"Always"});
  CheckPorts(container["ports"]);
  CheckVariables(container);
  CheckMounts(container, volumes);
  CheckResources(container["resources"]);
  CheckSecurity(container["securityContext"]);
  CheckProbesAndHooks(container, runs_on);
}

void CheckHostPorts(const Field& container, std::vector<Value>& taken) {
  for (const Field& port : container["ports"].items()) {
    if (!port["hostPort"].is_set()) continue;
    const std::string place = fmt::format("{}/{}/{}", port["hostIP"].str(), port["protocol"].str(),
                                          port["hostPort"].integer());
    port["hostPort"].Holding(place).IsNewIn(taken);
  }
}

bool IsExtendedResource(std::string_view name) {
  return name.contains('/') && !name.contains("kubernetes.io/");
}

void CheckAmount(std::string_view name, const Field& amount) {
  const bool standard = name == "cpu" || name == "memory" || name == "ephemeral-storage" ||
                        name.starts_with("hugepages-");
  if (!standard && (!name.contains('/') || !kQualifiedName.holds(name)))
    amount.Holding(name).Invalid("must be a standard resource for containers, or have a domain");
  if (IsNegative(amount.value())) amount.Invalid("must be greater than or equal to 0");
  if (IsExtendedResource(name) && Quantity::FromValue(amount.value())->ToMilli() % 1000 != 0)
    amount.Invalid("must be an integer");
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
      reference.Holding(absl::AsciiStrToLower(key)).Is(kQualifiedName);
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

void CheckProfiles(const Field& security_context) {
  for (const char* kind : {"seccompProfile", "appArmorProfile"}) {
    const Field profile = security_context[kind];
    if (!profile.is_set()) continue;
    profile["type"].IsNeededOneOf({"Localhost", "RuntimeDefault", "Unconfined"});
    const Field local = profile["localhostProfile"];
    if (profile["type"].str() == "Localhost") {
      if (!local.is_set()) local.Required("must be set when the type is Localhost");
    } else if (local.is_set()) {
      local.Invalid("can only be set when the type is Localhost");
    }
  }
}

void CheckResources(const Field& resources) {
  const Field limits = resources["limits"];
  const Field requests = resources["requests"];
  for (const Value& name : limits.value().keys()) CheckAmount(name.str(), limits.Entry(name.str()));
  for (const auto& [name, request] : requests.value().members()) {
    CheckAmount(name, requests.Entry(name));
    const bool exact = IsExtendedResource(name) || name.starts_with("hugepages-");
    const Value& limit = limits.value()[name];
    if (limit.is_null()) {
      if (exact)
        limits.Required(fmt::format("{} cannot be overcommitted, so it needs a limit", name));
      continue;
    }
    const auto order = *Quantity::FromValue(request) <=> *Quantity::FromValue(limit);
    if (order > 0 || (exact && order != 0)) {
      requests.Holding(request).Invalid(fmt::format(
          "must be {}equal to {} limit of {}", exact ? "" : "less than or ", name, limit.str()));
    }
  }
}

void CheckContainers(const Field& pod_spec, std::span<const Value> volumes) {
  std::vector<Value> names;
  std::vector<Value> host_ports;
  pod_spec["containers"].Needed();
  for (const Field& container : pod_spec["containers"].items()) {
    CheckContainer(container, volumes, true);
    container["name"].IsNewIn(names);
    container["restartPolicy"].NotAllowed("may not be set for non-init containers");
    CheckHostPorts(container, host_ports);
  }
  for (const Field& container : pod_spec["initContainers"].items()) {
    CheckContainer(container, volumes, container["restartPolicy"].str() == "Always");
    if (container["name"].is_filled()) container["name"].IsNewIn(names);
    host_ports.clear();
    CheckHostPorts(container, host_ports);
  }
  for (const Field& container : pod_spec["ephemeralContainers"].items()) {
    if (const Field target = container["targetContainerName"];
        target.is_filled() && !std::ranges::contains(names, target.value())) {
      target.NotFound();
    }
    CheckContainer(container, volumes, true);
    container["name"].IsNewIn(names);
    for (const char* part : {"ports", "resources", "lifecycle", "livenessProbe", "readinessProbe",
                             "startupProbe", "resizePolicy"}) {
      if (container[part].is_filled()) container[part].Forbidden("not for an ephemeral container");
    }
  }
}

}  // namespace kstage::validation
