#include "cluster/embedded/pod_rules.h"

#include <algorithm>
#include <string_view>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_validation.h"
#include "kube/object.h"
#include "kube/pod.h"

namespace kstage::embedded {
namespace {

const char* PullPolicyOf(std::string_view image) {
  const std::string_view name = image.substr(0, image.find('@'));
  const bool tagged = name.substr(name.rfind('/') + 1).contains(':');
  const bool floats = name.ends_with(":latest") || (!tagged && name == image && !image.empty());
  return floats ? "Always" : "IfNotPresent";
}

Value DefaultHandler(const Value& handler) {
  return EditMember(handler, "httpGet", [](const Value& get) {
    return WithDefaults(get, {{"path", "/"}, {"scheme", "HTTP"}});
  });
}

Value DefaultProbe(const Value& probe) {
  const Value with_service = EditMember(probe, "grpc", [](const Value& grpc) {
    return grpc["service"].is_null() ? grpc.With("service", "") : grpc;
  });
  return WithDefaults(DefaultHandler(with_service), {{"failureThreshold", 3},
                                                     {"periodSeconds", 10},
                                                     {"successThreshold", 1},
                                                     {"timeoutSeconds", 1}});
}

Value EditContainers(const Value& spec, Edit edit) {
  return EditItems(EditItems(spec, "initContainers", edit), "containers", edit);
}

Value RequestsFromLimits(const Value& container) {
  const Value& limits = container["resources"]["limits"];
  if (limits.empty()) return container;
  return container.WithPath({"resources", "requests"},
                            Overlay(limits, container["resources"]["requests"]));
}

Value HostPortsFromContainerPorts(const Value& container) {
  return EditItems(container, "ports", [](const Value& port) {
    return WithDefaults(port, {{"hostPort", port["containerPort"]}});
  });
}

bool ToleratesEviction(const Value& tolerations, std::string_view taint) {
  return std::ranges::any_of(tolerations.items(), [&](const Value& toleration) {
    return (!toleration.has("key") || toleration["key"].str() == taint) &&
           (!toleration.has("effect") || toleration["effect"].str() == "NoExecute");
  });
}

Value DefaultPod(const Value& given) {
  const Value pod = DefaultPodWithoutAdmission(given);
  return pod.With("spec", WithDefaultAccount(WithDefaultTolerations(PodView(pod).spec())));
}

Value KeepPriority(const Value& before, const Value& pod) {
  const Value& old = PodView(before).spec();
  return pod.With("spec",
                  WithDefaults(PodView(pod).spec(), {{"preemptionPolicy", old["preemptionPolicy"]},
                                                     {"priority", old["priority"]}}));
}

Value ScheduledCondition(const char* status, Time now) {
  return Condition{"PodScheduled", status}.Since(now).With("lastProbeTime", {});
}

Value InitialStatus(const Value& pod, Time now) {
  Value status =
      Value::Object({{"phase", "Pending"}, {"qosClass", QosClassOf(PodView(pod).pod_spec())}});
  if (!PodView(pod).pod_spec().gated()) return status;
  const Value gated = ScheduledCondition("False", now)
                          .With("reason", "SchedulingGated")
                          .With("message", "the pod has scheduling gates");
  return status.With("conditions", Value::Array({gated}));
}

// `single` repeats the first entry of `list`, and wins if they disagree.
Value SyncAddresses(const Value& status, std::string_view single, std::string_view list) {
  const Value& first = status[list].at(0)["ip"];
  if (status[single] == first) return status;
  if (!status.has(single)) return status.With(single, first);
  return status.With(list, Value::Array({Value::Object({{"ip", status[single]}})}));
}

Value SettleStatus(const Value& before, const Value& pod) {
  const Value status =
      WithDefaults(PodView(pod).status(), {{"qosClass", PodView(before).status()["qosClass"]}});
  return WithOrWithout(pod, "status", SyncAddresses(status, "podIP", "podIPs"));
}

}  // namespace

KindRules PodRules() {
  return {.set_defaults = DefaultPod,
          .prepare_update = KeepPriority,
          .initial_status = InitialStatus,
          .settle_status = SettleStatus,
          .validate = ValidatePod,
          .has_generation = true,
          .delete_returns_object = true,
          .selectable_fields = {"spec.hostNetwork", "spec.nodeName", "spec.restartPolicy",
                                "spec.schedulerName", "spec.serviceAccountName",
                                "status.nominatedNodeName", "status.phase", "status.podIP"}};
}

Value DefaultFieldRef(const Value& source) {
  return EditMember(source, "fieldRef",
                    [](const Value& ref) { return WithDefaults(ref, {{"apiVersion", "v1"}}); });
}

Value DefaultContainer(const Value& given) {
  Value container = WithDefaults(given, {{"imagePullPolicy", PullPolicyOf(given["image"].str())},
                                         {"terminationMessagePath", "/dev/termination-log"},
                                         {"terminationMessagePolicy", "File"}});
  for (const char* probe : {"livenessProbe", "readinessProbe", "startupProbe"}) {
    container = EditMember(container, probe, DefaultProbe);
  }
  container = EditMember(container, "lifecycle", [](const Value& hooks) {
    return EditMember(EditMember(hooks, "postStart", DefaultHandler), "preStop", DefaultHandler);
  });
  return EditItems(container, "env",
                   [](const Value& env) { return EditMember(env, "valueFrom", DefaultFieldRef); });
}

Value DefaultPodWithoutAdmission(const Value& pod) {
  Value spec = EditContainers(DefaultPodSpec(PodView(pod).spec()), RequestsFromLimits);
  if (spec["hostNetwork"].boolean()) spec = EditContainers(spec, HostPortsFromContainerPorts);
  return pod.With("spec", WithDefaults(spec, {{"enableServiceLinks", true}}));
}

Value WithDefaultAccount(const Value& spec) {
  return WithDefaults(spec, {{"serviceAccount", "default"}, {"serviceAccountName", "default"}});
}

Value WithDefaultTolerations(const Value& spec) {
  Value tolerations = spec["tolerations"];
  for (const char* taint : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    if (ToleratesEviction(tolerations, taint)) continue;
    tolerations = tolerations.Appended(Value::Object({{"effect", "NoExecute"},
                                                      {"key", taint},
                                                      {"operator", "Exists"},
                                                      {"tolerationSeconds", 300}}));
  }
  return spec.With("tolerations", tolerations);
}

Value DefaultPodSpec(const Value& given) {
  const Value& account =
      given[given.has("serviceAccountName") ? "serviceAccountName" : "serviceAccount"];
  Value spec = WithDefaults(WithOrWithout(given, "serviceAccount", account),
                            {{"dnsPolicy", "ClusterFirst"},
                             {"restartPolicy", "Always"},
                             {"schedulerName", "default-scheduler"},
                             {"securityContext", Value::Object()},
                             {"serviceAccountName", account},
                             {"terminationGracePeriodSeconds", 30}});
  spec = EditItems(spec, "volumes", [](const Value& volume) {
    return volume.size() == 1 ? volume.With("emptyDir", Value::Object())
                              : DefaultVolumeSource(volume);
  });
  return EditContainers(spec, DefaultContainer);
}

Value DefaultVolumeSource(const Value& volume) {
  Value result = EditMember(volume, "hostPath",
                            [](const Value& path) { return WithDefaults(path, {{"type", ""}}); });
  for (const char* source : {"configMap", "downwardAPI", "projected", "secret"}) {
    result = EditMember(result, source, [](const Value& files) {
      return WithDefaults(EditItems(files, "items", DefaultFieldRef), {{"defaultMode", 0644}});
    });
  }
  return result;
}

Value WithPriority(const Value& pod, const Value& priority_class) {
  const Value& policy = priority_class["preemptionPolicy"];
  return pod.With(
      "spec",
      WithDefaults(PodView(pod).spec(),
                   {{"preemptionPolicy", policy.is_null() ? "PreemptLowerPriority" : policy},
                    {"priority", priority_class["value"].integer()},
                    {"priorityClassName", priority_class["metadata"]["name"]}}));
}

int64_t GracePeriodOf(const Value& pod, std::optional<int64_t> requested) {
  if (!PodView(pod).bound() || PodView(pod).ended()) return 0;
  const int64_t seconds =
      requested.value_or(PodView(pod).spec()["terminationGracePeriodSeconds"].integer());
  return seconds < 0 ? 1 : seconds;
}

Result<Value> Bind(const Value& pod, const Value& binding, Time now) {
  const PodView view(pod);
  if (view.terminating()) return Fail("it is being deleted");
  if (view.bound()) return Fail("it is on node {:?} already", view.node_name().str());
  if (view.spec().has("schedulingGates")) return Fail("it has scheduling gates");

  const Value status = view.status().With(
      "conditions", WithCondition(view.conditions(), ScheduledCondition("True", now)));
  const Value annotations = Overlay(view.annotations(), ObjectView(binding).annotations());
  return pod.WithPath({"spec", "nodeName"}, binding["target"]["name"])
      .With("status", status)
      .With("metadata", WithOrWithout(view.metadata(), "annotations", annotations));
}

}  // namespace kstage::embedded
