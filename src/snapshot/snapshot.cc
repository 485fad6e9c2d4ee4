#include "snapshot/snapshot.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/progress.h"
#include "cluster/client/resource_finder.h"
#include "kube/object.h"
#include "schema/catalog.h"
#include "served/registration.h"

namespace kstage {
namespace {

using Words = std::initializer_list<std::string_view>;

bool IsOneOf(std::string_view word, Words words) { return std::ranges::contains(words, word); }

// Not computed from other objects, and not a record of the past.
bool HoldsState(const Resource& resource) {
  return resource.listable && resource.watchable &&
         !(schema::Catalog::Builtin().Find(resource.ref()) != nullptr &&
           IsOneOf(resource.kind, {"Event", "IPAddress", "CertificateSigningRequest"}));
}

// The cluster goes on changing, so an object is read before what it needs: that exists by then.
int ReadingOrder(const ResourcePtr& resource) {
  if (resource->kind == "Pod") return 0;
  if (IsOneOf(resource->kind, {"ReplicaSet", "Job", "ControllerRevision", "EndpointSlice"}))
    return 1;
  return IsOneOf(resource->kind, {"Namespace", "CustomResourceDefinition"}) ? 3 : 2;
}

Result<std::vector<ResourcePtr>> ResourcesOf(Session& session,
                                             std::span<const std::string> filter) {
  ResourceFinder finder(session);
  std::vector<ResourcePtr> resources;
  for (const std::string& name : filter) {
    if (name == kEveryKind) {
      KSTAGE_ASSIGN(std::vector<ResourcePtr> all, finder.All());
      std::erase_if(all, [](const ResourcePtr& resource) { return !HoldsState(*resource); });
      resources.append_range(all);
    } else {
      KSTAGE_ASSIGN(resources.emplace_back(), finder.Find(name));
    }
  }
  std::set<std::pair<std::string, std::string>> seen;
  std::erase_if(resources, [&](const ResourcePtr& resource) {
    return !seen.emplace(GroupOf(resource->api_version), resource->plural).second;
  });
  std::ranges::stable_sort(resources, {}, ReadingOrder);
  return resources;
}

// For a kind that the cluster does not know.
bool SeemsToName(std::string_view name, const ObjectView& object) {
  const auto [word, qualifier] = std::pair<std::string, std::string>(
      absl::StrSplit(absl::AsciiStrToLower(name), absl::MaxSplits('.', 1)));
  return (word == absl::AsciiStrToLower(object.kind()) ||
          word == schema::GuessPlural(object.kind())) &&
         (qualifier.empty() || qualifier.ends_with(GroupOf(object.api_version())));
}

}  // namespace

std::vector<std::string> WorkloadFilter() {
  return absl::StrSplit(
      "namespaces nodes serviceaccounts configmaps secrets limitranges pods services endpoints "
      "persistentvolumes persistentvolumeclaims runtimeclasses.node.k8s.io "
      "priorityclasses.scheduling.k8s.io roles.rbac.authorization.k8s.io "
      "rolebindings.rbac.authorization.k8s.io clusterroles.rbac.authorization.k8s.io "
      "clusterrolebindings.rbac.authorization.k8s.io daemonsets.apps deployments.apps "
      "replicasets.apps statefulsets.apps cronjobs.batch jobs.batch",
      ' ');
}

bool BelongsToControlPlane(const Value& object) {
  const ObjectView view(object);
  const std::string_view kind = view.kind();
  const auto labelled = [&](std::string_view label) { return view.labels().has(label); };
  if (std::ranges::any_of(Words{kRegistrationLabel, "kube-aggregator.kubernetes.io/automanaged",
                                "apiserver.kubernetes.io/identity"},
                          labelled)) {
    return true;
  }
  if (view.annotations()["apf.kubernetes.io/autoupdate-spec"] == "true") return true;
  if (view.labels()["kubernetes.io/bootstrapping"] == "rbac-defaults")
    return view.annotations()["rbac.authorization.kubernetes.io/autoupdate"] != "false";
  if (kind == "Lease") return view.ns() == "kube-node-lease";
  if (kind == "ConfigMap") {
    return IsOneOf(view.name(), {"kube-root-ca.crt", "extension-apiserver-authentication",
                                 "kube-apiserver-legacy-service-account-token-tracking"});
  }
  return view.name() == "kubernetes" && IsOneOf(view.ns(), {"", "default"}) &&
         IsOneOf(kind, {"Service", "Endpoints", "EndpointSlice", "ServiceCIDR"});
}

Tier TierOf(const Value& object) {
  const std::string_view kind = ObjectView(object).kind();
  if (IsOneOf(kind, {"Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceCIDR"}))
    return Tier::kFoundation;
  if (kind == "Pod") return Tier::kPod;
  // A default class would be written into the claims and Ingresses that have none.
  if (IsOneOf(kind,
              {"Endpoints", "EndpointSlice", "PersistentVolume", "StorageClass", "IngressClass"})) {
    return Tier::kAfterPods;
  }
  // They would refuse or change objects that were admitted once.
  return IsOneOf(kind, {"LimitRange", "ResourceQuota", "APIService"}) ||
                 ObjectView(object).api_version().starts_with("admissionregistration.k8s.io/")
             ? Tier::kAdmission
             : Tier::kOrdinary;
}

Result<std::vector<Value>> TakeSnapshot(Session& session, std::span<const std::string> filter,
                                        int page_size) {
  KSTAGE_ASSIGN(const std::vector<ResourcePtr> resources, ResourcesOf(session, filter));
  std::vector<Value> objects;
  Progress progress("objects read");
  for (const ResourcePtr& resource : resources) {
    KSTAGE_TRY(session.ForEach({resource}, page_size, [&](const Value& object) {
      if (BelongsToControlPlane(object)) return;
      objects.push_back(object.WithoutPath({"metadata", "resourceVersion"}));
      progress.Advance();
    }));
  }
  std::ranges::stable_sort(objects, {}, TierOf);
  return objects;
}

Result<std::vector<Value>> Filtered(Session& session, std::vector<Value> objects,
                                    std::span<const std::string> filter) {
  if (filter.empty() || std::ranges::contains(filter, kEveryKind)) return objects;
  ResourceFinder finder(session);
  std::vector<Value> kept;
  for (const std::string& name : filter) {
    const Result<ResourcePtr> resource = finder.Find(name);
    const auto others = std::ranges::stable_partition(objects, [&](const Value& object) {
      const ObjectView view(object);
      if (!resource) return SeemsToName(name, view);
      return view.kind() == (*resource)->kind &&
             GroupOf(view.api_version()) == GroupOf((*resource)->api_version);
    });
    if (!resource && others.begin() == objects.begin()) return std::unexpected(resource.error());
    kept.insert(kept.end(), objects.begin(), others.begin());
    objects.erase(objects.begin(), others.begin());
  }
  return kept;
}

}  // namespace kstage
