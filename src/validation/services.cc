#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "net/url.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"
#include "validation/validation.h"

namespace kstage::validation {
namespace {

constexpr std::string_view kOnlyBalancers = "may only be used when `type` is 'LoadBalancer'";

bool IsHeadless(const Value& spec) { return spec["clusterIPs"] == Value::Array({"None"}); }

// An address that another machine can reach.
void CheckReachable(const Field& address) {
  if (!address.Is(kIpAddress)) return;
  const std::string bytes = ParseIpAddress(std::string(address.str())).value_or("");
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(bytes[i]); };
  const size_t first_set = bytes.find_first_not_of('\0');
  const bool local = bytes.size() == 4 ? byte(0) == 127 || (byte(0) == 169 && byte(1) == 254) ||
                                             (byte(0) == 224 && byte(1) == 0 && byte(2) == 0)
                                       : (first_set == 15 && byte(15) == 1) ||
                                             (byte(0) == 0xFE && byte(1) >> 6 == 2) ||
                                             (byte(0) == 0xFF && (byte(1) & 0x0F) == 2);
  if (local || first_set == std::string::npos)
    address.Invalid("may not be unspecified, loopback or link-local");
}

void CheckAddressesAndFamilies(const Field& spec) {
  const Field addresses = spec["clusterIPs"];
  if (addresses.value().at(0) != spec["clusterIP"].value())
    addresses.Invalid("must start with the clusterIP, and needs one");
  std::vector<Value> families;
  for (const Field& family : spec["ipFamilies"].items()) {
    family.IsOneOf({"IPv4", "IPv6"});
    family.IsNewIn(families);
  }
  spec["ipFamilyPolicy"].IfSetIsOneOf({"PreferDualStack", "RequireDualStack", "SingleStack"});
  if (IsHeadless(spec.value())) return;
  const size_t earlier = spec.faults();
  const std::vector<Field> all = addresses.items();
  for (const Field& address : all) {
    if (&address == all.data() && address.str() == "None") {
      addresses.Invalid("'None' must stand alone");
    } else {
      address.Is(kIpAddress);
    }
  }
  if (spec.faults() > earlier) return;
  CheckOnePerFamily(addresses);
  for (size_t i = 0; i < all.size(); ++i) {
    if (spec.value()["ipFamilies"].at(i) == (all[i].str().contains(':') ? "IPv4" : "IPv6"))
      all[i].Invalid("is not of the family that ipFamilies has in this place");
  }
}

void CheckSourceRanges(const Field& service) {
  const Field spec = service["spec"];
  const Field ranges =
      spec["LoadBalancerSourceRanges"].Holding(spec["loadBalancerSourceRanges"].value());
  const Field annotation = service["metadata"]["annotations"].Entry(
      "service.beta.kubernetes.io/load-balancer-source-ranges");
  if (spec["type"].str() != "LoadBalancer")
    (ranges.is_set() ? ranges : annotation).NotAllowed(kOnlyBalancers);
  for (const Field& range : ranges.items())
    range.Holding(absl::StripAsciiWhitespace(range.str())).Is(kCidr);
  if (ranges.is_set()) return;
  for (const std::string_view range : absl::StrSplit(annotation.str(), ',', absl::SkipWhitespace()))
    annotation.Holding(absl::StripAsciiWhitespace(range)).Is(kCidr);
}

void CheckServiceChange(const Value& old, const Field& spec) {
  if (old["type"] == "LoadBalancer" && spec["type"].str() == "LoadBalancer") {
    if (spec["loadBalancerClass"].value() != old["loadBalancerClass"])
      spec["loadBalancerClass"].Invalid("may not change once set");
    if (old["externalTrafficPolicy"] == "Local" && spec["externalTrafficPolicy"].str() == "Local" &&
        spec["healthCheckNodePort"].value() != old["healthCheckNodePort"])
      spec["healthCheckNodePort"].Forbidden("field is immutable");
  }
  if (old["type"] == "ExternalName" || spec["type"].str() == "ExternalName") return;
  if (spec["clusterIP"].value() != old["clusterIP"])
    spec["clusterIP"].Called("spec.clusterIPs[0]").Invalid("may not change once set");
}

void CheckBalancerStatus(const Field& service) {
  const Field ingress = service["status"]["loadBalancer"]["ingress"];
  if (service["spec"]["type"].str() != "LoadBalancer") return ingress.NotAllowed(kOnlyBalancers);
  for (const Field& entry : ingress.items()) {
    entry["ip"].MayBe(kIpAddress);
    if (entry["ip"].is_filled()) entry["ipMode"].IfSetIsOneOf({"Proxy", "VIP"});
    if (!entry["ip"].is_filled()) entry["ipMode"].NotAllowed("needs an ip");
    entry["hostname"].MayBe(kDnsSubdomain);
    if (kIpAddress.holds(entry["hostname"].str()))
      entry["hostname"].Invalid("must be a DNS name, not an IP address");
  }
}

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
  const bool headless = IsHeadless(spec.value());
  type.IsNeededOneOf({"ClusterIP", "ExternalName", "LoadBalancer", "NodePort"});
  if (type.str() == "ExternalName") {
    for (const char* key : {"clusterIPs", "ipFamilies", "ipFamilyPolicy"})
      spec[key].NotAllowed("may not be set for ExternalName services");
    const Field name = spec["externalName"];
    name.Holding(absl::StripSuffix(name.str(), ".")).IsNeeded(kDnsSubdomain);
  } else {
    if (!headless) spec["ports"].Needed();
    CheckAddressesAndFamilies(spec);
  }
  const bool external = type.IsAmong({"LoadBalancer", "NodePort"});
  if (headless && external)
    spec["clusterIPs"].items()[0].Invalid("may not be 'None' for this type");
  const Field policy = spec["externalTrafficPolicy"];
  if (external || (type.str() == "ClusterIP" && spec["externalIPs"].is_filled())) {
    policy.IsNeededOneOf({"Cluster", "Local"});
  } else if (policy.is_filled()) {
    policy.Invalid("may only be set for externally-accessible services");
  }
  if (const Field port = spec["healthCheckNodePort"];
      type.str() == "LoadBalancer" && policy.str() == "Local") {
    port.Between(1, 65535);
  } else if (port.is_set()) {
    port.Invalid("is only for a LoadBalancer whose externalTrafficPolicy is Local");
  }
  if (type.str() == "LoadBalancer") {
    spec["loadBalancerClass"].IfSetIs(kQualifiedName);
    return;
  }
  for (const char* key : {"loadBalancerClass", "allocateLoadBalancerNodePorts"})
    spec[key].NotAllowed(kOnlyBalancers);
}

