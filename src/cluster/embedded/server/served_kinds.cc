#include "cluster/embedded/server/served_kinds.h"

#include <algorithm>
#include <map>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_rules.h"
#include "cluster/embedded/server/pod_defaults.h"
#include "kube/condition.h"
#include "kube/object.h"
#include "schema/builtin_table.h"
#include "schema/normalize.h"
#include "value/yaml.h"

namespace kstage::embedded {
namespace {

Value MoreOfStatefulSet(const Value& set) {
  return EditMember(MoreOfPods(set), "spec", [](const Value& spec) {
    return EditItems(spec, "volumeClaimTemplates", [](const Value& claim) {
      return claim.With("apiVersion", "v1").With("kind", "PersistentVolumeClaim");
    });
  });
}

// With the strategy OnDelete, the other amount has no default but is still written.
Value MoreOfDaemonSet(const Value& set) {
  const Value& rolling = set["spec"]["updateStrategy"]["rollingUpdate"];
  if (rolling.is_null()) return MoreOfPods(set);
  return MoreOfPods(set).WithPath({"spec", "updateStrategy", "rollingUpdate"},
                                  WithDefaults(rolling, {{"maxSurge", 0}, {"maxUnavailable", 0}}));
}

Value MoreOfIngressClass(const Value& object) {
  return EditMember(object, "spec", [](const Value& spec) {
    return EditMember(spec, "parameters", [](const Value& given) {
      return given["scope"].is_null() ? given.With("scope", "Cluster") : given;
    });
  });
}

Value MoreOfLimitRange(const Value& range) {
  const auto of_item = [](const Value& item) {
    if (item["type"] != "Container") return item;
    const Value limits = Overlay(item["max"], item["default"]);
    const Value requests = Overlay(Overlay(item["min"], limits), item["defaultRequest"]);
    return WithOrWithout(WithOrWithout(item, "default", limits), "defaultRequest", requests);
  };
  return EditMember(range, "spec",
                    [&](const Value& spec) { return EditItems(spec, "limits", of_item); });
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
      return on["status"] == Value("") ? on.With("status", "True") : on;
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
    return port["targetPort"] == Value("") ? port.With("targetPort", port["port"]) : port;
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
  return named["roleRef"]["apiGroup"] == Value("") ? named.WithPath({"roleRef", "apiGroup"}, kGroup)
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
  Value spec = EditItems(crd["spec"], "versions", [](const Value& version) {
    return EditMember(version, "schema", [](const Value& schema) {
      return EditMember(schema, "openAPIV3Schema", NormalSchema);
    });
  });
  if (spec["names"]["kind"] == Value("") && spec["names"]["listKind"] == "List")
    spec = spec.WithoutPath({"names", "listKind"});
  const auto of_webhook = [](const Value& webhook) {
    const bool blank = !webhook.has("clientConfig") && webhook["conversionReviewVersions"].empty();
    return blank ? Value() : WithServicePort(webhook);
  };
  return crd.With("spec", EditMember(spec, "conversion", [&](const Value& conversion) {
                    return EditMember(conversion, "webhook", of_webhook);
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

Value MoreOfEndpoints(const Value& endpoints) {
  return EditItems(endpoints, "subsets", [](const Value& subset) {
    return EditItems(subset, "ports",
                     [](const Value& port) { return WithDefaults(port, {{"protocol", "TCP"}}); });
  });
}

Value WithMatchDefaults(const Value& given) {
  Value match = given;
  for (const char* list : {"resourceRules", "excludeResourceRules"})
    match = EditItems(match, list,
                      [](const Value& rule) { return WithDefaults(rule, {{"scope", "*"}}); });
  return WithDefaults(match, {{"matchPolicy", "Equivalent"},
                              {"namespaceSelector", Value::Object()},
                              {"objectSelector", Value::Object()}});
}

Value MoreOfAdmissionPolicy(const Value& policy) {
  const Value spec = EditMember(policy["spec"], "matchConstraints", WithMatchDefaults);
  return policy.With("spec", WithDefaults(spec, {{"failurePolicy", "Fail"}}));
}

Value MoreOfPolicyBinding(const Value& binding) {
  return EditMember(binding, "spec", [](const Value& spec) {
    return EditMember(spec, "matchResources", WithMatchDefaults);
  });
}

// Of a ResourceClaim, or the part of a template that is like one.
Value MoreOfDeviceClaim(const Value& claim) {
  const auto counted = [](const Value& given) {
    const Value request = WithDefaults(given, {{"allocationMode", "ExactCount"}});
    return request["allocationMode"] == "ExactCount" ? WithDefaults(request, {{"count", 1}})
                                                     : request;
  };
  const Value devices = EditItems(claim["spec"]["devices"], "requests", [&](const Value& request) {
    return EditItems(EditMember(request, "exactly", counted), "firstAvailable", counted);
  });
  return claim.WithPath({"spec", "devices"}, devices);
}

Value MoreOfFlowSchema(const Value& flow) {
  return flow["spec"]["matchingPrecedence"].integer() == 0
             ? flow.WithPath({"spec", "matchingPrecedence"}, 1000)
             : flow;
}

Value MoreOfPriorityLevel(const Value& level) {
  const auto of_queues = [](const Value& given) {
    Value queues = given;
    for (const auto& [key, usual] :
         {std::pair("handSize", 8), {"queues", 64}, {"queueLengthLimit", 50}}) {
      if (given[key].integer() == 0) queues = queues.With(key, usual);
    }
    return queues;
  };
  Value spec = level["spec"];
  for (const auto& [key, shares] : {std::pair("limited", 30), {"exempt", 0}}) {
    spec = EditMember(spec, key, [&](Value part) {
      if (part["nominalConcurrencyShares"].is_null())
        part = part.With("nominalConcurrencyShares", shares);
      part = EditMember(part, "limitResponse", [&](const Value& response) {
        return EditMember(response, "queuing", of_queues);
      });
      return WithDefaults(part, {{"lendablePercent", 0}});
    });
  }
  return level.With("spec", spec);
}

Value LocalAvailability(const Value& service, Time now) {
  if (service["spec"].has("service")) return Value::Object();
  const Condition local{"Available", true, "Local", "the API server itself answers"};
  return Value::Object({{"conditions", Value::Array({local.Since(now)})}});
}

void Extend(std::string_view kind, KindRules& rules) {
  constexpr std::pair<std::string_view, Value (*)(const Value&)> kMoreDefaults[] = {
      {"Pod", MoreOfPod},
      {"LimitRange", MoreOfLimitRange},
      {"PersistentVolume",
       [](const Value& volume) { return EditMember(volume, "spec", WithDriverDefaults); }},
      {"Deployment", MoreOfPods},
      {"ReplicaSet", MoreOfPods},
      {"StatefulSet", MoreOfStatefulSet},
      {"IngressClass", MoreOfIngressClass},
      {"DaemonSet", MoreOfDaemonSet},
      {"ReplicationController", MoreOfPods},
      {"CronJob", MoreOfPods},
      {"Job", MoreOfJob},
      {"PodTemplate", MoreOfPodTemplate},
      {"Service", MoreOfService},
      {"Node", MoreOfNode},
      {"Endpoints", MoreOfEndpoints},
      {"ValidatingAdmissionPolicy", MoreOfAdmissionPolicy},
      {"ValidatingAdmissionPolicyBinding", MoreOfPolicyBinding},
      {"ResourceClaim", MoreOfDeviceClaim},
      {"ResourceClaimTemplate",
       [](const Value& object) { return EditMember(object, "spec", MoreOfDeviceClaim); }},
      {"FlowSchema", MoreOfFlowSchema},
      {"PriorityLevelConfiguration", MoreOfPriorityLevel},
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
  if (kind == "APIService") rules.initial_status = LocalAvailability;
  if (kind == "PodTemplate") rules.delete_returns_object = true;
  if (kind == "PriorityClass") {
    rules.has_generation = false;
    rules.prepare_new = [](const Value& object) {
      return object.WithPath({"metadata", "generation"}, 1);
    };
  }
  if (kind == "HorizontalPodAutoscaler") rules.has_generation = false;
  if (kind == "ReplicaSet" || kind == "ReplicationController")
    rules.selectable_fields = {"status.replicas"};
  if (kind == "ResourceSlice") rules.selectable_fields = {"spec.driver", "spec.nodeName"};
  if (kind == "Event") rules.selectable_fields.emplace_back("source.component");
}

}  // namespace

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
