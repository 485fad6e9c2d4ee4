#include "validation/pod_spec.h"

#include "validation/metadata.h"

namespace kstage::validation {
namespace {

void CheckPodSecurity(const Field& spec) {
  const Field context = spec["securityContext"];
  for (const char* id : {"fsGroup", "runAsUser", "runAsGroup"}) context[id].Between(0, INT32_MAX);
  for (const Field& group : context["supplementalGroups"].items()) group.Between(0, INT32_MAX);
  if (context["fsGroupChangePolicy"].is_set())
    context["fsGroupChangePolicy"].IsOneOf({"Always", "OnRootMismatch"});
  CheckProfiles(context);
  if (spec["shareProcessNamespace"].value().boolean() && spec["hostPID"].value().boolean())
    context["shareProcessNamespace"].Invalid("cannot be enabled together with hostPID");
}

void CheckNetwork(const Field& spec) {
  spec["dnsPolicy"].IsNeededOneOf({"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  const Field config = spec["dnsConfig"];
  if (spec["dnsPolicy"].str() == "None") {
    if (!config.is_set()) config.Required("the policy None needs it");
    if (config.is_set()) config["nameservers"].Needed();
  }
  if (config["nameservers"].value().size() > 3)
    config["nameservers"].Invalid("must not have more than 3 nameservers");
  for (const Field& server : config["nameservers"].items()) server.Is(kIpAddress);
  for (const Field& option : config["options"].items())
    option.Holding(option["name"].value()).Needed();
  spec["hostname"].MayBe(kDnsLabel);
  spec["subdomain"].MayBe(kDnsLabel);
  for (const Field& alias : spec["hostAliases"].items()) {
    alias["ip"].Is(kIpAddress);
    for (const Field& name : alias["hostnames"].items()) name.Is(kDnsSubdomain);
  }
  if (!spec["hostNetwork"].value().boolean()) return;
  for (const Field& container : spec["containers"].items()) {
    for (const Field& port : container["ports"].items()) {
      if (port["hostPort"].is_set() && port["hostPort"].value() != port["containerPort"].value())
        port["hostPort"].Invalid("must match `containerPort` when `hostNetwork` is true");
    }
  }
}

}  // namespace

void CheckPodSpec(const Field& spec) {
  CheckContainers(spec, CheckVolumes(spec["volumes"]));
  CheckPlacement(spec);
  CheckPodSecurity(spec);
  CheckNetwork(spec);
  CheckResources(spec["resources"]);
  spec["restartPolicy"].IsNeededOneOf({"Always", "OnFailure", "Never"});
  for (const char* name : {"serviceAccountName", "nodeName", "priorityClassName"})
    spec[name].MayBe(kDnsSubdomain);
  if (spec["runtimeClassName"].is_set()) spec["runtimeClassName"].Is(kDnsSubdomain);
  if (spec["preemptionPolicy"].is_set())
    spec["preemptionPolicy"].IsNeededOneOf({"PreemptLowerPriority", "Never"});
  spec["activeDeadlineSeconds"].Between(1, INT32_MAX);
  for (const Field& gate : spec["readinessGates"].items()) gate["conditionType"].Is(kQualifiedName);
  if (spec["os"].is_set() && spec["os"]["name"].Needed())
    spec["os"].Holding(spec["os"]["name"].value()).IsOneOf({"linux", "windows"});
}

void CheckPodTemplate(const Field& pod_template) {
  const Value& metadata = pod_template.value()["metadata"];
  CheckLabels(pod_template["labels"].Holding(metadata["labels"]));
  CheckAnnotations(pod_template["annotations"].Holding(metadata["annotations"]));
  CheckPodSpec(pod_template["spec"]);
  pod_template["spec"]["ephemeralContainers"].NotAllowed("not allowed in a pod template");
}

}  // namespace kstage::validation
