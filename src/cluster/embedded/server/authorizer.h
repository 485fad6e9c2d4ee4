#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>
#include <vector>

#include "cluster/embedded/store.h"
#include "cluster/embedded/submission.h"

namespace kstage::embedded {

// What a user wants to do: to a resource, or else to a path such as "/version".
struct Access {
  std::string_view verb;
  std::string_view group;
  std::string_view resource;
  std::string_view subresource;
  std::string_view ns;
  std::string_view name;
  std::string_view path;
};

// Decides by the cluster's roles and bindings.
class Authorizer {
 public:
  explicit Authorizer(Store& store);

  bool Allows(const User& user, const Access& access);
  // The same, with the server's refusal.
  ApiResult<void> Require(const User& user, const Access& access);
  // The rules that hold for the user in a namespace, or everywhere if that is empty.
  std::vector<Value> RulesOf(const User& user, std::string_view ns);
  // Nobody may write a role or a binding that grants more than they hold themselves.
  ApiResult<void> CheckGrant(const User& user, const Kind& kind, const Value& object);

 private:
  struct Grant {
    Value ns;  // Empty for a ClusterRoleBinding.
    Value role;
  };

  const Value& RulesOfRole(const Value& reference, std::string_view ns) const;
  bool AnyRule(const User& user, std::string_view ns, absl::FunctionRef<bool(const Value&)> holds);
  void Reindex();

  const Table& roles_;
  const Table& cluster_roles_;
  const Table& bindings_;
  const Table& cluster_bindings_;
  absl::flat_hash_map<std::string, std::vector<Grant>> by_user_;
  absl::flat_hash_map<std::string, std::vector<Grant>> by_group_;
  bool stale_ = true;
};

// "system:serviceaccount:NAMESPACE:NAME", in its groups.
User AccountUser(std::string_view ns, std::string_view name);
// The user as whom a request runs that names only this one to impersonate.
User ImpersonatedUser(std::string_view name);

}  // namespace kstage::embedded
