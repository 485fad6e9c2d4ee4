#pragma once

#include <array>
#include <string_view>

#include "schema/resource.h"
#include "value/document.h"
#include "value/form.h"

namespace kstage::endpoint {

// A kind of rule for the kubelet endpoint.
struct RuleKind {
  std::string_view name;
  std::string_view plural;
  std::string_view list;  // The field of `spec` that has its items.
  // Such a rule is for the pod of its name.
  bool namespaced = false;

  KindRef ref() const { return {"kwok.x-k8s.io/v1alpha1", std::string(name)}; }
  // Whether it reads files, runs commands or opens connections on our host.
  bool uses_host() const { return name != "Metric"; }
  Form form() const;
};

inline constexpr auto kRuleKinds = std::to_array<RuleKind>({
    {"Logs", "logs", "logs", true},
    {"ClusterLogs", "clusterlogs", "logs"},
    {"Attach", "attaches", "attaches", true},
    {"ClusterAttach", "clusterattaches", "attaches"},
    {"Exec", "execs", "execs", true},
    {"ClusterExec", "clusterexecs", "execs"},
    {"PortForward", "portforwards", "forwards", true},
    {"ClusterPortForward", "clusterportforwards", "forwards"},
    {"Metric", "metrics", "metrics"},
});

// Null if there is none.
const RuleKind* FindRuleKind(std::string_view name);

// Reports all that is wrong with a rule of one of those kinds. Returns whether it can be used.
bool CheckRule(const Document& document, Diagnostics& diagnostics);

}  // namespace kstage::endpoint
