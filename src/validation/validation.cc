#include "validation/validation.h"

#include <algorithm>

#include "validation/kind_checks.h"
#include "validation/metadata.h"

namespace kstage::validation {
namespace {

struct KindEntry {
  std::string_view kind;
  KindCheck* check = nullptr;
  const Syntax* name = &kDnsSubdomain;
  // Whether its finalizers must be standard ones, or have a domain.
  bool core = true;
};

void NothingMore(const Change& /*change*/) {}

const KindEntry kCheckedKinds[] = {
    {"Pod", CheckPod},
    {"Lease", CheckLease, &kDnsSubdomain, false},
    {"Event", CheckEvent, &kPathSegment, false},
    {"Node", CheckNode},
    {"ReplicaSet", CheckReplicaSet},
    {"Deployment", CheckDeployment},
    {"StatefulSet", CheckStatefulSet, &kDnsLabel},
    {"DaemonSet", CheckDaemonSet},
    {"ReplicationController", CheckReplicationController},
    {"PodTemplate", CheckPodTemplateKind},
    {"ControllerRevision", CheckRevision},
    {"Job", CheckJob},
    {"CronJob", CheckCronJob},
    {"Service", CheckService, &kServiceName},
    {"Endpoints", CheckEndpoints},
    {"EndpointSlice", CheckEndpointSlice},
    {"Ingress", CheckIngress},
    {"IngressClass", CheckIngressClass},
    {"NetworkPolicy", CheckNetworkPolicy},
    {"RuntimeClass", CheckRuntimeClass, &kDnsSubdomain, false},
    {"ConfigMap", CheckConfigMap},
    {"Secret", CheckSecret},
    {"ServiceAccount", NothingMore},
    {"Namespace", CheckNamespace, &kDnsLabel},
    {"PersistentVolumeClaim", CheckClaim},
    {"PersistentVolume", CheckVolume},
    {"StorageClass", CheckStorageClass},
    {"PodDisruptionBudget", CheckBudget, &kPathSegment, false},
    {"HorizontalPodAutoscaler", CheckAutoscaler},
    {"PriorityClass", CheckPriorityClass},
    {"CertificateSigningRequest", CheckSigningRequest, &kPathSegment},
    {"Role", CheckRole, &kPathSegment},
    {"ClusterRole", CheckRole, &kPathSegment},
    {"RoleBinding", CheckRoleBinding, &kPathSegment},
    {"ClusterRoleBinding", CheckRoleBinding, &kPathSegment},
    {"MutatingWebhookConfiguration", CheckWebhooks, &kDnsSubdomain, false},
    {"ValidatingWebhookConfiguration", CheckWebhooks, &kDnsSubdomain, false},
    {"CustomResourceDefinition", CheckCrd, &kDnsSubdomain, false},
    {"IPAddress", nullptr, &kIpAddress},
    {"APIService", nullptr, &kPathSegment, false},
};

const KindEntry& EntryFor(std::string_view kind) {
  static const KindEntry kOther;
  const auto* found = std::ranges::find(kCheckedKinds, kind, &KindEntry::kind);
  return found != std::end(kCheckedKinds) ? *found : kOther;
}

}  // namespace

FieldErrors CheckBuiltin(const Value& before, const Value& after, std::string_view subresource) {
  FieldErrors errors;
  const Change change{before, Field(after, "", errors), subresource};
  const KindEntry& entry = EntryFor(after["kind"].str());
  CheckMetadata(change.object["metadata"], before["metadata"], *entry.name,
                entry.core || after["apiVersion"].str() == "events.k8s.io/v1");
  if (entry.check != nullptr) entry.check(change);
  return errors;
}

bool ChecksContents(const KindRef& kind) { return EntryFor(kind.kind).check != nullptr; }

}  // namespace kstage::validation
