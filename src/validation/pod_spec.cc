#include "validation/pod_spec.h"

#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "validation/metadata.h"

namespace kstage::validation {
namespace {

bool IsSearchDomain(std::string_view text) {
  std::string plain(absl::StripSuffix(text, "."));
  for (size_t i = 0; i < plain.size(); ++i) {
    if (plain[i] == '_' && i + 1 < plain.size() && plain[i + 1] != '.') plain[i] = 'a';
  }
  return text == "." || kDnsSubdomain.holds(plain);
}

void CheckResolver(const Field& config, bool alone) {
  if (alone && !config.is_set()) return config.Required("the policy None needs it");
  if (alone && !config["nameservers"].Needed()) return;
  if (config["nameservers"].value().size() > 3)
    config["nameservers"].Invalid("must not have more than 3 nameservers");
  for (const Field& server : config["nameservers"].items()) server.Is(kIpAddress);
  size_t length = 0;
  for (const Field& domain : config["searches"].items()) {
    domain.Is({IsSearchDomain, "a lowercase domain, which may have underscores"});
    length += domain.str().size() + 1;
  }
  if (config["searches"].value().size() > 32 || length > 2049)
    config["searches"].Invalid("must not have more than 32 domains or 2048 characters");
  for (const Field& option : config["options"].items())
    option.Holding(option["name"].value()).Needed();
}

void CheckNetwork(const Field& spec) {
  spec["dnsPolicy"].IsNeededOneOf({"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  CheckResolver(spec["dnsConfig"], spec["dnsPolicy"].str() == "None");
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

std::vector<Field> AllContainers(const Field& pod_spec) {
  std::vector<Field> all;
  for (const char* list : {"initContainers", "containers", "ephemeralContainers"}) {
    for (const Field& container : pod_spec[list].items()) all.push_back(container);
  }
  return all;
}

void CheckNewPodsMetadata(const Field& pod) {
  const Value& metadata = pod.value()["metadata"];
  const Field spec = pod["spec"];
  if (metadata.has("annotations")) CheckPodAnnotations(pod["metadata"]["annotations"], spec, true);
  const std::span<const Value> volumes = spec.value()["volumes"].items();
  for (size_t i = 0; i < volumes.size(); ++i) {
    if (!volumes[i].has("ephemeral") || volumes[i]["name"] == Value("")) continue;
    const std::string claim =
        fmt::format("{}-{}", metadata["name"].str(), volumes[i]["name"].str());
    const std::vector<Field> all = spec["volumes"].items();
    if (volumes[i].size() == 2) all[i]["name"].Holding(claim).Is(kDnsSubdomain);
    for (const Field& other : all) {
      if (const Field used = other["persistentVolumeClaim"]["claimName"]; used.str() == claim)
        used.Invalid("is the claim that an ephemeral volume will create");
    }
  }
}

void CheckPodSpec(const Field& spec) {
  CheckContainers(spec, CheckVolumes(spec["volumes"]));
  CheckPlacement(spec);
  CheckSecurity(spec);
  CheckNetwork(spec);
  CheckPodResources(spec);
  spec["restartPolicy"].IsNeededOneOf({"Always", "OnFailure", "Never"});
  for (const char* name : {"serviceAccountName", "nodeName", "priorityClassName"})
    spec[name].MayBe(kDnsSubdomain);
  if (spec["runtimeClassName"].is_set()) spec["runtimeClassName"].Is(kDnsSubdomain);
  if (spec["preemptionPolicy"].is_set())
    spec["preemptionPolicy"].IsNeededOneOf({"PreemptLowerPriority", "Never"});
  spec["activeDeadlineSeconds"].Between(1, INT32_MAX);
  for (const Field& gate : spec["readinessGates"].items()) gate["conditionType"].Is(kQualifiedName);
}

void CheckPodTemplate(const Field& pod_template) {
  const Value& metadata = pod_template.value()["metadata"];
  CheckLabels(pod_template["labels"].Holding(metadata["labels"]));
  CheckAnnotations(pod_template["annotations"].Holding(metadata["annotations"]));
  CheckPodSpec(pod_template["spec"]);
  CheckPodAnnotations(pod_template["annotations"].Holding(metadata["annotations"]),
                      pod_template["spec"], true);
  pod_template["spec"]["ephemeralContainers"].NotAllowed("not allowed in a pod template");
}

}  // namespace kstage::validation
