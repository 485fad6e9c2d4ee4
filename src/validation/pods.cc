#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "kube/pod.h"
#include "validation/kind_checks.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

Value WithoutInContainers(Value spec, Field::Words fields) {
  for (const char* list : {"initContainers", "containers"}) {
    std::vector<Value> containers(std::from_range, spec[list].items());
    for (Value& container : containers) {
      for (const std::string_view field : fields) container = container.Without(field);
    }
    spec = spec.With(list, Value::Array(containers));
  }
  return spec;
}

Value FixedPart(const Value& spec, bool gated) {
  Value fixed = WithoutInContainers(spec, {"image"});
  if (gated) fixed = WithoutNodeChoice(fixed);
  return fixed.Without("activeDeadlineSeconds").Without("tolerations").Without("schedulingGates");
}

// A gated pod's choice of nodes may only be narrowed.
void CheckNarrowing(const Value& before, const Field& spec) {
  for (const auto& [key, value] : before["nodeSelector"].members()) {
    if (spec.value()["nodeSelector"][key] != value)
      spec["nodeSelector"].Invalid("can only be added to");
  }
  const Value& olds = PodSpecView(before).required_node_affinity()["nodeSelectorTerms"];
  const Field terms = spec["affinity"]["nodeAffinity"]
                          ["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
  if (olds.empty()) return;
  if (olds.size() != terms.value().size()) return terms.Invalid("terms cannot be added or removed");
  size_t index = 0;
  for (const Field& term : terms.items()) {
    const Value& old = olds.at(index++);
    const auto extends = [&](const char* list) {
      return std::ranges::mismatch(old[list].items(), term.value()[list].items()).in1 ==
             old[list].items().end();
    };
    if (old.empty() ? term.is_filled() : !extends("matchExpressions") || !extends("matchFields"))
      term.Invalid("can only be added to");
  }
}

void CheckAnnotationChange(const Value& before, const Field& pod) {
  const Field annotations = pod["metadata"]["annotations"];
  for (const Value& map : {before, annotations.value()}) {
    for (const Value& name : map.keys()) {
      const std::string_view key = name.str();
      if ((key == "kubernetes.io/config.mirror" ||
           key.starts_with("container.apparmor.security.beta.kubernetes.io/")) &&
          before[key] != annotations.value()[key]) {
        annotations.Entry(key).Forbidden("is fixed once the pod exists");
      }
    }
  }
  CheckPodAnnotations(annotations, pod["spec"], false);
}

// What a template may do, but a pod may not.
void CheckSpecOfPod(const Field& spec) {
  for (const Field& container : AllContainers(spec)) {
    const Field image = container["image"];
    if (absl::StripAsciiWhitespace(image.str()) != image.str())
      image.Invalid("must not have leading or trailing whitespace");
  }
  if (spec["serviceAccountName"].is_filled()) return;
  for (const Field& volume : spec["volumes"].items()) {
    for (const Field& source : volume["projected"]["sources"].items())
      source["serviceAccountToken"].NotAllowed("needs a serviceAccountName");
  }
}

void CheckSpecChange(const Value& before, const Field& spec) {
  for (const char* list : {"containers", "initContainers"}) {
    if (spec[list].value().size() != before[list].size())
      return spec[list].Forbidden("pod updates may not add or remove containers");
  }
  const Field deadline = spec["activeDeadlineSeconds"];
  if (deadline.integer() < 0 || deadline.integer() > INT32_MAX) return;
  if (const Value& old = before["activeDeadlineSeconds"]; !old.is_null()) {
    if (deadline.integer() > old.integer()) return deadline.Invalid("can only be lowered");
    if (!deadline.is_set()) deadline.Invalid("cannot be removed");
  }
  for (const Value& old : before["tolerations"].items()) {
    const auto same = [&](const Value& toleration) {
      return toleration.Without("tolerationSeconds") == old.Without("tolerationSeconds");
    };
    if (std::ranges::none_of(spec.value()["tolerations"].items(), same))
      spec["tolerations"].Forbidden("only tolerationSeconds of an existing one can change");
  }
  for (const Field& gate : spec["schedulingGates"].items()) {
    if (!std::ranges::contains(before["schedulingGates"].items(), gate.value()))
      gate["name"].Forbidden("scheduling gates can only be removed");
  }
  const bool gated = PodSpecView(before).gated();
  if (gated) CheckNarrowing(before, spec);
  if (FixedPart(before, gated) != FixedPart(spec.value(), gated)) {
    spec.Forbidden(
        "pod updates may not change fields other than images, activeDeadlineSeconds, tolerations "
        "and schedulingGates");
  }
}

void CheckResize(const Value& before, const Field& spec) {
  const auto others = [](const Value& pod_spec) {
    std::vector<Value> rest;
    for (const Value& container : pod_spec["containers"].items()) {
      for (const char* side : {"requests", "limits"}) {
        const Value amounts = container["resources"][side].Without("cpu").Without("memory");
        rest.push_back(amounts.empty() ? Value() : amounts);
      }
    }
    return rest;
  };
  if (others(before) != others(spec.value()))
    spec.Forbidden("only cpu and memory resources are mutable");
  if (!before["resources"].empty())
    return spec.Called("[]").Forbidden("a pod with resources of its own cannot be resized");
  for (const char* list : {"containers", "initContainers"}) {
    size_t index = 0;
    for (const Field& container : spec[list].items()) {
      const Value& old = before[list].at(index++);
      if (std::string_view(list) == "initContainers" && old["restartPolicy"] != "Always") {
        if (old != container.value())
          spec.Forbidden("of init containers, only a sidecar can be resized");
        continue;
      }
      for (const char* side : {"requests", "limits"}) {
        const Field amounts = container["resources"][side];
        const auto stays = [&](const Value& name) { return amounts.value().has(name.str()); };
        if (!std::ranges::all_of(old["resources"][side].keys(), stays))
          amounts.Forbidden(fmt::format("resource {} cannot be removed", side));
      }
    }
  }
  if (QosClassOf(PodSpecView(before)) != QosClassOf(PodSpecView(spec.value())))
    spec.Invalid("Pod QOS Class may not change as a result of resizing");
}

void CheckRestarts(const Value& before, const Field& pod, const char* statuses,
                   const char* containers) {
  const PodSpecView spec = PodView(pod.value()).pod_spec();
  const Value& olds = PodView(before).status()[statuses];
  for (const Value& old : olds.items()) {
    const Value& ended = ContainerStatusView(old).terminated();
    if (ended.is_null()) continue;
    const Value& own =
        FindBy(spec.value()[containers].items(), "name", old["name"])["restartPolicy"];
    const std::string_view policy = own.is_null() ? spec.restart_policy() : own.str();
    if (policy == "Always" || (policy == "OnFailure" && ended["exitCode"] != 0)) continue;
    for (const Field& status : pod["status"][statuses].items()) {
      if (status.value()["name"] == old["name"] && !status["state"]["terminated"].is_set())
        status["state"].Forbidden("may not be transitioned to non-terminated state");
    }
  }
}

void CheckStatusChange(const Value& before, const Field& pod) {
  const Field status = pod["status"];
  const Value& old = PodView(before).status();
  status["qosClass"].Keeps(old["qosClass"]);
  status["nominatedNodeName"].MayBe(kDnsSubdomain);
  for (const char* list : {"podIPs", "hostIPs"}) {
    if (status.value()[list] == old[list]) continue;
    size_t v6 = 0;
    for (const Field& entry : status[list].items()) {
      entry.Holding(entry["ip"].value()).Is(kIpAddress);
      v6 += entry["ip"].str().contains(':') ? 1 : 0;
    }
    if (v6 > 1 || status.value()[list].size() - v6 > 1)
      status[list].Invalid("may specify no more than one IP for each IP family");
  }
  if (const Value& hosts = status.value()["hostIPs"];
      !hosts.empty() && hosts.at(0)["ip"] != status.value()["hostIP"]) {
    status["hostIPs"].items()[0]["ip"].Invalid("must be equal to `hostIP`");
  }
  for (size_t i = 0; i < status.value()["conditions"].size(); ++i) {
    if (!kQualifiedName.holds(status.value()["conditions"].at(i)["type"].str())) {
      const Field condition = status["conditions"].items()[i];
      condition["Type"].Holding(condition["type"].value()).Is(kQualifiedName);
    }
  }
  CheckRestarts(before, pod, "containerStatuses", "containers");
  CheckRestarts(before, pod, "initContainerStatuses", "initContainers");
}

}  // namespace

