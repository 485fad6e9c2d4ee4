#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "net/url.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

constexpr Syntax kHostPattern{
    [](std::string_view text) { return kDnsSubdomain.holds(absl::StripPrefix(text, "*.")); },
    "a lowercase domain, which may start with '*.'"};

void CheckTypedReference(const Field& reference) {
  reference["apiGroup"].IfSetIs(kDnsSubdomain);
  reference["kind"].IsNeeded(kPathSegment);
  reference["name"].IsNeeded(kPathSegment);
}

void CheckBackend(const Field& backend) {
  const Field service = backend["service"];
  if (service.is_set() == backend["resource"].is_set())
    return backend.Invalid("must have one of resource and service");
  if (!service.is_set()) return CheckTypedReference(backend["resource"]);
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

void CheckRoute(const Field& route) {
  const Field type = route["pathType"];
  const Field path = route["path"];
  if (!type.is_set()) return type.Required();
  const bool free = type.str() == "ImplementationSpecific";
  if (type.IsOneOf({"Exact", "ImplementationSpecific", "Prefix"})) {
    if (!path.str().starts_with('/') && (path.is_filled() || !free))
      path.Invalid("must be an absolute path");
    if (!free && Matches(path.str(), R"(//|%2[fF]|/\.\.?(/|$))"))
      path.Invalid("must not have an empty step, '.', '..' or an encoded slash");
  }
  CheckBackend(route["backend"]);
}

// The leading bits of a valid CIDR, as the digits 0 and 1 after the size of its address.
std::string NetworkOf(std::string_view cidr) {
  const size_t slash = cidr.find('/');
  const std::string bytes = ParseIpAddress(std::string(cidr.substr(0, slash))).value_or("");
  size_t length = 0;
  if (!absl::SimpleAtoi(cidr.substr(slash + 1), &length)) return "";
  std::string bits(1, static_cast<char>(bytes.size()));
  for (size_t i = 0; i < length; ++i) bits += ((bytes[i / 8] >> (7 - i % 8)) & 1) != 0 ? '1' : '0';
  return bits;
}

void CheckPeer(const Field& peer) {
  if (!peer.is_filled()) peer.Required("must specify a peer");
  CheckLabelSelector(peer["podSelector"]);
  CheckLabelSelector(peer["namespaceSelector"]);
  const Field block = peer["ipBlock"];
  if (!block.is_set()) return;
  if (peer.value().size() > 1) peer.Forbidden("an ipBlock cannot have a selector beside it");
  if (!block["cidr"].IsNeeded(kCidr)) return;
  const std::string whole = NetworkOf(block["cidr"].str());
  for (const Field& exception : block["except"].items()) {
    if (!exception.Is(kCidr)) continue;
    if (const std::string part = NetworkOf(exception.str());
        part == whole || !part.starts_with(whole))
      exception.Invalid("must be a strict subset of `cidr`");
  }
}

void CheckPortRange(const Field& range) {
  range["protocol"].IfSetIsOneOf({"SCTP", "TCP", "UDP"});
  if (range["port"].is_set()) CheckPortNumberOrName(range["port"]);
  if (range["port"].value().is_int()) {
    range["endPort"].Between(std::max<int64_t>(range["port"].integer(), 1), 65535);
  } else if (range["endPort"].is_set()) {
    range["endPort"].Invalid("needs a `port` that is a number");
  }
}

}  // namespace

void CheckIngress(const Change& change) {
  const Field spec = change.object["spec"];
  if (!spec["rules"].is_filled() && !spec["defaultBackend"].is_set())
    spec.Invalid("either `defaultBackend` or `rules` must be specified");
  if (spec["defaultBackend"].is_set()) CheckBackend(spec["defaultBackend"]);
  const Field class_name = spec["ingressClassName"];
  class_name.IfSetIs(kDnsSubdomain);
  if (const Field older = change.object["metadata"]["annotations"].Called(
          "annotations")["kubernetes.io/ingress.class"];
      change.is_new() && older.is_set() && class_name.is_set() &&
      older.value() != class_name.value()) {
    older.Invalid("must be the same as `ingressClassName`");
  }
  for (const Field& tls : spec["tls"].items()) {
    for (const Field& host : tls["hosts"].items()) host.Is(kHostPattern);
    tls["secretName"].MayBe(kDnsSubdomain);
  }
  for (const Field& rule : spec["rules"].items()) {
    rule["host"].MayBe(kHostPattern);
    if (kIpAddress.holds(rule["host"].str()))
      rule["host"].Invalid("must be a DNS name, not an IP address");
    if (rule["http"].is_set()) rule["http"]["paths"].Needed();
    for (const Field& route : rule["http"]["paths"].items()) CheckRoute(route);
  }
}

void CheckIngressClass(const Change& change) {
  const Field controller = change.object["spec"]["controller"];
  controller.HasAtMost(250);
  controller.IsNeeded(kDomainPath);
  if (!change.is_new()) controller.Keeps(change.before["spec"]["controller"]);
  const Field parameters = change.object["spec"]["parameters"];
  if (!parameters.is_set()) return;
  CheckTypedReference(parameters);
  const Field ns = parameters["namespace"];
  if (!parameters["scope"].IsOneOf({"Cluster", "Namespace"})) return;
  if (parameters["scope"].str() == "Cluster") return ns.NotAllowed("is for the scope Namespace");
  if (!ns.is_set()) ns.Required("the scope Namespace needs it");
  ns.IfSetIs(kDnsLabel);
}

void CheckNetworkPolicy(const Change& change) {
  const Field spec = change.object["spec"];
  CheckLabelSelector(spec["podSelector"]);
  for (const auto& [direction, peers] : {std::pair("ingress", "from"), {"egress", "to"}}) {
    for (const Field& rule : spec[direction].items()) {
      for (const Field& range : rule["ports"].items()) CheckPortRange(range);
      for (const Field& peer : rule[peers].items()) CheckPeer(peer);
    }
  }
  const Field types = spec["policyTypes"];
  if (types.value().size() > 2) return types.Invalid("may have at most two");
  for (const Field& type : types.items()) type.IsOneOf({"Ingress", "Egress"});
}

}  // namespace kstage::validation
