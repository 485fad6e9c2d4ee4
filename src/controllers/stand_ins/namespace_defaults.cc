#include "controllers/stand_ins/namespace_defaults.h"

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {
namespace {

const KindRef kServiceAccount{"v1", "ServiceAccount"};
constexpr std::string_view kAccountName = "default";
constexpr std::string_view kBundleName = "kube-root-ca.crt";

Value Blank(const KindRef& kind, const ObjectKey& key) {
  return Value::Object({{"apiVersion", kind.api_version},
                        {"kind", kind.kind},
                        {"metadata", Value::Object({{"namespace", key.ns}, {"name", key.name}})}});
}

}  // namespace

NamespaceDefaults::NamespaceDefaults(Runtime& runtime, std::string_view root_authority)
    : bundle_(root_authority.empty() ? Value() : Value::Object({{"ca.crt", root_authority}})),
      namespaces_(runtime.cache().Open(kNamespace)),
      accounts_(runtime.cache().Open(kServiceAccount, {.subset = Subset::Named(kAccountName)})),
      bundles_(runtime.cache().Open(kConfigMap, {.subset = Subset::Named(kBundleName)})),
      listed_("the furnishing of namespaces", {accounts_, bundles_}),
      controller_(runtime, "namespace defaults", Priority::kNormal,
                  std::bind_front(&NamespaceDefaults::Reconcile, this)),
      trigger_(controller_, namespaces_) {}

Plan NamespaceDefaults::Reconcile(const Visit& visit) {
  const ObjectView ns(namespaces_->Find(visit.key));
  if (!ns.exists() || ns.terminating() || !listed_.Met(visit.reader)) return {};
  Plan plan;
  const ObjectKey account(ns.name(), kAccountName);
  if (accounts_->Get(account, visit.reader).is_null()) {
    plan.writes.push_back(Write::Create(Blank(kServiceAccount, account)));
  }
  if (bundle_.is_null()) return plan;
  const ObjectKey key(ns.name(), kBundleName);
  const Value& there = bundles_->Get(key, visit.reader);
  if (there.is_null()) {
    plan.writes.push_back(Write::Create(Blank(kConfigMap, key).With("data", bundle_)));
  } else if (const Value& data = there["data"]; data != bundle_) {
    plan.writes.push_back(
        Write::GuardedPatch(there, Value::Object({{"data", Replacement(data, bundle_)}})));
  }
  return plan;
}

}  // namespace kstage::stand_ins
