#pragma once

#include <string_view>

#include "validation/field.h"

namespace kstage::validation {

// A write of a built-in kind, with the server's defaults in place.
struct Change {
  bool is_new() const { return before.is_null(); }
  // Whether a member of the root is new or differs.
  bool Touches(std::string_view key) const {
    return is_new() || before[key] != object.value()[key];
  }

  const Value& before;  // Null for a new object.
  Field object;
  std::string_view subresource;
};

// What is checked beyond an object's metadata.
using KindCheck = void(const Change& change);

// pods.cc
KindCheck CheckPod;
// workloads.cc
KindCheck CheckDeployment, CheckReplicaSet, CheckReplicationController, CheckStatefulSet,
    CheckDaemonSet, CheckPodTemplateKind, CheckRevision;
// jobs.cc
KindCheck CheckJob, CheckCronJob;
// services.cc
KindCheck CheckService, CheckEndpoints, CheckEndpointSlice;
// networking.cc
KindCheck CheckIngress, CheckIngressClass, CheckNetworkPolicy;
// autoscalers.cc
KindCheck CheckAutoscaler;
// configuration.cc
KindCheck CheckConfigMap, CheckSecret, CheckWebhooks;
// roles.cc
KindCheck CheckRole, CheckRoleBinding;
// crds.cc
KindCheck CheckCrd;
// storage.cc
KindCheck CheckClaim, CheckVolume, CheckStorageClass;
// events.cc
KindCheck CheckEvent;
// small_kinds.cc
KindCheck CheckNode, CheckNamespace, CheckBudget, CheckRuntimeClass, CheckLease, CheckPriorityClass,
    CheckSigningRequest;

// Shared by those.
// Of a list of addresses or CIDRs.
void CheckOnePerFamily(const Field& list);
Value WithoutNodeChoice(const Value& pod_spec);
void CheckCountOrPercent(const Field& amount, bool at_most_all);
// `spec` has a `selector` and a `template`.
void CheckSelectsTemplate(const Field& spec);
void CheckWebhookClient(const Field& config);
void CheckReviewVersions(const Field& versions);

}  // namespace kstage::validation