Value WithoutNodeChoice(const Value& pod_spec) {
  const Value others = pod_spec["affinity"].Without("nodeAffinity");
  return pod_spec.Without("nodeSelector").With("affinity", others.empty() ? Value() : others);
}

void CheckPod(const Change& change) {
  if (!change.is_new() && change.Touches("status")) CheckStatusChange(change.before, change.object);
  if (change.is_new()) {
    CheckNewPodsMetadata(change.object);
  } else if (const Value& old = PodView(change.before).annotations();
             old != PodView(change.object.value()).annotations()) {
    CheckAnnotationChange(old, change.object);
  }
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  const Value& before = change.before["spec"];
  CheckPodSpec(spec);
  CheckSpecOfPod(spec);
  const Field debuggers = spec["ephemeralContainers"];
  if (change.is_new()) {
    debuggers.NotAllowed("cannot be set on create; use the ephemeralcontainers subresource");
    if (PodSpecView(spec.value()).gated())
      spec["nodeName"].NotAllowed("cannot be set until all schedulingGates have been cleared");
  } else if (change.subresource == "resize") {
    CheckResize(before, spec);
  } else if (change.subresource == "ephemeralcontainers") {
    for (const Value& old : before["ephemeralContainers"].items()) {
      if (!std::ranges::contains(debuggers.value().items(), old))
        debuggers.Forbidden("existing ephemeral containers may not be changed or removed");
    }
  } else {
    CheckSpecChange(before, spec);
  }
}

}  // namespace kstage::validation
