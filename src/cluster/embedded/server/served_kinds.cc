#include "cluster/embedded/server/served_kinds.h"

#include <algorithm>
#include <map>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_rules.h"
#include "kube/object.h"
#include "schema/builtin_table.h"
#include "schema/normalize.h"
#include "value/yaml.h"
#include "validation/validation.h"
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace kstage::embedded {
namespace {

// Of a pod's volume, or the spec of a PersistentVolume.
Value WithDriverDefaults(Value holder) {
  const auto fill = [&](std::string_view driver, std::initializer_list<Value::Member> defaults) {
    holder = EditMember(holder, driver, [&](const Value& given) { return WithDefaults(given, defaults); });
  };
  fill("iscsi", {{"iscsiInterface", "default"}});
  fill("rbd", {{"keyring", "/etc/ceph/keyring"}, {"pool", "rbd"}, {"user", "admin"}});
  fill("scaleIO", {{"fsType", "xfs"}, {"storageMode", "ThinProvisioned"}});
  fill("azureDisk", {{"cachingMode", "ReadWrite"}, {"fsType", "ext4"}, {"kind", "Shared"}, {"readOnly", false}});
  return holder;
}

Value MoreOfVolume(const Value& given) {
  const Value volume = WithDriverDefaults(given);
  const auto of_source = [](const Value& source) {
    const Value timed = EditMember(source, "serviceAccountToken", [](const Value& token) {
      return WithDefaults(token, {{"expirationSeconds", 3600}});
    });
    return EditMember(timed, "downwardAPI", [](const Value& files) {
      return EditItems(files, "items", DefaultFieldRef);
    });
  };
  const Value projected = EditMember(
      volume, "projected", [&](const Value& all) { return EditItems(all, "sources", of_source); });
  constexpr std::string_view kClaim = "volumeClaimTemplate";
  const Value& claim = volume["ephemeral"][kClaim];
  if (claim.is_null() || claim["spec"].has("volumeMode")) return projected;
  return projected.WithPath({"ephemeral", kClaim, "spec", "volumeMode"}, "Filesystem");
}

// Whether the part of an image's name between its registry and its tag is well formed.
bool HasRepository(std::string_view image) {
  if (image.size() == 64 && std::ranges::all_of(image, absl::ascii_isxdigit)) return false;
  const std::string_view first = image.substr(0, image.find('/'));
  const bool has_registry =
      first != image && (first.find_first_of(".:") != std::string_view::npos ||
                         std::ranges::any_of(first, absl::ascii_isupper));
  if (has_registry && !absl::ascii_isalnum(first.back())) return false;
  if (has_registry) image.remove_prefix(first.size() + 1);
  const auto is_plain = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); };
  const auto is_inner = [&](char c) { return is_plain(c) || c == '.' || c == '_' || c == '-'; };
  const std::vector<std::string_view> steps =
      absl::StrSplit(image.substr(0, image.find_first_of(":@")), '/');
  return std::ranges::all_of(steps, [&](std::string_view step) {
    return !step.empty() && is_plain(step.front()) && is_plain(step.back()) &&
           std::ranges::all_of(step, is_inner);
  });
}

// A name that does not parse has no tag, not even "latest".
Value WithPolicyOfOddImages(const Value& holder) {
  return EditPodSpec(holder, [](Value spec) {
    for (const char* list : {"containers", "initContainers", "ephemeralContainers"}) {
      spec = EditItems(spec, list, [](const Value& container) {
        return container.has("imagePullPolicy") || HasRepository(container["image"].str())
                   ? container
                   : container.With("imagePullPolicy", "IfNotPresent");
      });
    }
    return spec;
  });
}

Value MoreOfPods(const Value& holder) {
  return EditPodSpec(holder, [](const Value& spec) {
    return EditItems(EditItems(spec, "volumes", MoreOfVolume), "ephemeralContainers", DefaultContainer);
  });
}

// What a pod as a whole leaves out follows from its containers, or else from its limits.
Value WithPodLevelAmounts(const Value& spec) {
  Value limits = spec["resources"]["limits"];
  Value requests = spec["resources"]["requests"];
  if (limits.empty() && requests.empty()) return spec;
  const auto is_pages = [](std::string_view name) { return name.starts_with("hugepages-"); };
  for (const char* list : {"containers", "initContainers"}) {
    for (const Value& container : spec[list].items()) {
      for (const Value& key : container["resources"]["limits"].keys()) {
        if (const std::string_view name = key.str(); is_pages(name) && !requests.has(name))
          limits = WithDefaults(limits, {{name, validation::ContainersTotal(spec, "limits", name)}});
      }
    }
  }
  if (limits.empty()) return spec;
  for (const char* name : {"cpu", "memory"}) {
    requests = WithDefaults(requests, {{name, validation::ContainersTotal(spec, "requests", name)}});
    requests = WithDefaults(requests, {{name, limits[name]}});
  }
  for (const auto& [name, limit] : limits.members()) {
    if (is_pages(name)) requests = WithDefaults(requests, {{name, limit}});
  }
  return spec.With("resources", WithOrWithout(spec["resources"].With("limits", limits), "requests", requests));
}

