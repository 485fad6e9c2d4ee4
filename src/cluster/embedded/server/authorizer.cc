#include "cluster/embedded/server/authorizer.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "cluster/embedded/refusal.h"
#include "value/json.h"

namespace kstage::embedded {
namespace {

constexpr std::string_view kRbac = "rbac.authorization.k8s.io";

bool Lists(const Value& list, std::string_view word) {
  return std::ranges::any_of(
      list.items(), [&](const Value& item) { return item.str() == "*" || item.str() == word; });
}

bool Permits(const Value& rule, const Access& access) {
  if (!Lists(rule["verbs"], access.verb)) return false;
  if (access.resource.empty()) {
    return std::ranges::any_of(rule["nonResourceURLs"].items(), [&](const Value& item) {
      const std::string_view url = item.str();
      return url == access.path ||
             (url.ends_with('*') && access.path.starts_with(url.substr(0, url.size() - 1)));
    });
  }
  const auto names_it = [&](const Value& item) {
    const std::string_view text = item.str();
    const std::string_view plural = text.substr(0, text.find('/'));
    return text == "*" ||
           ((plural == access.resource || plural == "*") &&
            text.substr(std::min(plural.size() + 1, text.size())) == access.subresource);
  };
  const Value& names = rule["resourceNames"];
  return Lists(rule["apiGroups"], access.group) &&
         std::ranges::any_of(rule["resources"].items(), names_it) &&
         (names.empty() || std::ranges::contains(names.items(), access.name, &Value::str));
}

// Each single thing that a rule permits.
std::vector<Access> AccessesOf(const Value& rule, std::string_view ns) {
  std::vector<Access> all;
  const Value any_name;
  const std::span<const Value> names =
      rule["resourceNames"].empty() ? std::span(&any_name, 1) : rule["resourceNames"].items();
  for (const Value& verb : rule["verbs"].items()) {
    for (const Value& url : rule["nonResourceURLs"].items())
      all.push_back({.verb = verb.str(), .path = url.str()});
    for (const Value& group : rule["apiGroups"].items()) {
      for (const Value& resource : rule["resources"].items()) {
        const std::pair<std::string_view, std::string_view> parts =
            absl::StrSplit(resource.str(), '/');
        for (const Value& name : names)
          all.push_back({verb.str(), group.str(), parts.first, parts.second, ns, name.str()});
      }
    }
  }
  return all;
}

}  // namespace

Authorizer::Authorizer(Store& store)
    : roles_(store.TableOf(kRbac, "Role")),
      cluster_roles_(store.TableOf(kRbac, "ClusterRole")),
      bindings_(store.TableOf(kRbac, "RoleBinding")),
      cluster_bindings_(store.TableOf(kRbac, "ClusterRoleBinding")) {
  store.Listen([this](const Table& table, const ObjectKey&, const Change&) {
    stale_ |= &table == &bindings_ || &table == &cluster_bindings_;
  });
}

void Authorizer::Reindex() {
  by_user_.clear();
  by_group_.clear();
  const auto file = [&](const ObjectKey& key, const Stored& binding) {
    for (const Value& subject : binding.object["subjects"].items()) {
      std::string name(subject["name"].str());
      if (subject["kind"] == "ServiceAccount")
        name = AccountUser((subject.has("namespace") ? subject["namespace"] : key.ns).str(), name)
                   .name;
      (subject["kind"] == "Group" ? by_group_ : by_user_)[name].push_back(
          {key.ns, binding.object["roleRef"]});
    }
    return true;
  };
  cluster_bindings_.Scan("", {}, nullptr, file);
  bindings_.Scan("", {}, nullptr, file);
  stale_ = false;
}

const Value& Authorizer::RulesOfRole(const Value& reference, std::string_view ns) const {
  const std::string_view name = reference["name"].str();
  return (reference["kind"].str() == "Role" ? roles_.Find({ns, name})
                                            : cluster_roles_.Find({"", name}))
      .object["rules"];
}

bool Authorizer::AnyRule(const User& user, std::string_view ns,
                         absl::FunctionRef<bool(const Value&)> holds) {
  if (stale_) Reindex();
  const auto any_under = [&](const auto& index, const std::string& subject) {
    const auto found = index.find(subject);
    return found != index.end() && std::ranges::any_of(found->second, [&](const Grant& grant) {
             return (grant.ns.str().empty() || grant.ns.str() == ns) &&
                    std::ranges::any_of(RulesOfRole(grant.role, ns).items(), holds);
           });
  };
  return any_under(by_user_, user.name) ||
         std::ranges::any_of(user.groups,
                             [&](const std::string& group) { return any_under(by_group_, group); });
}

bool Authorizer::Allows(const User& user, const Access& access) {
  return user.is_administrator() ||
         AnyRule(user, access.ns, [&](const Value& rule) { return Permits(rule, access); });
}

ApiResult<void> Authorizer::Require(const User& user, const Access& access) {
  if (Allows(user, access)) return {};
  const std::string start = fmt::format("User {:?} cannot {}", user.name, access.verb);
  if (access.resource.empty())
    return Forbidden(fmt::format("forbidden: {} path {:?}", start, access.path));
  return Forbidden(
      {.api_version = access.group.empty() ? "v1" : std::string(access.group) + "/v1",
       .plural = std::string(access.resource)},
      access.name,
      fmt::format("{} resource \"{}{}{}\" in API group {:?} {}", start, access.resource,
                  access.subresource.empty() ? "" : "/", access.subresource, access.group,
                  access.ns.empty() ? "at the cluster scope"
                                    : fmt::format("in the namespace {:?}", access.ns)));
}

std::vector<Value> Authorizer::RulesOf(const User& user, std::string_view ns) {
  std::vector<Value> rules;
  AnyRule(user, ns, [&](const Value& rule) {
    rules.push_back(rule);
    return false;
  });
  return rules;
}

ApiResult<void> Authorizer::CheckGrant(const User& user, const Kind& kind, const Value& object) {
  if (!kind.builtin || GroupOf(kind.resource.api_version) != kRbac) return {};
  const ObjectView view(object);
  const Value& role = object["roleRef"];
  Access licence{"escalate", kRbac, kind.resource.plural, "", view.ns(), view.name()};
  if (!role.is_null())
    licence = {"bind", kRbac,     role["kind"] == "Role" ? "roles" : "clusterroles",
               "",     view.ns(), role["name"].str()};
  if (Allows(user, licence)) return {};
  const auto refuse = [&](std::string_view what) {
    return Forbidden(
        kind.resource, view.name(),
        fmt::format("user {:?} is attempting to grant RBAC permissions not currently held: {}",
                    user.name, what));
  };
  if (object.has("aggregationRule") && !Allows(user, {"*", "*", "*"}))
    return refuse("an aggregationRule");
  const Value& rules = role.is_null() ? object["rules"] : RulesOfRole(role, view.ns());
  if (!role.is_null() && rules.is_null()) {
    return NotFound(
        {.api_version = kind.resource.api_version, .plural = std::string(licence.resource)},
        licence.name);
  }
  for (const Value& rule : rules.items()) {
    for (const Access& access : AccessesOf(rule, view.ns())) {
      if (!Allows(user, access)) return refuse(ToJson(rule));
    }
  }
  return {};
}

User AccountUser(std::string_view ns, std::string_view name) {
  return {.name = fmt::format("system:serviceaccount:{}:{}", ns, name),
          .groups = {"system:serviceaccounts", fmt::format("system:serviceaccounts:{}", ns),
                     "system:authenticated"}};
}

User ImpersonatedUser(std::string_view name) {
  const std::vector<std::string_view> parts = absl::StrSplit(name, ':');
  if (parts.size() == 4 && name.starts_with("system:serviceaccount:"))
    return AccountUser(parts[2], parts[3]);
  return {
      .name = std::string(name),
      .groups = {name == "system:anonymous" ? "system:unauthenticated" : "system:authenticated"}};
}

}  // namespace kstage::embedded
