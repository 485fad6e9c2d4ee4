
#include <absl/strings/escaping.h>

#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {

void CheckNode(const Change& change) {
  const Field status = change.object["status"];
  const Value& old_status = change.before["status"];
  for (const char* list : {"capacity", "allocatable"}) {
    if (status.value()[list] == old_status[list]) continue;
    for (const Value& name : status.value()[list].keys())
      CheckAmount(name.str(), status[list][name.str()]);
  }
  if (!change.is_new() && status.value()["addresses"] != old_status["addresses"]) {
    std::vector<Value> addresses;
    for (const Field& address : status["addresses"].items()) address.IsNewIn(addresses);
  }
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  std::vector<Value> seen;
  for (const Field& taint : spec["taints"].Called("metadata.taints").items()) {
    taint["key"].Is(kQualifiedName);
    taint["value"].Is(kLabelValue);
    taint["effect"].IsNeededOneOf({"NoSchedule", "PreferNoSchedule", "NoExecute"});
    taint.Holding(Value::Array({taint["key"].value(), taint["effect"].value()})).IsNewIn(seen);
  }
  for (const Field& cidr : spec["podCIDRs"].items()) {
    if (!cidr.Is(kCidr) && spec["podCIDRs"].value().size() > 1)
      spec["podCIDRs"].Report("InternalError", "Internal error: the IP families are unknown");
  }
  CheckOnePerFamily(spec["podCIDRs"]);
  if (!change.is_new() && spec["externalID"].value() != change.before["spec"]["externalID"]) {
    spec["externalID"].Forbidden("may not be updated");
  }
  for (const char* key : {"podCIDRs", "providerID"}) {
    const Value& old = change.before["spec"][key];
    if (!old.is_null() && spec.value()[key] != old) spec[key].Forbidden("cannot change once set");
  }
}

void CheckNamespace(const Change& change) {
  const Field finalizers = change.object["spec"]["finalizers"];
  for (const Value& name : finalizers.value().items()) {
    if (name != "kubernetes" && (!name.str().contains('/') || !kQualifiedName.holds(name.str())))
      finalizers.Holding(name).Invalid("must be a qualified name with a domain");
  }
  const bool terminating = change.object["metadata"]["deletionTimestamp"].is_set();
  const Field phase = change.object["status"]["phase"].Called("status.Phase");
  if (phase.str() != (terminating ? "Terminating" : "Active"))
    phase.Invalid("must be Terminating with a deletionTimestamp, and Active without");
}

void CheckBudget(const Change& change) {
  const Field spec = change.object["spec"];
  if (spec["minAvailable"].is_set() && spec["maxUnavailable"].is_set())
    spec.Invalid("minAvailable and maxUnavailable cannot be both set");
  CheckCountOrPercent(spec["minAvailable"], true);
  CheckCountOrPercent(spec["maxUnavailable"], true);
  CheckLabelSelector(spec["selector"]);
  if (spec["unhealthyPodEvictionPolicy"].is_set())
    spec["unhealthyPodEvictionPolicy"].IsOneOf({"AlwaysAllow", "IfHealthyBudget"});
  CheckConditions(change.object["status"]["conditions"]);
}

void CheckRuntimeClass(const Change& change) {
  const Field handler = change.object["handler"];
  if (!change.is_new()) handler.Keeps(change.before["handler"]);
  handler.Is(kDnsLabel);
  const Field overhead = change.object["overhead"];
  CheckContainerAmounts(
      overhead.Holding(Value::Object({{"limits", overhead["podFixed"].value()}})));
  const Field tolerations = change.object["scheduling"]["tolerations"];
  CheckLabels(change.object["scheduling"]["nodeSelector"]);
  CheckTolerations(tolerations["tolerations"].Holding(tolerations.value()));
  std::vector<Value> seen;
  for (const Field& toleration : tolerations.items())
    toleration.Holding(toleration.value().Without("tolerationSeconds")).IsNewIn(seen);
}

void CheckLease(const Change& change) {
  change.object["spec"]["leaseDurationSeconds"].AtLeast(1);
  change.object["spec"]["leaseTransitions"].AtLeast(0);
}

void CheckPriorityClass(const Change& change) {
  if (!change.is_new()) {
    if (change.Touches("value"))
      change.object["value"].Forbidden("may not be changed in an update");
    change.object["preemptionPolicy"].Keeps(change.before["preemptionPolicy"]);
    return;
  }
  const Field name = change.object["metadata"]["name"];
  if (name.str().starts_with("system-")) {
    if (!name.IsAmong({"system-cluster-critical", "system-node-critical"}))
      name.Forbidden("names that start with 'system-' are reserved");
  } else if (change.object["value"].integer() > 1'000'000'000) {
    change.object["value"].Forbidden("a user's priority may be at most 1000000000");
  }
  change.object["preemptionPolicy"].IsNeededOneOf({"PreemptLowerPriority", "Never"});
}

void CheckSigningRequest(const Change& change) {
  const Field spec = change.object["spec"];
  if (std::string pem; !absl::Base64Unescape(spec["request"].str(), &pem) ||
                       !pem.contains("-----BEGIN CERTIFICATE REQUEST-----"))
    spec["request"].Invalid("must be a certificate request in PEM");
  spec["signerName"].IsNeeded({[](std::string_view text) {
                                 const size_t slash = text.find('/');
                                 return slash != std::string_view::npos &&
                                        text.substr(0, slash).contains('.') &&
                                        kDnsSubdomain.holds(text.substr(0, slash)) &&
                                        kDnsSubdomain.holds(text.substr(slash + 1)) &&
                                        text != "kubernetes.io/legacy-unknown";
                               },
                               "a domain and a name, such as example.com/signer"});
  spec["usages"].Needed();
  std::vector<Value> usages;
  for (const Field& usage : spec["usages"].items()) {
    usage.IsOneOf({"any",
                   "cert sign",
                   "client auth",
                   "code signing",
                   "content commitment",
                   "crl sign",
                   "data encipherment",
                   "decipher only",
                   "digital signature",
                   "email protection",
                   "encipher only",
                   "ipsec end system",
                   "ipsec tunnel",
                   "ipsec user",
                   "key agreement",
                   "key encipherment",
                   "microsoft sgc",
                   "netscape sgc",
                   "ocsp signing",
                   "s/mime",
                   "server auth",
                   "signing",
                   "timestamping"});
    usage.IsNewIn(usages);
  }
  spec["expirationSeconds"].AtLeast(600);
}

}  // namespace kstage::validation