Value MoreOfPod(const Value& pod) {
  return EditMember(MoreOfPods(pod), "spec", [](const Value& spec) {
    constexpr std::string_view kGrace = "terminationGracePeriodSeconds";
    return WithPodLevelAmounts(spec[kGrace].integer() < 0 ? spec.With(kGrace, 1) : spec);
  });
}

Value MoreOfStatefulSet(const Value& set) {
  return EditMember(MoreOfPods(set), "spec", [](const Value& spec) {
    return EditItems(spec, "volumeClaimTemplates", [](const Value& claim) {
      return claim.With("apiVersion", "v1").With("kind", "PersistentVolumeClaim");
    });
  });
}

Value MoreOfIngressClass(const Value& object) {
  return EditMember(object, "spec", [](const Value& spec) {
    return EditMember(spec, "parameters", [](const Value& given) { return WithDefaults(given, {{"scope", "Cluster"}}); });
  });
}

Value MoreOfLimitRange(const Value& range) {
  const auto of_item = [](const Value& item) {
    if (item["type"] != "Container") return item;
    const Value limits = Overlay(item["max"], item["default"]);
    const Value requests = Overlay(Overlay(item["min"], limits), item["defaultRequest"]);
    return WithOrWithout(WithOrWithout(item, "default", limits), "defaultRequest", requests);
  };
  return EditMember(range, "spec", [&](const Value& spec) { return EditItems(spec, "limits", of_item); });
}

Value SettleBalancer(const Value& /*before*/, const Value& service) {
  if (service["spec"]["type"] != "LoadBalancer") return service;
  return EditMember(service, "status", [](const Value& status) {
    return EditMember(status, "loadBalancer", [](const Value& balancer) {
      return EditItems(balancer, "ingress", [](const Value& entry) {
        return entry.has("ip") ? WithDefaults(entry, {{"ipMode", "VIP"}}) : entry;
      });
    });
  });
}

Value MoreOfJob(const Value& job) {
  const auto of_rule = [](const Value& rule) {
    return EditItems(rule, "onPodConditions", [](const Value& on) {
      return on["status"] == "" ? on.With("status", "True") : on;
    });
  };
  return EditMember(MoreOfPods(job), "spec", [&](const Value& spec) {
    return EditMember(spec, "podFailurePolicy",
                      [&](const Value& policy) { return EditItems(policy, "rules", of_rule); });
  });
}

Value MoreOfPodTemplate(const Value& object) {
  return MoreOfPods(EditMember(object, "template", [](const Value& pod) {
    return EditMember(pod, "spec", DefaultPodSpec);
  }));
}

Value MoreOfService(const Value& service) {
  Value spec = service["spec"];
  const std::string_view type = spec["type"].str();
  const bool external = type == "NodePort" || type == "LoadBalancer" ||
                        (type == "ClusterIP" && !spec["externalIPs"].empty());
  if (spec["sessionAffinity"] == "None") spec = spec.Without("sessionAffinityConfig");
  if (spec["sessionAffinity"] == "ClientIP" &&
      !spec["sessionAffinityConfig"]["clientIP"].has("timeoutSeconds"))
    spec = spec.WithPath({"sessionAffinityConfig", "clientIP", "timeoutSeconds"}, 10800);
  spec = EditItems(spec, "ports", [](const Value& port) {
    return port["targetPort"] == "" ? port.With("targetPort", port["port"]) : port;
  });
  return service.With(
      "spec", WithDefaults(
                  spec, {{"allocateLoadBalancerNodePorts", type == "LoadBalancer" ? true : Value()},
                         {"externalTrafficPolicy", external ? "Cluster" : Value()},
                         {"internalTrafficPolicy", type != "ExternalName" ? "Cluster" : Value()}}));
}

Value MoreOfNode(const Value& node) {
  const Value& spec = node["spec"];
  if (spec["podCIDR"] == spec["podCIDRs"].at(0)) return node;
  if (!spec.has("podCIDR")) return node.WithPath({"spec", "podCIDR"}, spec["podCIDRs"].at(0));
  return node.WithPath({"spec", "podCIDRs"}, Value::Array({spec["podCIDR"]}));
}

