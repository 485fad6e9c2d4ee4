#include "apiserver/offers.h"

namespace kstage::apiserver {
namespace {

constexpr std::string_view kAllVerbs[] = {"create", "delete", "deletecollection", "get",
                                          "list",   "patch",  "update",           "watch"};
constexpr std::string_view kNamespaceVerbs[] = {"create", "delete", "get",  "list",
                                                "patch",  "update", "watch"};
constexpr std::string_view kEditVerbs[] = {"get", "patch", "update"};
constexpr std::string_view kConnectVerbs[] = {"create", "get"};
constexpr std::string_view kReadVerbs[] = {"get", "list"};
constexpr std::string_view kOnlyCreate[] = {"create"};
constexpr std::string_view kOnlyGet[] = {"get"};
constexpr std::string_view kOnlyUpdate[] = {"update"};

struct SpecialSubresource {
  std::string_view of_kind;
  std::string_view name;
  std::span<const std::string_view> verbs;
  // Unless it is that kind.
  std::string_view kind;
  std::string_view api_version = "v1";
};

constexpr SpecialSubresource kSpecialSubresources[] = {
    {"CertificateSigningRequest", "approval", kEditVerbs},
    {"Namespace", "finalize", kOnlyUpdate},
    {"Pod", "attach", kConnectVerbs, "PodAttachOptions"},
    {"Pod", "binding", kOnlyCreate, "Binding"},
    {"Pod", "ephemeralcontainers", kEditVerbs},
    {"Pod", "eviction", kOnlyCreate, "Eviction", "policy/v1"},
    {"Pod", "exec", kConnectVerbs, "PodExecOptions"},
    {"Pod", "log", kOnlyGet},
    {"Pod", "portforward", kConnectVerbs, "PodPortForwardOptions"},
    {"Pod", "resize", kEditVerbs},
    {"ServiceAccount", "token", kOnlyCreate, "TokenRequest", "authentication.k8s.io/v1"}};

constexpr PassingResource kPassingResources[] = {
    {"v1", "bindings", "Binding", true, kOnlyCreate},
    {"authentication.k8s.io/v1", "selfsubjectreviews", "SelfSubjectReview", false, kOnlyCreate},
    {"authentication.k8s.io/v1", "tokenreviews", "TokenReview", false, kOnlyCreate},
    {"authorization.k8s.io/v1", "localsubjectaccessreviews", "LocalSubjectAccessReview", true,
     kOnlyCreate},
    {"authorization.k8s.io/v1", "selfsubjectaccessreviews", "SelfSubjectAccessReview", false,
     kOnlyCreate},
    {"authorization.k8s.io/v1", "selfsubjectrulesreviews", "SelfSubjectRulesReview", false,
     kOnlyCreate},
    {"authorization.k8s.io/v1", "subjectaccessreviews", "SubjectAccessReview", false, kOnlyCreate},
    {kMetricsVersion, "nodes", "NodeMetrics", false, kReadVerbs},
    {kMetricsVersion, "pods", "PodMetrics", true, kReadVerbs}};

}  // namespace

std::optional<Offer> OfferOf(const schema::KindInfo& kind, std::string_view subresource) {
  const Resource& resource = kind.resource;
  if (subresource.empty()) {
    if (resource.ref() == kNamespace) return Offer{"", kNamespace, kNamespaceVerbs};
    return Offer{"", resource.ref(), kAllVerbs};
  }
  if (subresource == "status" && resource.has_status)
    return Offer{"status", resource.ref(), kEditVerbs};
  if (subresource == "scale" && resource.has_scale)
    return Offer{"scale", {"autoscaling/v1", "Scale"}, kEditVerbs};
  for (const SpecialSubresource& special : kSpecialSubresources) {
    if (!kind.builtin || special.of_kind != resource.kind || special.name != subresource) continue;
    const KindRef own{std::string(special.api_version), std::string(special.kind)};
    return Offer{special.name, special.kind.empty() ? resource.ref() : own, special.verbs};
  }
  return std::nullopt;
}

std::vector<Offer> OffersOf(const schema::KindInfo& kind) {
  std::vector<Offer> offers;
  const auto add = [&](std::string_view subresource) {
    if (std::optional<Offer> offer = OfferOf(kind, subresource))
      offers.push_back(*std::move(offer));
  };
  add("");
  for (const SpecialSubresource& special : kSpecialSubresources) add(special.name);
  add("scale");
  add("status");
  return offers;
}

std::span<const PassingResource> PassingResources() { return kPassingResources; }

}  // namespace kstage::apiserver
