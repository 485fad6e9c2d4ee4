#include <absl/strings/strip.h>

#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

void CheckServicePorts(const Field& spec) {
  std::vector<Value> names;
  std::vector<Value> numbers;
  std::vector<Value> node_ports;
  for (const Field& port : spec["ports"].items()) {
    const Field name = port["name"];
    if (spec["ports"].value().size() > 1) name.Needed();
    if (name.is_filled()) name.Is(kDnsLabel);
    if (name.is_filled()) name.IsNewIn(names);
    port["port"].Between(1, 65535);
    const Field protocol = port["protocol"];
    protocol.IsNeededOneOf({"SCTP", "TCP", "UDP"});
    CheckPortNumberOrName(port["targetPort"]);
    if (port["appProtocol"].is_set()) port["appProtocol"].Is(kQualifiedName);
    port.Holding(Value::Array({port["port"].value(), protocol.value()})).IsNewIn(numbers);
    const Field node_port = port["nodePort"];
    if (!node_port.is_set()) continue;
    if (spec["type"].str() == "ClusterIP")
      node_port.Forbidden("may not be used when `type` is 'ClusterIP'");
    node_port.Holding(Value::Array({node_port.value(), protocol.value()})).IsNewIn(node_ports);
  }
}

void CheckServiceType(const Field& spec) {
  const Field type = spec["type"];
  const bool headless = spec["clusterIP"].str() == "None";
  type.IsNeededOneOf({"ClusterIP", "ExternalName", "LoadBalancer", "NodePort"});
  if (type.str() == "ExternalName") {
    for (const char* key : {"clusterIPs", "ipFamilies", "ipFamilyPolicy"})
      spec[key].NotAllowed("may not be set for ExternalName services");
    const Field name = spec["externalName"];
    name.Holding(absl::StripSuffix(name.str(), ".")).IsNeeded(kDnsSubdomain);
  } else if (!headless) {
    spec["ports"].Needed();
  }
  const bool external = type.IsAmong({"LoadBalancer", "NodePort"});
  for (const Field& address : spec["clusterIPs"].items()) {
    if (address.str() != "None") address.Is(kIpAddress);
    if (address.str() == "None" && external) address.Invalid("may not be 'None' for this type");
  }
  const Field policy = spec["externalTrafficPolicy"];
  if (external || (type.str() == "ClusterIP" && spec["externalIPs"].is_filled())) {
    policy.IsNeededOneOf({"Cluster", "Local"});
  } else if (policy.is_filled()) {
    policy.Invalid("may only be set for externally-accessible services");
  }
  if (type.str() == "LoadBalancer") return;
  for (const char* key : {"loadBalancerClass", "allocateLoadBalancerNodePorts"})
    spec[key].NotAllowed("may only be used when `type` is 'LoadBalancer'");
  spec["LoadBalancerSourceRanges"]
      .Holding(spec["loadBalancerSourceRanges"].value())
      .NotAllowed("may only be used when `type` is 'LoadBalancer'");
}

void CheckBackend(const Field& backend) {
  const Field service = backend["service"];
  if (service.is_set() == backend["resource"].is_set())
    return backend.Invalid("must have one of resource and service");
  if (!service.is_set()) return;
  service["name"].IsNeeded(kServiceName);
  const Field port = service["port"];
  if (port["name"].is_filled() && port["number"].is_set()) {
    backend.Invalid("cannot set both port name & port number");
  } else if (port["name"].is_filled()) {
    port["name"].Is(kPortName);
  } else if (port["number"].is_set()) {
    port["number"].Between(1, 65535);
  } else {
    backend.Required("port name or number is required");
  }
}

}  // namespace