Value MoreOfSlice(const Value& slice) {
  return EditItems(slice, "ports", [](const Value& port) {
    return WithDefaults(port, {{"name", ""}, {"protocol", "TCP"}});
  });
}

Value MoreOfBinding(const Value& binding) {
  constexpr std::string_view kGroup = "rbac.authorization.k8s.io";
  const Value named = EditItems(binding, "subjects", [&](const Value& subject) {
    const bool person = subject["kind"] == "User" || subject["kind"] == "Group";
    return person ? WithDefaults(subject, {{"apiGroup", kGroup}}) : subject;
  });
  return named["roleRef"]["apiGroup"] == "" ? named.WithPath({"roleRef", "apiGroup"}, kGroup)
                                            : named;
}

Value WithServicePort(const Value& holder) {
  return EditMember(holder, "clientConfig", [](const Value& config) {
    return EditMember(config, "service",
                      [](const Value& service) { return WithDefaults(service, {{"port", 443}}); });
  });
}

Value MoreOfWebhooks(const Value& configuration) {
  const bool mutates = configuration["kind"].str().starts_with("Mutating");
  return EditItems(configuration, "webhooks", [&](const Value& webhook) {
    const Value scoped = EditItems(WithServicePort(webhook), "rules", [](const Value& rule) {
      return WithDefaults(rule, {{"scope", "*"}});
    });
    return WithDefaults(scoped, {{"failurePolicy", "Fail"},
                                 {"matchPolicy", "Equivalent"},
                                 {"namespaceSelector", Value::Object()},
                                 {"objectSelector", Value::Object()},
                                 {"reinvocationPolicy", mutates ? "Never" : Value()},
                                 {"timeoutSeconds", 10}});
  });
}

// The table gives `items` and `additionalProperties` no type, so they are not normal yet.
Value NormalSchema(const Value& schema) {
  if (!schema.is_object()) return schema;
  const schema::Type* type =
      schema::BuiltinTable::Get().FindStruct("apiextensions.v1.JSONSchemaProps");
  const Value& properties = schema["properties"];
  Value normal = schema::Normalize(schema.Without("properties"), type).value_or(schema);
  normal =
      EditMember(EditMember(normal, "items", NormalSchema), "additionalProperties", NormalSchema);
  if (properties.empty()) return normal;
  std::vector<Value> values(std::from_range, properties.values());
  std::ranges::transform(values, values.begin(), NormalSchema);
  return normal.With("properties", properties.WithValues(values));
}

Value MoreOfCrd(const Value& crd) {
  const Value spec = EditItems(crd["spec"], "versions", [](const Value& version) {
    return EditMember(version, "schema", [](const Value& schema) {
      return EditMember(schema, "openAPIV3Schema", NormalSchema);
    });
  });
  return crd.With("spec", EditMember(spec, "conversion", [](const Value& conversion) {
                    return EditMember(conversion, "webhook", WithServicePort);
                  }));
}

Value FollowCrdSpec(const Value& /*before*/, const Value& crd) {
  Value stored = crd["status"]["storedVersions"];
  const Value name = FindBy(crd["spec"]["versions"].items(), "storage", true)["name"];
  if (!name.is_null() && !std::ranges::contains(stored.items(), name))
    stored = stored.Appended(name);
  return crd.WithPath({"status", "storedVersions"}, stored)
      .WithPath({"status", "acceptedNames"}, crd["spec"]["names"]);
}

Value MoreOfAutoscaler(const Value& autoscaler) {
  const Value usual = ParseYaml(R"(
    metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
    scaleUp:
      selectPolicy: Max
      stabilizationWindowSeconds: 0
      policies: [{type: Pods, value: 4, periodSeconds: 15}, {type: Percent, value: 100, periodSeconds: 15}]
    scaleDown: {selectPolicy: Max, policies: [{type: Percent, value: 100, periodSeconds: 15}]})")
                          .value();
  const bool v2 = autoscaler["apiVersion"] == "autoscaling/v2";
  const Value spec = EditMember(autoscaler["spec"], "behavior", [&](const Value& given) {
    return Value::Object({{"scaleDown", Overlay(usual["scaleDown"], given["scaleDown"])},
                          {"scaleUp", Overlay(usual["scaleUp"], given["scaleUp"])}});
  });
  return autoscaler.With("spec", WithDefaults(spec, {{"metrics", v2 ? usual["metrics"] : Value()},
                                                     {"minReplicas", 1}}));
}