void CheckSliceEndpoint(const Field& endpoint, std::string_view type) {
  const Field addresses = endpoint["addresses"];
  addresses.Needed();
  addresses.HasAtMost(100);
  for (const Field& address : addresses.items()) {
    if (type == "FQDN") {
      const Field name = address.Holding(absl::StripSuffix(address.str(), "."));
      if (name.IsNeeded(kDnsSubdomain) && !name.str().contains('.'))
        name.Invalid("must be a domain with at least one dot");
    } else if (type == "IPv4" || type == "IPv6") {
      CheckReachable(address);
      if (kIpAddress.holds(address.str()) && address.str().contains(':') != (type == "IPv6"))
        addresses.Holding(address.value()).Invalid("is not of the addressType");
    }
  }
  endpoint["nodeName"].IfSetIs(kDnsSubdomain);
  endpoint["hostname"].IfSetIs(kDnsLabel);
  for (const std::string_view list : {"forZones", "forNodes"}) {
    if (!endpoint["hints"][list].HasAtMost(8)) return;
    std::vector<Value> names;
    for (const Field& hint : endpoint["hints"][list].items()) {
      hint["name"].IsNewIn(names);
      hint["name"].Is(list == "forZones" ? kLabelValue : kDnsSubdomain);
    }
  }
}

}  // namespace

void CheckOnePerFamily(const Field& list) {
  const std::span<const Value> all = list.value().items();
  if (all.size() > 2 ||
      (all.size() == 2 && all[0].str().contains(':') == all[1].str().contains(':')))
    list.Invalid("may have only one of each IP family");
}

FieldErrors CheckClusterIps(const Value& service) {
  FieldErrors errors;
  CheckAddressesAndFamilies(Field(service, "", errors)["spec"]);
  return errors;
}

void CheckService(const Change& change) {
  const Field spec = change.object["spec"];
  if (!change.is_new() && change.Touches("status")) CheckBalancerStatus(change.object);
  CheckSourceRanges(change.object);
  if (!change.Touches("spec")) return;
  CheckServiceType(spec);
  CheckServicePorts(spec);
  CheckLabels(spec["selector"]);
  spec["sessionAffinity"].IsNeededOneOf({"ClientIP", "None"});
  if (spec["sessionAffinity"].str() == "ClientIP")
    spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"].Between(1, 86400);
  spec["internalTrafficPolicy"].IfSetIsOneOf({"Cluster", "Local"});
  spec["trafficDistribution"].IfSetIsOneOf({"PreferClose", "PreferSameZone", "PreferSameNode"});
  for (const Field& address : spec["externalIPs"].items()) CheckReachable(address);
  if (!change.is_new()) CheckServiceChange(change.before["spec"], spec);
}

void CheckEndpoints(const Change& change) {
  for (const Field& subset : change.object["subsets"].items()) {
    if (!subset["addresses"].is_filled() && !subset["notReadyAddresses"].is_filled())
      subset.Required("must specify `addresses` or `notReadyAddresses`");
    for (const char* list : {"addresses", "notReadyAddresses"}) {
      for (const Field& address : subset[list].items()) {
        CheckReachable(address["ip"]);
        address["hostname"].MayBe(kDnsLabel);
        address["nodeName"].IfSetIs(kDnsSubdomain);
      }
    }
    for (const Field& port : subset["ports"].items()) {
      if (subset["ports"].value().size() > 1) port["name"].Needed();
      port["name"].MayBe(kDnsLabel);
      port["port"].Between(1, 65535);
      port["appProtocol"].IfSetIs(kQualifiedName);
      port["protocol"].IsNeededOneOf({"SCTP", "TCP", "UDP"});
    }
  }
}

void CheckEndpointSlice(const Change& change) {
  const Field type = change.object["addressType"];
  type.IsNeededOneOf({"FQDN", "IPv4", "IPv6"});
  if (!change.is_new()) type.Keeps(change.before["addressType"]);
  if (const Field endpoints = change.object["endpoints"];
      change.Touches("endpoints") && endpoints.HasAtMost(1000)) {
    for (const Field& endpoint : endpoints.items()) CheckSliceEndpoint(endpoint, type.str());
  }
  std::vector<Value> names;
  for (const Field& port : change.object["ports"].items()) {
    port["name"].MayBe(kDnsLabel);
    port["name"].IsNewIn(names);
    port["protocol"].IsOneOf({"SCTP", "TCP", "UDP"});
    port["appProtocol"].IfSetIs(kQualifiedName);
  }
}

}  // namespace kstage::validation
