#include "validation/kind_checks.h"
#include "validation/metadata.h"

namespace kstage::validation {
namespace {

constexpr std::string_view kRbacGroup = "rbac.authorization.k8s.io";

bool IsNamespaced(const Change& change) {
  return !change.object["kind"].str().starts_with("Cluster");
}

}  // namespace

void CheckRole(const Change& change) {
  for (const Field& rule : change.object["rules"].items()) {
    rule["verbs"].Needed();
    const Field urls = rule["nonResourceURLs"];
    if (!urls.is_filled()) {
      rule["apiGroups"].Needed();
      rule["resources"].Needed();
    } else if (IsNamespaced(change)) {
      urls.Invalid("namespaced rules cannot apply to non-resource URLs");
    } else if (rule["apiGroups"].is_filled() || rule["resources"].is_filled() ||
               rule["resourceNames"].is_filled()) {
      urls.Invalid("a rule cannot apply to both resources and non-resource URLs");
    }
  }
  const Field aggregation = change.object["aggregationRule"];
  if (aggregation.is_set()) aggregation["clusterRoleSelectors"].Needed();
  for (const Field& selector : aggregation["clusterRoleSelectors"].items()) {
    const size_t earlier = selector.faults();
    CheckLabelSelector(selector);
    if (selector.faults() > earlier) selector.Invalid("invalid label selector");
  }
}

void CheckRoleBinding(const Change& change) {
  const Field role = change.object["roleRef"];
  role["apiGroup"].IsOneOf({kRbacGroup});
  if (IsNamespaced(change)) role["kind"].IsOneOf({"Role", "ClusterRole"});
  if (!IsNamespaced(change)) role["kind"].IsOneOf({"ClusterRole"});
  role["name"].IsNeeded(kPathSegment);
  if (!change.is_new() && change.Touches("roleRef")) role.Invalid("cannot change roleRef");
  for (const Field& subject : change.object["subjects"].items()) {
    subject["name"].Needed();
    if (subject["kind"].str() == "ServiceAccount") {
      subject["name"].MayBe(kDnsSubdomain);
      subject["apiGroup"].IsOneOf({""});
      if (!IsNamespaced(change)) subject["namespace"].Needed();
    } else if (subject["kind"].IsOneOf({"ServiceAccount", "User", "Group"})) {
      subject["apiGroup"].IsOneOf({kRbacGroup});
    }
  }
}

}  // namespace kstage::validation