Value MoreOfNetworkPolicy(const Value& policy) {
  Value spec = policy["spec"];
  for (const char* direction : {"ingress", "egress"}) {
    spec = EditItems(spec, direction, [](const Value& rule) {
      return EditItems(rule, "ports",
                       [](const Value& port) { return WithDefaults(port, {{"protocol", "TCP"}}); });
    });
  }
  const Value types =
      spec.has("egress") ? Value::Array({"Ingress", "Egress"}) : Value::Array({"Ingress"});
  return policy.With("spec", WithDefaults(spec, {{"policyTypes", types}}));
}

Value MoreOfCsiDriver(const Value& driver) {
  return driver.With(
      "spec",
      WithDefaults(driver["spec"], {{"attachRequired", true},
                                    {"fsGroupPolicy", "ReadWriteOnceWithFSType"},
                                    {"podInfoOnMount", false},
                                    {"requiresRepublish", false},
                                    {"seLinuxMount", false},
                                    {"storageCapacity", false},
                                    {"volumeLifecycleModes", Value::Array({"Persistent"})}}));
}

void Extend(std::string_view kind, KindRules& rules) {
  constexpr std::pair<std::string_view, Value (*)(const Value&)> kMoreDefaults[] = {
      {"Pod", MoreOfPod},
      {"LimitRange", MoreOfLimitRange},
      {"PersistentVolume", [](const Value& volume) { return EditMember(volume, "spec", WithDriverDefaults); }},
      {"Deployment", MoreOfPods},
      {"ReplicaSet", MoreOfPods},
      {"StatefulSet", MoreOfStatefulSet},
{"IngressClass", MoreOfIngressClass},
      {"DaemonSet", MoreOfPods},
      {"ReplicationController", MoreOfPods},
      {"CronJob", MoreOfPods},
      {"Job", MoreOfJob},
      {"PodTemplate", MoreOfPodTemplate},
      {"Service", MoreOfService},
      {"Node", MoreOfNode},
      {"EndpointSlice", MoreOfSlice},
      {"RoleBinding", MoreOfBinding},
      {"ClusterRoleBinding", MoreOfBinding},
      {"MutatingWebhookConfiguration", MoreOfWebhooks},
      {"ValidatingWebhookConfiguration", MoreOfWebhooks},
      {"CustomResourceDefinition", MoreOfCrd},
      {"HorizontalPodAutoscaler", MoreOfAutoscaler},
      {"NetworkPolicy", MoreOfNetworkPolicy},
      {"CSIDriver", MoreOfCsiDriver}};
  for (const auto& [name, more] : kMoreDefaults) {
    if (name == kind) rules.more_defaults = more;
  }
  if (HasPodSpec(kind)) rules.first_defaults = WithPolicyOfOddImages;
  if (kind == "Pod") rules.set_defaults = DefaultPodWithoutAdmission;
  if (kind == "Service") rules.settle_status = SettleBalancer;
  if (kind == "CustomResourceDefinition") rules.prepare_update = FollowCrdSpec;
  if (kind == "CertificateSigningRequest") {
    rules.prepare_update = [](const Value& before, const Value& after) {
      return after.With("spec", before["spec"]);
    };
    rules.selectable_fields = {"spec.signerName"};
  }
  if (kind == "HorizontalPodAutoscaler") rules.has_generation = false;
  if (kind == "ReplicaSet" || kind == "ReplicationController")
    rules.selectable_fields = {"status.replicas"};
  if (kind == "ResourceSlice") rules.selectable_fields = {"spec.driver", "spec.nodeName"};
  if (kind == "Event") rules.selectable_fields.emplace_back("source.component");
}

}  // namespace

bool HasPodSpec(std::string_view kind) {
  constexpr std::string_view kKinds[] = {"Pod", "PodTemplate", "Deployment", "ReplicaSet", "StatefulSet",
      "DaemonSet", "ReplicationController", "Job", "CronJob"};
  return std::ranges::contains(kKinds, kind);
}

Value EditPodSpec(const Value& holder, Edit edit) {
  for (const char* key : {"template", "jobTemplate", "spec"}) {
    if (holder.has(key))
      return EditMember(holder, key, [&](const Value& inner) { return EditPodSpec(inner, edit); });
  }
  return holder.has("containers") ? edit(holder) : holder;
}

const KindRules& ServedRulesFor(const schema::KindInfo& kind) {
  static const auto* const by_kind = [] {
    auto* all = new std::map<std::string, KindRules>();
    for (const auto& [ref, info] : schema::Catalog::Builtin().kinds()) {
      if (ref.api_version != "events.k8s.io/v1")
        Extend(ref.kind, (*all)[ref.kind] = RulesFor(info));
    }
    return all;
  }();
  return kind.builtin ? by_kind->at(kind.resource.kind) : RulesFor(kind);
}

}  // namespace kstage::embedded