void CheckService(const Change& change) {
  const Field spec = change.object["spec"];
  if (!change.is_new() && change.Touches("status")) {
    const Field ingress = change.object["status"]["loadBalancer"]["ingress"];
    if (spec["type"].str() != "LoadBalancer")
      ingress.NotAllowed("may only be used when `spec.type` is 'LoadBalancer'");
    for (const Field& entry : ingress.items()) entry["ip"].MayBe(kIpAddress);
  }
  if (!change.Touches("spec")) return;
  CheckServiceType(spec);
  CheckServicePorts(spec);
  CheckLabels(spec["selector"]);
  spec["sessionAffinity"].IsNeededOneOf({"ClientIP", "None"});
  spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"].Between(1, 86400);
  if (spec["internalTrafficPolicy"].is_set())
    spec["internalTrafficPolicy"].IsOneOf({"Cluster", "Local"});
  if (spec["ipFamilyPolicy"].is_set())
    spec["ipFamilyPolicy"].IsOneOf({"PreferDualStack", "RequireDualStack", "SingleStack"});
  for (const Field& address : spec["externalIPs"].items()) address.Is(kIpAddress);
  const Value& old = change.before["spec"]["clusterIP"];
  if (!old.is_null() && spec["clusterIP"].is_set() && spec["clusterIP"].value() != old)
    spec["clusterIPs"].items().at(0).Invalid("may not change once set");
}

void CheckEndpoints(const Change& change) {
  for (const Field& subset : change.object["subsets"].items()) {
    if (!subset["addresses"].is_filled() && !subset["notReadyAddresses"].is_filled())
      subset.Required("must specify `addresses` or `notReadyAddresses`");
    for (const char* list : {"addresses", "notReadyAddresses"}) {
      for (const Field& address : subset[list].items()) address["ip"].Is(kIpAddress);
    }
    for (const Field& port : subset["ports"].items()) {
      if (subset["ports"].value().size() > 1) port["name"].Needed();
      port["name"].MayBe(kDnsLabel);
      port["port"].Between(1, 65535);
      port["protocol"].IsNeededOneOf({"SCTP", "TCP", "UDP"});
    }
  }
}

void CheckEndpointSlice(const Change& change) {
  const Field type = change.object["addressType"];
  type.IsNeededOneOf({"FQDN", "IPv4", "IPv6"});
  if (!change.is_new()) type.Keeps(change.before["addressType"]);
  if (change.object["endpoints"].value().size() > 1000) change.object["endpoints"].TooMany(1000);
  for (const Field& endpoint : change.object["endpoints"].items()) {
    endpoint["addresses"].Needed();
    if (!type.IsAmong({"IPv4", "IPv6"})) continue;
    for (const Field& address : endpoint["addresses"].items()) address.Is(kIpAddress);
  }
  std::vector<Value> names;
  for (const Field& port : change.object["ports"].items()) {
    port["name"].MayBe(kDnsLabel);
    port["name"].IsNewIn(names);
    port["protocol"].IsOneOf({"SCTP", "TCP", "UDP"});
  }
}

void CheckIngress(const Change& change) {
  const Field spec = change.object["spec"];
  if (!spec["rules"].is_filled() && !spec["defaultBackend"].is_set())
    spec.Invalid("either `defaultBackend` or `rules` must be specified");
  if (spec["defaultBackend"].is_set()) CheckBackend(spec["defaultBackend"]);
  if (spec["ingressClassName"].is_set()) spec["ingressClassName"].Is(kDnsSubdomain);
  for (const Field& rule : spec["rules"].items()) {
    rule["host"].Holding(absl::StripPrefix(rule["host"].str(), "*.")).MayBe(kDnsSubdomain);
    if (rule["http"].is_set()) rule["http"]["paths"].Needed();
    for (const Field& path : rule["http"]["paths"].items()) {
      const Field type = path["pathType"];
      if (!type.is_set()) {
        type.Required();
        continue;
      }
      if (type.IsOneOf({"Exact", "ImplementationSpecific", "Prefix"}) &&
          !path["path"].str().starts_with('/') &&
          (path["path"].is_filled() || type.str() != "ImplementationSpecific")) {
        path["path"].Invalid("must be an absolute path");
      }
      CheckBackend(path["backend"]);
    }
  }
}

}  // namespace kstage::validation
