#include "cluster/embedded/submission.h"

#include <algorithm>

#include "cluster/embedded/editing.h"

namespace kstage::embedded {
std::shared_ptr<const User> User::Administrator(std::string name) {
  return std::make_shared<User>(
      User{.name = std::move(name), .groups = {"system:masters", "system:authenticated"}});
}

bool User::is_administrator() const { return std::ranges::contains(groups, "system:masters"); }

Value User::ToValue() const {
  return WithDefaults({},
                      {{"extra", extra},
                       {"groups", Value::Array(std::vector<Value>(groups.begin(), groups.end()))},
                       {"uid", uid.empty() ? Value() : uid},
                       {"username", name}});
}

}  // namespace kstage::embedded
